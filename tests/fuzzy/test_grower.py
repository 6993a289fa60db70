import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import entropy

from rulegrove.models.settings.fuzzy import FuzzySettings
from rulegrove.models.teachers.forest import LEAF
from rulegrove.services.runtime.progress import Cancelled, Progress
from rulegrove.services.teachers.fuzzy.forests import (
    CREDAL,
    grow_credal_forest,
    grow_fuzzy_forest,
    importance,
)
from rulegrove.services.teachers.raw_trees.entropy import total_entropy, total_upper_entropy
from rulegrove.services.teachers.raw_trees.grower import bootstrap, grow_trees
from rulegrove.services.teachers.raw_trees.splits import Members, measure_splits
from tests.small_tables import inputs_of, mixed_table, weather_inputs
from tests.tables import table_of

WHOLE_WEATHER = Members.from_copies(np.ones((1, 14), dtype=int))


def test_weather_entropies_and_importances():
    splits = measure_splits(weather_inputs(), WHOLE_WEATHER)
    assert splits.before[0, 0] == pytest.approx(0.9403, abs=1e-4)
    assert_allclose(splits.after[0], [0.6935, 0.9111, 0.7885, 0.8922], atol=1e-4)
    assert_allclose(splits.gain[0], [0.2467, 0.0292, 0.1518, 0.0481], atol=1e-4)
    assert_allclose(importance(splits)[0], [-0.3801, -0.5976, -0.3183, -0.4220], atol=1e-4)


@pytest.mark.parametrize(
    ("counts", "upper"), [((9, 5), 0.9710), ((4, 0), 0.7219), ((3, 3), 1.0), ((2, 0, 0), 1.2516)]
)
def test_upper_entropy(counts, upper):
    column = np.array(counts, dtype=float)[:, None]
    assert total_upper_entropy(column)[0] / sum(counts) == pytest.approx(upper, abs=1e-4)
    assert total_upper_entropy(column, mass=0) == pytest.approx(total_entropy(column))
    assert total_entropy(column)[0] / sum(counts) == pytest.approx(entropy(counts, base=2))


def test_the_credal_root_of_the_weather_table_is_humidity():
    inputs = weather_inputs()
    splits = measure_splits(inputs, WHOLE_WEATHER, impurity=total_upper_entropy)
    assert_allclose(splits.gain[0], [0.0504, -0.0144, 0.0653, 0.0176], atol=1e-4)
    once = np.ones((1, 14), dtype=int)
    trees = grow_trees(inputs, once, CREDAL, 4, np.random.default_rng(0), Progress())
    assert inputs.columns[trees.column[0]].name == "humidity"


def test_credal_trees_split_only_for_a_gain_and_so_leave_mixed_leaves():
    trees = grow_credal_forest(inputs_of(mixed_table()), FuzzySettings(n_trees=10), 0, Progress())
    assert np.all(trees.merit[trees.column != LEAF] > 0)
    assert np.any(trees.counts[trees.column == LEAF].min(axis=1) > 0)


def plain_tree(inputs, rows, formula, path=()):
    """The same tree by recursion and by trying every cut: {path: (counts, column)}."""

    def bits(part):
        return entropy(np.bincount(inputs.classes[part]), base=2)

    def left_in(parts):
        return round(sum(len(part) * bits(part) for part in parts) / len(rows), 10)

    options = []
    for column, values in enumerate(inputs.values[rows].T):
        distinct = np.unique(values)
        if len(distinct) > 1 and bits(rows) > 0:
            if inputs.is_category[column]:
                branches = {int(label): rows[values == label] for label in distinct}
            else:
                cuts = ({0: rows[values <= cut], 1: rows[values > cut]} for cut in distinct[:-1])
                branches = min(cuts, key=lambda parts: left_in(parts.values()))
            merit = bits(rows) / len(branches) - left_in(branches.values())
            if formula == "gain_per_branch":
                merit = (bits(rows) - left_in(branches.values())) / len(branches)
            options.append((round(merit, 8), column, branches))
    _, column, branches = max(options, key=lambda option: option[0], default=(0, LEAF, {}))
    found = {path: (np.bincount(inputs.classes[rows], minlength=3).tolist(), column)}
    for branch, part in branches.items():
        found |= plain_tree(inputs, part, formula, (*path, branch))
    return found


@pytest.mark.parametrize("formula", ["gain_per_branch", "entropy_per_branch"])
def test_trees_grown_together_equal_trees_grown_one_node_at_a_time(monkeypatch, formula):
    monkeypatch.setattr(
        "rulegrove.services.teachers.raw_trees.grower.CELLS_PER_BATCH", 1500
    )  # Two trees a batch.
    frame = mixed_table(60).frame
    frame["y"] = pd.Categorical(np.where(frame["noise"] > 7, "c", frame["y"].astype(str)))
    inputs = inputs_of(table_of(frame), bad=())
    copies = bootstrap(5, 60, np.random.default_rng(1))
    settings = FuzzySettings(columns_tried=4, formula=formula)
    trees = grow_fuzzy_forest(inputs, settings, 0, Progress(), copies).trees
    ends = trees.route(inputs.values)
    for tree, drawn in enumerate(copies):
        nodes = np.flatnonzero(trees.tree == tree)
        grown = {
            tuple(trees.branch[trees.path_to(n)[1:]]): (trees.counts[n].tolist(), trees.column[n])
            for n in nodes
        }
        assert grown == plain_tree(inputs, np.repeat(np.arange(60), drawn), formula)
        leaves = nodes[trees.column[nodes] == LEAF]
        arrived = np.bincount(ends[tree], drawn, len(trees.tree))
        assert np.array_equal(arrived[leaves], trees.counts[leaves].sum(axis=1))


def test_a_node_draws_only_among_the_columns_that_vary():
    constants = {f"c{n}": np.zeros(20) for n in range(8)}
    inputs = inputs_of(table_of({**constants, "x": np.arange(20), "y": np.arange(20) >= 10}))
    trees = grow_fuzzy_forest(inputs, FuzzySettings(columns_tried=1), 0, Progress()).trees
    assert set(trees.column[trees.roots]) == {8}


def test_rows_that_cannot_be_told_apart_make_a_single_leaf():
    inputs = inputs_of(table_of({"x": np.zeros(8), "y": [0, 1] * 4}))
    trees = grow_fuzzy_forest(inputs, FuzzySettings(n_trees=3), 0, Progress()).trees
    assert trees.route(inputs.values[:1]).tolist() == [[0], [1], [2]]


def test_growing_can_be_cancelled():
    progress = Progress(lambda *_: progress.cancel())
    with pytest.raises(Cancelled):
        grow_credal_forest(inputs_of(mixed_table()), FuzzySettings(), 0, progress)
