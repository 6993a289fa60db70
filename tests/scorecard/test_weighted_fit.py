import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tests.scorecard.test_scorecard import fitted, loans


def test_the_regression_of_a_weighted_scorecard_is_scikit_learns_with_those_weights():
    columns = loans()
    # The heavy rows differ from the rest, so that a fit without weights is far off.
    columns["w"] = np.where((columns["y"] == 1) & (columns["debt"] > 50), 5.0, 1.0)
    project = fitted(columns, data={"roles": {"w": "weight"}}, scorecard={"shrinkage": 0})
    card, rows = project.front.scorecard, project.front.dataset.development_rows
    frame, found = project.table.frame.iloc[rows], card.coefficients[-1]
    risk = [
        -sum(
            woe * entry.condition.covers(frame[column.column])
            for woe, entry in zip(column.woe, column.bins, strict=True)
        )
        for name in found
        for column in card.columns
        if column.column == name
    ]
    reference = LogisticRegression(C=1e6, tol=1e-8, max_iter=1000)
    reference.fit(np.transpose(risk), frame["y"], sample_weight=frame["w"])
    assert list(found.values()) == pytest.approx(reference.coef_[0], abs=0.01)
