"""One case's way through one tree, in the user's own terms."""

from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.bins import encode
from rulegrove.models.rules import Condition
from rulegrove.models.teachers.forest import TrainedForest
from rulegrove.services.teachers.forest.routing import corrected, node_path


@dataclass(frozen=True, eq=False)
class Branch:
    condition: Condition | None  # What leads here; None at the root.
    output: Numbers  # Class shares, or the mean.
    n_rows: int  # Of the tree's own sample.


def decision_path(
    forest: TrainedForest, tree: int, case: pd.DataFrame
) -> list[tuple[Branch, Branch | None]]:
    """From the root down: the branch taken, and the one not taken."""
    trees, bins = forest.trees, forest.dataset.bins

    def branch(node: int, condition: Condition | None) -> Branch:
        output = corrected(trees.value[node], forest.dataset)
        return Branch(condition, output, round(trees.n_rows[node]))

    nodes = node_path(trees, tree, encode(case, bins)[0])
    steps: list[tuple[Branch, Branch | None]] = [(branch(nodes[0], None), None)]
    for parent, child in pairwise(nodes):
        test = trees.test[parent]
        column = bins[trees.test_column[test]]
        left = branch(trees.left[parent], column.condition(trees.goes_left[test]))
        right = branch(trees.right[parent], column.condition(~trees.goes_left[test]))
        steps.append((left, right) if child == trees.left[parent] else (right, left))
    return steps
