import numpy as np
import pytest
from numpy.testing import assert_allclose

from rulegrove.services.runtime.progress import Cancelled, Progress
from rulegrove.services.teachers.explaining.contributions import (
    Term,
    contributions,
    explain_case,
    waterfall,
)
from rulegrove.services.teachers.forest.routing import predict
from tests.explaining.forests import TARGETS, twin, worked_example


def test_the_waterfall_of_the_articles_patient():
    terms = (Term("age", "65", 0.6), Term("sex", "F", -0.1), Term("pressure", "120", -0.2))
    steps = waterfall(0.3, terms)
    assert_allclose([steps[0].start, *(step.end for step in steps)], [0.3, 0.9, 0.8, 0.6])


def test_small_terms_share_one_bar_that_still_ends_at_the_prediction():
    steps = waterfall(1.0, tuple(Term(f"c{k}", "", 14.0 - k) for k in range(14)))
    assert [step.name for step in steps[9:]] == ["c9", "4 other columns"]
    assert steps[-1].end == 1 + 105


@pytest.mark.parametrize(("row", "x0", "x1", "total"), [(3, 15, 15, 60), (0, -15, -5, 10)])
def test_the_worked_tree(row, x0, x1, total):
    table, forest = worked_example()
    case = explain_case(forest, table.frame.iloc[[row]])
    assert (case.bias, case.prediction) == (30, total)
    assert {term.column: term.amount for term in case.terms} == {"x0": x0, "x1": x1, "unused": 0}


@pytest.mark.filterwarnings("ignore:distutils")
@pytest.mark.parametrize("n_rows", [7, 600])
@pytest.mark.parametrize("task", ["two classes", "many classes", "number"])
def test_terms_equal_treeinterpreters(forests, task, n_rows, monkeypatch):
    treeinterpreter = pytest.importorskip("treeinterpreter.treeinterpreter")
    # It lists a regression's node values as arrays of one, which NumPy no longer takes for numbers.
    monkeypatch.setattr(treeinterpreter, "list", lambda v: list(np.squeeze(v)), raising=False)
    _, forest = forests[task]
    estimator, axes = twin(forest)
    codes = forest.dataset.codes[:n_rows]
    _, bias, by_axis = treeinterpreter.predict(estimator, axes.matrix(codes))
    bias, by_axis = bias.reshape(n_rows, -1), np.atleast_3d(by_axis)
    belongs = axes.columns[:, None] == np.arange(codes.shape[1])  # `income` has two axes.
    for output in range(bias.shape[1]):
        found = contributions(forest, codes, output)
        assert found.bias == pytest.approx(bias[0, output], abs=1e-9)
        assert_allclose(found.terms, by_axis[:, :, output] @ belongs, rtol=0, atol=1e-9)


@pytest.mark.parametrize("n_rows", [7, 600])
@pytest.mark.parametrize("task", TARGETS)
def test_bias_and_terms_add_up_to_the_forests_output(forests, task, n_rows):
    _, forest = forests[task]
    codes, outputs = forest.dataset.codes[:n_rows], forest.outputs[:n_rows]
    each = [contributions(forest, codes, output) for output in range(outputs.shape[1])]
    assert_allclose(np.transpose([c.predictions for c in each]), outputs, rtol=0, atol=1e-9)
    if forest.dataset.classes:
        assert sum(c.bias for c in each) == pytest.approx(1)
        assert_allclose(sum(c.terms for c in each), 0, atol=1e-9)


def test_after_undersampling_the_bias_is_near_the_true_bad_rate(forests):
    table, forest = forests["undersampled"]
    bad_rate = forest.dataset.outcome[forest.dataset.development_rows].mean()
    assert bad_rate < 0.35
    assert explain_case(forest, table.frame).bias == pytest.approx(bad_rate, abs=0.03)


def test_a_new_applicant_with_gaps_and_an_unseen_label_gets_the_likeliest_class(forests):
    table, forest = forests["many classes"]
    applicant = table.frame.iloc[[0]].assign(home="boat", debt=np.nan, income=1e9)
    case, outputs = explain_case(forest, applicant), predict(forest, applicant)[0]
    assert (case.output, case.prediction) == (outputs.argmax(), pytest.approx(outputs.max()))
    assert {"boat", "missing"} <= {term.value for term in case.terms}
    sizes = [abs(term.amount) for term in case.terms]
    assert sizes == sorted(sizes, reverse=True)


def test_many_rows_can_be_cancelled(forests):
    _, forest = forests["number"]
    progress = Progress(lambda *_: progress.cancel())
    with pytest.raises(Cancelled):
        contributions(forest, forest.dataset.codes, 0, progress)
