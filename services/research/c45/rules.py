"""Grow one gain-ratio tree, then turn its leaves into a short ordered list of rules.

Deleting the rules that save no training error stands in for the original's selection by
description length.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.rules import Combination, Condition, Rule, RuleSet
from rulegrove.models.teachers.forest import LEAF
from rulegrove.models.teachers.raw_trees import Trees
from rulegrove.services.data.preparing.raw_inputs import RawInputs
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.raw_trees.grower import Criterion, grow_trees
from rulegrove.services.teachers.raw_trees.splits import TIE_DECIMALS, Splits

CONFIDENCE = 0.75


@dataclass(frozen=True, eq=False)
class _Candidate:
    conditions: tuple[Condition, ...]
    predicts_bad: bool
    matches: Mask
    error: float


def gain_ratio(splits: Splits) -> Numbers:
    return np.round(splits.gain / np.maximum(splits.size_entropy, 1e-12), TIE_DECIMALS)


def _ratio_among_good_gains(splits: Splits) -> Numbers:
    gain, possible = splits.gain, splits.is_possible
    average = gain.sum(axis=1, where=possible) / np.maximum(possible.sum(axis=1), 1)
    is_good = (gain > 0) & (gain >= average[:, None] - 10.0**-TIE_DECIMALS)
    return np.where(is_good, gain_ratio(splits), -np.inf)


def grow_c45_tree(inputs: RawInputs, progress: Progress) -> Trees:
    every_row_once = np.ones((1, len(inputs)), dtype=np.int64)
    criterion = Criterion(_ratio_among_good_gains, least_rows=2)
    rng = np.random.default_rng(0)  # All columns are tried, so the draw decides nothing.
    return grow_trees(inputs, every_row_once, criterion, len(inputs.columns), rng, progress)


def pessimistic_error(errors: Integers, matches: Integers) -> Numbers:
    """The upper confidence limit of a rule's error rate."""
    limit = betaincinv(errors + 1, np.maximum(matches - errors, 1), CONFIDENCE)
    return np.where(errors < matches, limit, 1.0)


def learn_c45_rules(inputs: RawInputs, progress: Progress) -> RuleSet:
    tree, bad = grow_c45_tree(inputs, progress), inputs.classes == 1
    leaves = np.flatnonzero((tree.column == LEAF) & (tree.depth > 0))
    distinct: dict[tuple[bool, bytes], _Candidate] = {}
    for done, leaf in enumerate(leaves):
        progress.report("Shortening the C4.5 rules", done, len(leaves))
        rule = _shortened(inputs, tree, int(leaf))
        distinct.setdefault((rule.predicts_bad, rule.matches.tobytes()), rule)
    ordered = sorted(distinct.values(), key=lambda rule: rule.error)

    first_match = np.full(len(inputs), len(ordered))
    for position in reversed(range(len(ordered))):
        first_match[ordered[position].matches] = position
    uncovered = bad[first_match == len(ordered)]
    default_is_bad = bool((uncovered if uncovered.size else bad).mean() > 0.5)

    kept: list[_Candidate] = []
    later_verdict = np.full(len(inputs), default_is_bad)
    for position, rule in reversed(list(enumerate(ordered))):
        decided = first_match == position
        if np.sum(bad[decided] != later_verdict[decided]) > np.sum(
            bad[decided] != rule.predicts_bad
        ):
            kept.insert(0, rule)
            later_verdict[rule.matches] = rule.predicts_bad
    rules = (Rule(f"R{n}", rule.conditions, rule.predicts_bad) for n, rule in enumerate(kept, 1))
    return RuleSet(tuple(rules), Combination.FIRST_MATCH, base=float(default_is_bad))


def _shortened(inputs: RawInputs, tree: Trees, leaf: int) -> _Candidate:
    """Drop tests from the path to a leaf while the pessimistic error does not rise."""
    predicts_bad = bool(tree.counts[leaf].argmax())
    wrong = (inputs.classes == 1) != predicts_bad
    steps = tree.path_to(leaf)[1:]
    fails = np.array([~_takes_step(inputs, tree, step) for step in steps])
    while True:
        n_failed = fails.sum(axis=0)
        matches = n_failed == 0
        error = float(pessimistic_error(np.sum(matches & wrong), np.sum(matches)))
        without = n_failed == fails  # Per test, the rows that fail no other.
        errors = pessimistic_error((without & wrong).sum(axis=1), without.sum(axis=1))
        if len(steps) == 1 or errors.min() > error:
            return _Candidate(_conditions(inputs, tree, steps), predicts_bad, matches, error)
        del steps[errors.argmin()]
        fails = np.delete(fails, errors.argmin(), axis=0)


def _takes_step(inputs: RawInputs, tree: Trees, node: int) -> Mask:
    parent = tree.parent[node]
    values, cut = inputs.values[:, tree.column[parent]], tree.cut[parent]
    return np.asarray((values if math.isnan(cut) else values > cut) == tree.branch[node])


def _conditions(inputs: RawInputs, tree: Trees, steps: list[int]) -> tuple[Condition, ...]:
    """One per column. A later cut on a path is always the tighter one."""
    conditions: dict[int, Condition] = {}
    bounds: dict[int, dict[str, float]] = {}
    for node in steps:
        position, cut = int(tree.column[tree.parent[node]]), float(tree.cut[tree.parent[node]])
        column = inputs.columns[position]
        if math.isnan(cut):
            conditions[position] = column.among([int(tree.branch[node])])
        else:
            bounds.setdefault(position, {})["low" if tree.branch[node] else "high"] = cut
            conditions[position] = column.between(**bounds[position])
    return tuple(conditions.values())
