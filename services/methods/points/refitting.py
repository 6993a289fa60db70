"""Points for rules that were edited, as the search would give them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.rules import Rule, RuleSet
from rulegrove.models.search.front import Front
from rulegrove.models.table import Table
from rulegrove.services.methods.points.fitting import Regression
from rulegrove.services.methods.points.members import calibrated
from rulegrove.services.methods.points.problem import Problem
from rulegrove.services.runtime.progress import Progress


def refitted(rules: Sequence[Rule], table: Table, front: Front) -> RuleSet:
    """A rule gets 0 points if the rows speak against its direction."""
    found = [
        {(frozenset(rule.conditions), rule.predicts_bad): rule for rule in member.rule_set.rules}
        for member in front.members
    ]
    keys = [(frozenset(rule.conditions), rule.predicts_bad) for rule in rules]
    for known, member in zip(found, front.members, strict=True):
        if len(keys) == len(known) and known.keys() == set(keys):
            restored = (
                replace(r, weight=known[key].weight) for r, key in zip(rules, keys, strict=True)
            )
            return replace(member.rule_set, rules=tuple(restored))

    with threadpool_limits(1, "blas"):  # Sums that are split over threads round differently.
        problem = Problem(table, front.teacher, front.settings, progress := Progress())
        goal, sample = problem.goal, problem.sample
        tested = dict.fromkeys(test.column for rule in rules for test in rule.conditions)
        frame = table.frame[list(tested)].take(goal.rows)
        matches = np.array([rule.covers(frame) for rule in rules])
        signs = np.array([1.0 if rule.predicts_bad else -1.0 for rule in rules])
        excess = goal.weights * (
            goal.outcome[:, 0] - np.average(goal.outcome[:, 0], weights=goal.weights)
        )
        # The search had strong evidence for any rule of its own that goes against its rows.
        is_new = np.array([not any(key in known for known in found) for key in keys])
        signs[is_new & (np.array([matched @ excess for matched in matches]) * signs <= 0)] = 0
        ridge = front.settings.points.ridge
        regression = Regression(
            goal.loss, list(matches[:, sample.rows]), sample.weights, ridge, progress
        )
        weights = regression.signed_fit(problem.target.smoothed_outcome(), signs, 0.5 / goal.unit)
    points = np.round(goal.unit * weights[:, 0]) + 0.0
    for column in problem.limits.blank_earns_nothing.intersection(tested):
        points += _top_up(column, rules, points, matches, frame, goal.weights)
    scored = tuple(replace(r, weight=float(own)) for r, own in zip(rules, points, strict=True))
    return calibrated(scored, points @ matches, problem).rule_set


def _top_up(
    column: str,
    rules: Sequence[Rule],
    points: Numbers,
    matches: Mask,
    frame: pd.DataFrame,
    weights: Numbers,
) -> Numbers:
    """Per rule: what a blank lacks of the column's average, for the rule on that blank alone."""
    is_blank, top_up = frame[column].isna().to_numpy(), np.zeros(len(rules))
    for place, rule in enumerate(rules):
        is_alone = [test.column for test in rule.conditions] == [column]
        if is_alone and rule.predicts_bad and np.array_equal(matches[place], is_blank):
            blanked = frame.assign(**{column: frame[column].mask(~is_blank)})
            lacks = points @ (matches * 1.0 - [other.covers(blanked) for other in rules])
            top_up[place] = max(
                math.ceil(np.average(lacks, weights=weights) / (~is_blank).mean()), 0
            )
            break
    return top_up
