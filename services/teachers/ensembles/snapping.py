"""A model's first trees as tests on the data set's bins, so that rules can be drawn from them."""

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask
from rulegrove.models.bins import NumberBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.table import Table
from rulegrove.models.teachers.forest import LEAF, Forest, as_outputs
from rulegrove.models.teachers.tree_ensemble import MappedEnsemble
from rulegrove.services.teachers.ensembles.inputs import as_probability, one_input
from rulegrove.services.teachers.ensembles.routing import goes_left

MOST_TREES = 30
MOST_LEVELS = 8
SAMPLE_ROWS = 20_000


def snapped_trees(model: MappedEnsemble, table: Table, dataset: Dataset) -> Forest | None:
    """A test that no longer splits its node, or that rules may not use, is passed over."""
    trees, tests = model.ensemble, _BinTests(model, table, dataset)
    roots: list[int] = []
    nodes: list[tuple[int, int, int]] = []  # The model's node, the left child and the test.
    columns, passes = list[int](), list[Mask]()
    for root in trees.roots[:MOST_TREES].tolist():
        roots.append(start := len(nodes))
        pending: list[tuple[int, int, dict[int, Mask]]] = [(root, 0, {})]
        for node, depth, box in pending:  # It grows, and its positions number the new nodes.
            split = None
            while split is None and depth < MOST_LEVELS and trees.test[node] != LEAF:
                child = int(trees.left[node])
                follows_left = model.node_rows[child] >= model.node_rows[child + 1]
                if found := tests.of(int(trees.test[node])):
                    allowed = box.get(found[0], tests.occurring[found[0]])
                    sides = allowed & found[1], allowed & ~found[1]
                    split = found if sides[0].any() and sides[1].any() else None
                    follows_left = sides[0].any()
                if split is None:
                    node = child + (not follows_left)
            if split is None:
                nodes.append((node, LEAF, LEAF))
                continue
            nodes.append((node, start + len(pending), len(columns)))
            columns.append(split[0])
            passes.append(split[1])
            pending += [(child + k, depth + 1, box | {split[0]: sides[k]}) for k in (0, 1)]
    if not columns:
        return None
    own, left, test = np.array(nodes, dtype=np.int64).T.copy()
    scale = 1 if trees.is_log_odds else trees.n_trees
    sums = trees.base + scale * model.node_means[own]
    if trees.n_classes:
        sums = sums[:, None] * np.eye(trees.n_classes)[trees.class_of_node[own]]
    return Forest(
        np.array(roots, dtype=np.int64),
        left,
        np.where(left == LEAF, LEAF, left + 1),
        test,
        as_outputs(as_probability(model, sums), dataset),
        model.node_rows[own],
        np.array(columns, dtype=np.int64),
        np.array(passes),
    )


class _BinTests:
    """A bin goes where its typical value goes."""

    def __init__(self, model: MappedEnsemble, table: Table, dataset: Dataset) -> None:
        self._model, self._dataset = model, dataset
        rows = dataset.development_rows[:: len(dataset.development_rows) // SAMPLE_ROWS + 1]
        codes = range(max(bins.n_codes for bins in dataset.bins))
        self._typical: dict[int, pd.Series] = {}
        self.occurring: dict[int, Mask] = {}
        for position, bins in enumerate(dataset.bins):
            own = dataset.codes[rows, position]
            by_code = table.frame[bins.column].iloc[rows].groupby(own)
            typical = by_code.median() if isinstance(bins, NumberBins) else by_code.first()
            self._typical[position] = typical.reindex(codes)
            self.occurring[position] = np.isin(codes, own)

    def of(self, test: int) -> tuple[int, Mask] | None:
        """The column's position and the codes that go left."""
        trees = self._model.ensemble
        tested = trees.test_input[test]
        source = self._model.sources[tested]
        if source is None or source.column not in self._dataset.columns:
            return None
        position = self._dataset.columns.index(source.column)
        values, _ = one_input(trees.inputs[tested], source, self._typical[position])
        passes = goes_left(trees, np.array([test]), values)
        bins = self._dataset.bins[position]
        if isinstance(bins, NumberBins):  # A condition on a number is one range.
            ordinary = passes[: bins.missing_code]
            if np.count_nonzero(ordinary[1:] != ordinary[:-1]) > 1:
                return None
        return position, passes
