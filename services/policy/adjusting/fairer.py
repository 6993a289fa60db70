"""Where a group falls below four fifths: the rules behind the gap, and removals that narrow it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.metrics import Rows
from rulegrove.models.policy import edits
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.rules import Combination, Rule
from rulegrove.services.data.metrics import auc, auc_interval, share, total
from rulegrove.services.policy.adjusting.curves import approval_curve, policy_counts
from rulegrove.services.policy.adjusting.editing import (
    as_new_version,
    edit_project,
    find_knock_out,
    policy_of,
    shifted,
    with_state_kept,
)
from rulegrove.services.policy.adjusting.levels import points_to_meet
from rulegrove.services.policy.adjusting.samples import Sample, training_sample
from rulegrove.services.policy.adjusting.swaps import (
    FOUR_FIFTHS,
    GroupApproval,
    approval_by_group,
    group_members,
)
from rulegrove.services.policy.adjusting.targets import for_approval_share
from rulegrove.services.policy.deciding.knock_outs import in_force
from rulegrove.services.policy.deciding.population_rule import POPULATION_RULE
from rulegrove.services.policy.deciding.shapley import points_against
from rulegrove.services.rules.scoring import probability
from rulegrove.services.runtime.progress import Progress

MAX_CAUSES, MAX_REMOVALS, MAX_STEPS = 8, 8, 4
MIN_GAIN = 0.005  # In the ratio.
MIN_COVERAGE_GAP = 0.01


@dataclass(frozen=True, slots=True)
class Cause:
    source: Rule | KnockOut
    coverage: tuple[float, float]  # In the lowest group, and in the highest.
    points: float  # What it adds to the gap between their mean scores. NaN for a knock-out.


@dataclass(frozen=True, slots=True)
class Removal:
    rules: frozenset[str] = frozenset()
    knock_outs: frozenset[str] = frozenset()
    column: str = ""  # Set if these are all that test it.

    def __or__(self, other: "Removal") -> "Removal":
        return Removal(self.rules | other.rules, self.knock_outs | other.knock_outs)


@dataclass(frozen=True, slots=True)
class Alternative:
    """A policy that approves as many rows as the present one."""

    removal: Removal
    ratio: float  # The lowest approval rate of any group, over the highest.
    bad_rate: float  # Of the approved.
    gini: float
    gini_cost: tuple[float, float, float]  # With its paired 95% bounds.


@dataclass(frozen=True, slots=True)
class Fairer:
    policy: Policy
    column: str
    part: Rows
    lowest: GroupApproval
    highest: GroupApproval
    causes: tuple[Cause, ...]
    present: Alternative
    alternatives: tuple[Alternative, ...]  # The cheapest that reach four fifths first.


def fairer_alternatives(
    policy: Policy, sample: Sample, column: str, progress: Progress
) -> Fairer | None:
    """None unless a group is below four fifths."""
    groups = approval_by_group(sample.decisions(policy), sample, column)
    if not any(group.is_below for group in groups):
        return None
    members = group_members(sample, column)
    ranked = sorted((g for g in groups if not g.is_tiny), key=lambda group: group.ratio)
    trial = _Trial(policy, sample, [members[group.name] for group in ranked])
    removals, ratios = list(_removals(policy)), {}
    for done, removal in enumerate(removals):
        progress.report("Trying each removal", done, len(removals))
        ratios[removal] = trial.ratio(removal)
    useful = [removal for removal in removals if ratios[removal] >= ranked[0].ratio + MIN_GAIN]
    best = sorted(useful, key=lambda removal: -ratios[removal])[:MAX_REMOVALS]
    enough = (removal for removal in useful if ratios[removal] >= FOUR_FIFTHS)
    cheapest = sorted(enough, key=trial.gini, reverse=True)
    listed = list(dict.fromkeys([*cheapest, *_together(best, trial), *best]))[:MAX_REMOVALS]
    return Fairer(
        policy,
        column,
        sample.part,
        ranked[0],
        ranked[-1],
        _causes(policy, sample, members[ranked[0].name], members[ranked[-1].name]),
        trial.measured(Removal()),
        tuple(map(trial.measured, listed)),
    )


def adopt_removal(
    removal: Removal, project: Project, reason: str = "", test_visible: bool = False
) -> Project:
    """Switch it off, and keep the training rows' mean probability and share of approvals."""
    before = policy_of(project)
    sample = training_sample(project.table, before.front.dataset)
    changes: list[edits.Edit] = [edits.SwitchRule(name, False) for name in sorted(removal.rules)]
    for name in sorted(removal.knock_outs):
        changes.append(edits.SetKnockOut(replace(find_knock_out(before, name), enabled=False)))
    after = _without(removal, before, sample)
    if points := round(after.rule_set.base - before.rule_set.base):
        changes.append(edits.Recalibrate(points, before.drift, len(sample), Rows.TRAINING))
    approved = share(sample.decisions(before).codes == 0, sample.weights)
    curve = approval_curve(policy_counts(after, sample))
    cutoffs = for_approval_share(curve, before.cutoffs, approved)
    project = with_state_kept(project)
    for edit in changes:
        project = edit_project(project, edit, reason, test_visible)
    return as_new_version(project, edits.SetCutoffs(cutoffs), "Fairer", reason, test_visible)


class _Trial:
    def __init__(self, policy: Policy, sample: Sample, groups: list[Mask]) -> None:
        self._policy, self._sample, self._groups = policy, sample, groups
        self._weights = np.ones(len(sample)) if sample.weights is None else sample.weights
        self._scores = sample.scores(policy.rule_set)
        self._wanted = total(sample.decisions(policy).codes == 0, self._weights)

    def ratio(self, removal: Removal) -> float:
        approved = self._approved(removal)[1]
        rates = [approved[rows].sum() / self._weights[rows].sum() for rows in self._groups]
        return float(min(rates) / max(rates)) if max(rates) else math.nan

    def gini(self, removal: Removal) -> float:
        sample, known = self._sample, self._sample.known
        scores = sample.scores(_without(removal, self._policy, sample).rule_set)
        return 2 * auc(sample.bad[known], scores[known], self._weights[known]) - 1

    def measured(self, removal: Removal) -> Alternative:
        sample, (scores, approved) = self._sample, self._approved(removal)
        known, bad = sample.known, sample.bad[sample.known]
        weights = None if sample.weights is None else sample.weights[known]
        cost, low, high = auc_interval(bad, self._scores[known], scores[known], weights)
        return Alternative(
            removal,
            self.ratio(removal),
            share(bad, approved[known]),
            self.gini(removal),
            (2 * cost, 2 * low, 2 * high),
        )

    def _approved(self, removal: Removal) -> tuple[Numbers, Numbers]:
        """The scores, and each row's approved weight. Those at the last score pass in part."""
        policy = _without(removal, self._policy, self._sample)
        scores = self._sample.scores(policy.rule_set)
        eligible = self._weights * (self._sample.forced(policy) == 0)
        places = np.unique(scores, return_inverse=True)[1]
        sizes = np.bincount(places, eligible)
        room = (self._wanted - sizes.cumsum() + sizes).clip(0, sizes)
        return scores, eligible * (room / np.where(sizes > 0, sizes, 1))[places]


def _without(removal: Removal, policy: Policy, sample: Sample) -> Policy:
    """The other rules keep their points, and the starting points keep the mean probability."""
    rules = (
        replace(r, enabled=False) if r.id in removal.rules else r for r in policy.rule_set.rules
    )
    rule_set = replace(policy.rule_set, rules=tuple(rules))
    if rule_set.combination is Combination.POINTS and removal.rules:
        mean = np.average(probability(sample.scores(policy.rule_set)), weights=sample.weights)
        points = points_to_meet(float(mean), sample.scores(rule_set), sample.weights)
        rule_set = shifted(rule_set, round(points))
    knock_outs = tuple(k for k in policy.knock_outs if k.id not in removal.knock_outs)
    return replace(policy, rule_set=rule_set, knock_outs=knock_outs)


def _removals(policy: Policy) -> Iterator[Removal]:
    rules = policy.rule_set.active
    knock_outs = [k for k in in_force(policy.knock_outs) if k.id != POPULATION_RULE]
    found = [Removal(frozenset([rule.id])) for rule in rules]
    found += [Removal(knock_outs=frozenset([knock_out.id])) for knock_out in knock_outs]
    for name in policy.columns:
        testing = frozenset(r.id for r in rules if any(c.column == name for c in r.conditions))
        stopping = frozenset(k.id for k in knock_outs if any(c.name == name for c in k.columns))
        found += [Removal(testing, stopping, name)] * (len(testing) + len(stopping) > 1)
    return (removal for removal in found if len(removal.rules) < len(rules))


def _together(best: list[Removal], trial: _Trial) -> list[Removal]:
    """If no removal reaches four fifths alone: a few, each the best given those before."""
    if not best:
        return []
    chosen, reached = best[0], trial.ratio(best[0])
    for _ in range(MAX_STEPS - 1):
        if reached >= FOUR_FIFTHS:
            break
        ratios = {chosen | other: trial.ratio(chosen | other) for other in best}
        if max(ratios.values()) < reached + MIN_GAIN:
            break
        chosen, reached = max(ratios.items(), key=lambda pair: pair[1])
    return [] if chosen is best[0] else [chosen]


def _causes(policy: Policy, sample: Sample, lowest: Mask, highest: Mask) -> tuple[Cause, ...]:
    """The points of all rules, those left off too, add up to the gap between the mean scores."""

    def coverage(rows: Mask) -> tuple[float, float]:
        return share(rows, sample.weights, lowest), share(rows, sample.weights, highest)

    stops = [(k, coverage(sample.fired(k, policy))) for k in in_force(policy.knock_outs)]
    causes = [Cause(k, (a, b), math.nan) for k, (a, b) in stops if a - b >= MIN_COVERAGE_GAP]
    by_points = []
    for rule in policy.rule_set.active:
        low, high = coverage(sample.matched(rule))
        points = points_against(rule, policy.rule_set) * (low - high)
        if points > 0 and abs(low - high) >= MIN_COVERAGE_GAP:
            by_points.append(Cause(rule, (low, high), points))
    return (*causes, *sorted(by_points, key=lambda cause: -cause.points)[:MAX_CAUSES])
