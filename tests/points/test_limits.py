import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rulegrove.models.errors import InputError
from rulegrove.models.settings.rules import Direction
from rulegrove.services.rules.scoring import score_rows
from tests.points.loans import rule_sets, search, with_forest
from tests.small_tables import WEATHER
from tests.tables import table_of


@settings(max_examples=15)
@given(
    max_rules=st.integers(1, 8),
    max_conditions=st.integers(0, 9),
    max_rule_length=st.integers(0, 7),
    min_coverage=st.sampled_from([0, 0.1, 0.3, 0.5]),
)
def test_every_member_keeps_every_limit(lending, **limits):
    frame = lending.table.frame.iloc[lending.forest.dataset.development_rows]
    for rule_set in rule_sets(search(lending, **limits)):
        assert len(rule_set.rules) <= limits["max_rules"]
        assert rule_set.n_conditions <= (limits["max_conditions"] or np.inf)
        for rule in rule_set.rules:
            assert len(rule.conditions) <= min(limits["max_rule_length"] or 3, 5)
            assert rule.covers(frame).mean() >= limits["min_coverage"]


def test_rules_have_at_most_two_and_a_half_conditions_on_average(german_points):
    front = search(german_points, points={"condition_cost": 0.01})
    lengths = [found.n_conditions / len(found.rules) for found in rule_sets(front)[1:]]
    assert 2.3 < max(lengths) <= 2.5


def steps_in_score(rule_set, frame, column):
    """For some real rows, each change in score as one column runs through ordinary values."""
    values = np.unique(frame[column][frame[column] >= 0])[::3]
    grid = pd.concat([frame.head(100)] * len(values)).assign(**{column: np.repeat(values, 100)})
    return np.diff(score_rows(rule_set, grid).score.reshape(len(values), 100), axis=0)


@settings(max_examples=8)
@given(
    st.dictionaries(
        st.sampled_from(["debt", "term", "income", "months"]), st.from_type(Direction), min_size=1
    )
)
def test_the_score_moves_only_in_the_given_directions(lending, directions):
    for rule_set in rule_sets(search(lending, directions=directions))[::-3]:
        for column, direction in directions.items():
            sign = 1 if direction is Direction.RAISES_RISK else -1
            assert (sign * steps_in_score(rule_set, lending.table.frame, column)).min() >= 0


def test_without_a_direction_the_score_goes_both_ways_with_the_term(lending):
    steps = steps_in_score(search(lending).members[-1].rule_set, lending.table.frame, "term")
    assert steps.min() < 0 < steps.max()


def test_a_direction_on_labels_is_refused(lending):
    with pytest.raises(InputError, match='"region" holds categories in no order'):
        search(lending, directions={"region": "raises"})


def test_limits_that_no_rule_keeps_are_named():
    debt = np.arange(200) % 10
    project = with_forest(table_of(debt=debt, y=(debt > 6).astype(int)))
    with pytest.raises(InputError, match="no rule that keeps the limits"):
        search(project, directions={"debt": "lowers"})


def test_a_column_that_tells_nothing_gets_a_plain_message():
    project = with_forest(table_of(x=[1, 1, 2, 2, 1, 1, 2, 2], y=[0, 1] * 4), holdout=0)
    with pytest.raises(InputError, match="more rows or columns"):
        search(project)


def test_fourteen_rows_give_rules():
    project = with_forest(table_of(**WEATHER), target="play", bad=("no",), holdout=0)
    assert search(project).members[-1].training_auc > 0.7


def test_three_bad_rows_give_rules_that_find_them():
    rng = np.random.default_rng(0)
    debt = rng.integers(0, 100, 1000)
    bad = np.isin(np.arange(1000), np.argsort(debt)[[-1, -5, -9]])
    project = with_forest(table_of(debt=debt, noise=rng.random(1000), y=bad.astype(int)), holdout=0)
    front = search(project)
    assert front.members[front.default].training_auc > 0.9


def test_perfectly_separable_rows_get_finite_points():
    debt = np.arange(400) % 10
    front = search(with_forest(table_of(debt=debt, y=(debt > 6).astype(int))))
    (rule,) = front.members[-1].rule_set.rules
    assert front.members[-1].training_auc == 1
    assert 50 < rule.weight < 400


def test_two_thousand_columns_give_the_telling_one():
    values = np.random.default_rng(0).integers(0, 3, (2000, 200))
    columns = {f"c{n}": own for n, own in enumerate(values)}
    telling = {f"debt{n}": values[0] for n in range(50)}
    project = with_forest(table_of(**columns, **telling, y=(values[0] == 2).astype(int)))
    assert search(project).members[0].training_auc == 1
