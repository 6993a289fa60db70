"""From the subsets that the search found to rule sets that read as a credit policy does."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.models.search.evidence import RuleEvidence
from rulegrove.models.search.front import FrontMember
from rulegrove.services.data.metrics import Z_95, auc, flagging_cutoff, share
from rulegrove.services.methods.points.clear.candidates import Candidate
from rulegrove.services.methods.points.clear.columns import Column
from rulegrove.services.methods.points.clear.problem import Problem
from rulegrove.services.methods.points.clear.selection import Selection
from rulegrove.services.methods.points.clear.validation import Validation
from rulegrove.services.methods.points.scorecard import (
    POINTS_PER_LOG_ODDS,
    calibrated_base,
)
from rulegrove.services.rules.boxes import Box, allowed_codes, code_set
from rulegrove.services.rules.nsga2 import Subset
from rulegrove.services.rules.row_bits import count
from rulegrove.services.runtime.progress import Progress


def front_member(
    subset: Subset,
    problem: Problem,
    selection: Selection,
    validation: Validation,
    bad: Mask,
    weights: Numbers | None,
    progress: Progress,
) -> FrontMember | None:
    """`bad` and `weights` are those of all development rows."""
    candidates = [selection.candidates[rule] for rule in subset]
    boxes = [candidate.box for candidate in candidates]
    bits = [problem.rows.of(box) for box in boxes]
    matches, coverage = (
        problem.rows.masks(bits),
        np.array(list(map(count, bits))) / len(problem.rows),
    )
    signs = np.array([1 if candidate.is_risky else -1 for candidate in candidates])
    card = problem.scorecard(list(matches), signs, progress)
    if len(subset) > 1 and np.any(np.abs(card.points) == 1):  # A smaller set says the same.
        return None
    boxes = _with_scarce_codes_as_worst(boxes, card.points, problem.columns)

    margins = Z_95 * POINTS_PER_LOG_ODDS * problem.standard_errors(selection, subset)
    least = problem.limits.min_coverage
    totals, rules, evidence = np.zeros(len(bad), dtype=np.int16), list[Rule](), []
    for own in _reading_order(candidates, card.points, coverage):
        matched, points = problem.all_rows.masks(problem.all_rows.of(boxes[own])), card.points[own]
        if least and share(matched, weights) < least:
            return None
        totals += matched * np.int16(points)
        conditions = tuple(problem.columns[column].condition(codes) for column, codes in boxes[own])
        rules.append(Rule(f"R{len(rules) + 1}", conditions, bool(points > 0), float(points)))
        margin = margins[own]
        frequency = validation.frequency(subset[own], selection.size(subset))
        is_certain = len(conditions) == 1 and problem.is_certain(boxes[own][0][0])
        low, high = round(points - margin), round(points + margin)
        evidence.append(RuleEvidence(low, high, frequency, is_certain))
    if not rules:
        return None

    # Rows of one total and one outcome are summed, which spares sorting them for every member.
    lowest = int(totals.min())
    sums = np.bincount(2 * (totals.astype(np.int64) - lowest) + bad, weights)
    cells = np.flatnonzero(sums)
    scores, is_bad, sizes = (
        (cells // 2 + lowest).astype(float),
        cells % 2 == 1,
        sums[cells].astype(float),
    )
    base = calibrated_base(scores, sizes, sizes @ is_bad)
    cutoff = flagging_cutoff(is_bad, scores + base, sizes)
    return FrontMember(
        RuleSet(tuple(rules), Combination.POINTS, base, cutoff),
        auc(is_bad, scores, sizes),
        estimated_auc=validation.estimated_auc(subset),
        evidence=tuple(evidence),
    )


def _with_scarce_codes_as_worst(
    boxes: Sequence[Box], points: Numbers, columns: Sequence[Column]
) -> list[Box]:
    """A missing value that few rows have passes just the conditions that the worst value does."""
    by_code: dict[int, Numbers] = {}
    for box, own in zip(boxes, points, strict=True):
        for column, codes in box:
            passes = allowed_codes(codes)[: columns[column].n_codes]
            by_code[column] = by_code.get(column, 0) + own * passes

    def as_worst(column: int, codes: int) -> int:
        scarce, passes = columns[column].scarce, allowed_codes(codes)[: columns[column].n_codes]
        worst = np.where(scarce, -np.inf, by_code[column]).argmax()
        return code_set(np.where(scarce, passes[worst], passes))

    return [tuple((column, as_worst(column, codes)) for column, codes in box) for box in boxes]


def _reading_order(
    candidates: Sequence[Candidate], points: Numbers, coverage: Numbers
) -> list[int]:
    """Column by column, the one that moves the scores most first, each with its steps in order."""
    groups = defaultdict(list)
    for own in np.flatnonzero(points).tolist():
        groups[tuple(test.column for test in candidates[own].tests)].append(own)
    strength = np.abs(points) * np.sqrt(coverage * (1 - coverage))

    def step(own: int) -> tuple[bool, tuple[float, ...]]:
        edges = candidates[own].tests[0].edges
        return not edges, edges

    ranked = sorted(groups, key=lambda tested: (len(tested), -strength[groups[tested]].sum()))
    return [own for tested in ranked for own in sorted(groups[tested], key=step)]
