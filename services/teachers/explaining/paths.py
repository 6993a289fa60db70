"""One case's way through one tree of any model, with what each step adds."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.rules import CategorySet
from rulegrove.models.table import number_label
from rulegrove.models.teachers.forest import TrainedForest
from rulegrove.models.teachers.teacher import Model
from rulegrove.models.teachers.tree_ensemble import NO_SET, MappedEnsemble
from rulegrove.services.rules.wording import describe_condition
from rulegrove.services.teachers.ensembles.contributions import case_values
from rulegrove.services.teachers.ensembles.routing import descend, goes_left
from rulegrove.services.teachers.explaining.scope import require_trees
from rulegrove.services.teachers.forest.decision_path import Branch, decision_path

SHOWN_DIGITS = 7  # As many as float32 holds.
SIGNS = {(True, False): "≤", (True, True): "<", (False, False): ">", (False, True): "≥"}


@dataclass(frozen=True, slots=True)
class PathNode:
    column: str | None  # None at the root, like an empty `condition`.
    condition: str
    value: float
    contribution: float  # The value less the parent's, which is credited to the column.
    n_rows: int


@dataclass(frozen=True, slots=True)
class TreePath:
    steps: tuple[tuple[PathNode, PathNode | None], ...]  # The branch taken, and the other.
    output: int  # Whose probability the values are: a class's position, or 0 for a number.
    is_log_odds: bool  # The values are then what the tree adds to the model's sum.


def count_trees(model: Model) -> int:
    """Of those whose paths can be shown."""
    if isinstance(model, TrainedForest):
        return model.trees.n_trees
    return model.predictor.ensemble.n_trees if isinstance(model.predictor, MappedEnsemble) else 0


def tree_path(
    model: Model, tree: int, case: pd.DataFrame, dictionary: Dictionary | None = None
) -> TreePath:
    if not isinstance(model, TrainedForest):
        return _ensemble_path(require_trees(model), tree, case, dictionary)
    branches = decision_path(model, tree, case)
    output = 1 if model.has_two_classes else int(branches[-1][0].output.argmax())

    def node(branch: Branch, parent: Branch) -> PathNode:
        test, value = branch.condition, float(branch.output[output])
        text = describe_condition(test, dictionary) if test else ""
        change = value - float(parent.output[output])
        return PathNode(test.column if test else None, text, value, change, branch.n_rows)

    parents = [branches[0][0], *(taken for taken, _ in branches[:-1])]
    steps = tuple(
        (node(taken, parent), node(other, parent) if other else None)
        for (taken, other), parent in zip(branches, parents, strict=True)
    )
    return TreePath(steps, output, False)


def _ensemble_path(
    model: MappedEnsemble, tree: int, case: pd.DataFrame, dictionary: Dictionary | None
) -> TreePath:
    trees = model.ensemble
    reached = (int(nodes[tree, 0]) for nodes in descend(trees, case_values(model, case)))
    path = list(dict.fromkeys([int(trees.roots[tree]), *reached]))
    values = model.node_means * (1 if trees.is_log_odds else trees.n_trees)
    if model.scores_good:
        values = -values if trees.is_log_odds else 1 - values

    def node(own: int, parent: int) -> PathNode:
        column, text = None, ""
        if own != parent:
            is_left = bool(own == trees.left[parent])
            column, text = _describe_test(model, int(trees.test[parent]), is_left, dictionary)
        change = float(values[own] - values[parent])
        return PathNode(column, text, float(values[own]), change, round(model.node_rows[own]))

    steps: list[tuple[PathNode, PathNode | None]] = [(node(path[0], path[0]), None)]
    for parent, child in pairwise(path):
        sibling = 2 * int(trees.left[parent]) + 1 - child
        steps.append((node(child, parent), node(sibling, parent)))
    return TreePath(
        tuple(steps), tree % trees.n_classes if trees.n_classes else 1, trees.is_log_odds
    )


def _describe_test(
    model: MappedEnsemble, test: int, is_left: bool, dictionary: Dictionary | None
) -> tuple[str, str]:
    """The column, and in its own terms the values that take this side."""
    trees = model.ensemble
    wanted, source = trees.inputs[trees.test_input[test]], model.sources[trees.test_input[test]]
    assert source is not None
    name = dictionary.name(source.column) if dictionary else source.column

    def passing(*values: float) -> list[bool]:
        return list((goes_left(trees, np.array([test]), np.array(values)) == is_left).tolist())

    (missing_passes,) = passing(math.nan if wanted.fill is None else wanted.fill)
    missing_passes &= wanted.fill is not None or not wanted.needs_value
    categories = source.categories or wanted.categories
    if source.category is not None:
        is_member = passing(1.0)[0]
        if not source.category:
            return source.column, f"{name} is missing" if is_member else f"{name} is not missing"
        one = CategorySet(source.column, (source.category,), False, not is_member)
        return source.column, describe_condition(one, dictionary)
    if categories or trees.category_set[test] != NO_SET:
        pairs = list(zip(categories, passing(*range(len(categories))), strict=True))
        negated = 2 * sum(passes for _, passes in pairs) > len(pairs)
        listed = tuple(category for category, passes in pairs if passes != negated)
        own = CategorySet(source.column, listed, missing_passes, negated)
        return source.column, describe_condition(own, dictionary)
    threshold = float(trees.threshold[test])
    if threshold >= 1e300:
        return source.column, f"{name} is not missing" if is_left else f"{name} is missing"
    shown = 0.0 if abs(threshold) < 1e-30 else float(f"{threshold:.{SHOWN_DIGITS}g}")
    number = f"{shown:,.{len(number_label(shown).partition('.')[2])}f}"
    text = f"{name} {SIGNS[is_left, bool(trees.is_strict[test])]} {number}"
    return source.column, f"{text} (or missing)" if missing_passes else text
