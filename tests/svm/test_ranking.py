import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import SVC

from rulegrove.models.settings.svm import SvmSettings
from rulegrove.services.research.svm import ranking
from rulegrove.services.research.svm.machine import (
    GAMMAS,
    PENALTIES,
    Sample,
    Tuning,
    fit_machine,
    solve,
    tune,
)
from rulegrove.services.research.svm.ranking import (
    eliminate,
    rank_columns,
    removal_costs,
    stable_weights,
)
from rulegrove.services.runtime.progress import Progress
from tests.small_tables import inputs_of, mixed_table

SQUARE = Sample(
    np.array([(0.0, 0, 5), (1, 0, 5), (0, 1, 5), (1, 1, 5)]),
    np.zeros(3, dtype=bool),
    np.array([False, True, False, True]),
)


def by_hand(inputs):
    """Standardised numbers and one-hot labels, for scikit-learn's own RBF kernel."""
    blocks = [
        np.eye(3)[v.astype(int)] if is_category else ((v - v.mean()) / v.std())[:, None]
        for v, is_category in zip(inputs.values.T, inputs.is_category, strict=True)
    ]
    return np.hstack(blocks)


def test_a_useless_column_can_cost_less_than_nothing_and_a_constant_one_nothing():
    solution = solve(np.exp(-0.5 * SQUARE.distances()), SQUARE.bad, 100)
    assert_allclose(np.abs(solution.coefficients), [1.5820] * 4, atol=0.01)
    costs = removal_costs(SQUARE, solution, np.arange(3), 0.5)
    assert_allclose(costs[:2], [3.1640, -0.7749], atol=0.01)
    assert costs[2] == 0


def test_constant_columns_are_removed_first():
    assert eliminate(SQUARE, Tuning(100, 0.5), Progress()).tolist() == [0, 1, 2]


def test_of_two_equal_columns_the_later_goes_first():
    twins = Sample(SQUARE.values[:, [1, 0, 0]], SQUARE.is_category, SQUARE.bad)
    assert eliminate(twins, Tuning(100, 0.5), Progress()).tolist() == [1, 2, 0]


def test_above_sixty_columns_half_go_in_each_round(monkeypatch):
    values = np.random.default_rng(0).normal(size=(60, 150))
    sizes = []

    def watched(sample, solution, columns, gamma):
        sizes.append(len(columns))
        return removal_costs(sample, solution, columns, gamma)

    monkeypatch.setattr(ranking, "removal_costs", watched)
    sample = Sample(values, np.zeros(150, dtype=bool), values[:, 77] > 0)
    order = eliminate(sample, Tuning(2, 2**-7), Progress())
    assert sizes == [150, 75, *range(60, 1, -1)]
    assert order[0] == 77 and sorted(order) == list(range(150))


def test_stable_weights():
    weights = stable_weights([np.array([0, 1, 2]), np.array([1, 3])], 5, 1)
    assert_allclose(weights, [1, 1.8333, 0.6667, 0.75, 0], atol=1e-4)


def test_the_machine_equals_scikit_learns_rbf_machine():
    inputs = inputs_of(mixed_table())
    reference = SVC(C=2, gamma=0.125).fit(by_hand(inputs), inputs.classes)
    margins = fit_machine(inputs, Tuning(2, 0.125)).margins(inputs.values, Progress())
    assert_allclose(margins, reference.decision_function(by_hand(inputs)), atol=0.01)


def test_tuning_picks_the_first_of_the_most_accurate_pairs():
    inputs = inputs_of(mixed_table(120))
    folds = StratifiedKFold(4, shuffle=True, random_state=3)

    def hits(pair):
        machine = SVC(C=pair.penalty, gamma=pair.gamma)
        predicted = cross_val_predict(machine, by_hand(inputs), inputs.classes, cv=folds)
        return np.sum(predicted == inputs.classes)

    best = max((Tuning(penalty, gamma) for penalty in PENALTIES for gamma in GAMMAS), key=hits)
    assert tune(Sample.of(inputs), 4, 3, Progress()) == best


@pytest.mark.parametrize("tune_each_split", [False, True])
def test_the_planted_columns_rank_first_and_are_the_subset(tune_each_split):
    settings = SvmSettings(n_splits=4, tuning_folds=2, tune_each_split=tune_each_split)
    found = rank_columns(inputs_of(mixed_table()), Tuning(8, 0.125), settings, 0, Progress())
    assert set(found.columns[: found.n_chosen]) == {"region", "debt"}
    assert list(found.weights) == sorted(found.weights, reverse=True)
    assert max(found.accuracy_by_size) == found.accuracy_by_size[1] > 0.85
