"""From the subsets that the search found to rule sets that read as a credit policy does."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.models.search.evidence import RuleEvidence
from rulegrove.models.search.front import FrontMember
from rulegrove.services.data.metrics import Z_95, auc, flagging_cutoff, share
from rulegrove.services.methods.points.drafts import Draft, plainest, with_safe_blanks
from rulegrove.services.methods.points.fitting import Regression, calibrated_base
from rulegrove.services.methods.points.problem import Problem
from rulegrove.services.methods.points.selection import Selection
from rulegrove.services.methods.points.tree_paths import TreePaths
from rulegrove.services.methods.points.validation import Validation
from rulegrove.services.rules.fidelity import r_squared
from rulegrove.services.rules.nsga2 import Subset
from rulegrove.services.rules.row_bits import RowBits, count
from rulegrove.services.runtime.progress import Progress

# A rule may have been picked for its luck, the more so the fewer standard errors it lies from 0.
# Its interval then reaches further towards 0: so many errors, at these distances.
DISTANCES, REACHES = (4.5, 7.0), (3.2, Z_95)


@dataclass(frozen=True, eq=False)
class Points:
    """Per rule of a subset, for its main output. A rule with 0 is dropped."""

    whole: Numbers
    unsmoothed: Numbers  # As the outcome alone would give them.
    errors: Numbers
    by_class: Numbers | None = None  # Rules x classes.


class Finisher:
    """For two classes. Those for other outcomes change how points are fitted and calibrated."""

    def __init__(
        self,
        problem: Problem,
        selection: Selection,
        validation: Validation,
        paths: TreePaths,
        ridge: float,
        progress: Progress,
    ) -> None:
        self._problem, self._selection, self._validation = problem, selection, validation
        self._paths, self._ridge, self._progress = paths, ridge, progress
        self._rows = RowBits(problem.codes, problem.sample.rows)
        self._all_rows = RowBits(problem.codes, np.arange(len(problem.codes)))
        self._smoothed = problem.target.smoothed_outcome()
        guarded = (problem.columns[position] for position in problem.known_shares)
        self._has_blanks = any(column.rows[column.bins.missing_code] for column in guarded)

    def member(self, subset: Subset, estimate: float) -> FrontMember | None:
        problem, pool, limits = self._problem, self._selection.pool, self._problem.limits
        goal, columns = problem.goal, problem.columns
        boxes = [pool.conditions.box(pool.candidates[rule]) for rule in subset]
        matches = list(self._rows.masks([self._rows.of(box) for box in boxes]))
        fitted = self._points(subset, matches)
        points, used = fitted.whole, np.flatnonzero(fitted.whole)
        if not used.size or (len(subset) > 1 and np.any(np.abs(points) == 1)):
            return None  # A smaller set says the same.
        frequencies = self._validation.frequencies(subset, points > 0, self._selection.size(subset))

        drafts = [
            plainest(Draft(boxes[k], float(points[k]), k), columns, limits.min_coverage)
            for k in used.tolist()
        ]
        room = limits.room(sum(len(draft.box) for draft in drafts), len(drafts))
        room = 0 if limits.min_coverage else min(room, limits.max_rules - len(drafts))
        rules, evidence, all_matches = list[Rule](), [], []
        safe = (
            with_safe_blanks(drafts, columns, problem.known_shares, room)
            if limits.has_risk
            else drafts
        )
        if self._has_blanks:  # The resamples' rules were measured before this step.
            estimate += self._measure(safe) - self._measure(drafts)
        for draft in self._reading_order(safe):
            matched = self._all_rows.masks(self._all_rows.of(draft.box))
            if limits.min_coverage and share(matched, goal.weights) < limits.min_coverage:
                return None
            all_matches.append(matched)
            conditions = tuple(problem.condition(draft, position) for position, _ in draft.box)
            rules.append(
                Rule(f"R{len(rules) + 1}", conditions, draft.points > 0, float(draft.points))
            )
            if (k := draft.place) is None:
                evidence.append(RuleEvidence(draft.points, draft.points, 1.0, is_safeguard=True))
                continue
            if problem.teacher.trees:
                tree = self._paths.source_tree(pool.candidates[subset[k]])
                rules[-1] = replace(rules[-1], source_tree=tree)
            side = np.sign(points[k] * draft.points)
            if fitted.by_class is not None:
                by_class = tuple((side * fitted.by_class[k] + 0.0).tolist())
                rules[-1] = replace(rules[-1], class_points=by_class)
            evidence.append(
                RuleEvidence(
                    *_interval(draft.points, side * fitted.unsmoothed[k], fitted.errors[k]),
                    float(frequencies[k]),
                    len(draft.box) == 1 and problem.is_certain(draft.box[0][0]),
                )
            )
        member = self._calibrated(tuple(rules), all_matches, tuple(evidence))
        return replace(member, estimated_auc=None if goal.opinion is None else estimate)

    def _points(self, subset: Subset, matches: Sequence[Mask]) -> Points:
        goal, sample = self._problem.goal, self._problem.sample
        regression = Regression(goal.loss, matches, sample.weights, self._ridge, self._progress)
        rough = self._selection.weights(subset)
        fitted = regression.signed_fit(self._smoothed, np.sign(rough[:, 0]), 0.5 / goal.unit, rough)
        unsmoothed, errors = np.zeros((2, *fitted.shape))
        if (used := np.flatnonzero(fitted[:, 0])).size:
            unsmoothed[used], errors[used] = regression.fit(sample.outcome, used, fitted[used])
        exact, unsmoothed, errors = (goal.unit * a[:, 0] for a in (fitted, unsmoothed, errors))
        return Points(np.round(exact), unsmoothed, errors)

    def _calibrated(
        self, rules: tuple[Rule, ...], matches: Sequence[Mask], evidence: tuple[RuleEvidence, ...]
    ) -> FrontMember:
        """`matches` are those of all the goal's rows."""
        totals = np.zeros(len(matches[0]))
        for rule, matched in zip(rules, matches, strict=True):
            totals += matched * rule.weight
        return replace(calibrated(rules, totals, self._problem), evidence=evidence)

    def _measure(self, drafts: Sequence[Draft]) -> float:
        sample = self._problem.sample
        matches = self._rows.masks([self._rows.of(draft.box) for draft in drafts])
        points = np.array([draft.points for draft in drafts], dtype=np.float32)
        totals = (points @ matches).astype(float)[:, None]
        return self._problem.goal.loss.measure(sample.outcome, totals, sample.weights)

    def _reading_order(self, drafts: Sequence[Draft]) -> list[Draft]:
        """Column by column, the one that moves the scores most first, with its steps in order."""
        groups, strength = defaultdict(list), defaultdict[tuple[int, ...], float](float)
        for draft in drafts:
            coverage = count(self._rows.of(draft.box)) / len(self._rows)
            groups[tested := tuple(position for position, _ in draft.box)].append(draft)
            strength[tested] += abs(draft.points) * np.sqrt(coverage * (1 - coverage))

        def step(draft: Draft) -> tuple[bool, list[int], int]:
            column = self._problem.columns[position := draft.box[0][0]]
            passes = draft.passes(position, column)
            edges = np.flatnonzero(np.diff(passes[: column.n_ordered])).tolist()
            return not edges, edges, int(passes @ column.rows)

        ranked = sorted(groups, key=lambda tested: (len(tested), -strength[tested]))
        return [draft for tested in ranked for draft in sorted(groups[tested], key=step)]


def _interval(points: float, unsmoothed: float, error: float) -> tuple[int, int]:
    """Around the points that the outcome alone would give, since smoothing shifts them."""
    sign, reach = np.sign(points), np.interp(abs(unsmoothed) / error, DISTANCES, REACHES)
    ends = (points, unsmoothed - sign * reach * error, unsmoothed + sign * Z_95 * error)
    return math.floor(min(ends)), math.ceil(max(ends))


def calibrated(rules: tuple[Rule, ...], totals: Numbers, problem: Problem) -> FrontMember:
    """With a base and a cut-off. `totals` has the rules' points for each of the goal's rows."""
    goal, teacher, lowest = problem.goal, problem.teacher, totals.min()
    # Rows of one total and one outcome are summed, which spares sorting them for every member.
    bad = problem.dataset.outcome[goal.rows] == 1
    sums = np.bincount(2 * np.round(totals - lowest).astype(np.int64) + bad, goal.weights)
    cells = np.flatnonzero(sums)
    scores, is_bad, sizes = cells // 2 + lowest, cells % 2 == 1, sums[cells].astype(float)
    area, fidelity = auc(is_bad, scores, sizes), 0.0
    if goal.opinion is None:
        wanted = goal.unit * goal.outcome[:, 0]
        base = float(round(np.average(wanted - totals, weights=goal.weights)))
        # The rules decline as many rows as the teacher does.
        declined = teacher.held_out[goal.rows] > teacher.cutoff
        cutoff = flagging_cutoff(declined, totals + base, goal.weights)
        fidelity = r_squared(wanted, totals + base, goal.weights)
    else:
        base = calibrated_base(scores, sizes, sizes @ is_bad)
        cutoff = flagging_cutoff(is_bad, scores + base, sizes)
    return FrontMember(RuleSet(rules, Combination.POINTS, base, cutoff), area, fidelity)
