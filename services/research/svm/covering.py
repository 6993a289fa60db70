"""Sequential covering: learn a rule for bad by beam search, set its rows aside, and repeat."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Mask
from rulegrove.models.rules import Condition, Rule
from rulegrove.models.settings.svm import SvmSettings
from rulegrove.services.data.preparing.raw_inputs import RawInputs, short_cuts
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.raw_trees.splits import Members, measure_splits

LEAST_BAD_MATCHES = 2


@dataclass(frozen=True, eq=False)
class _Draft:
    conditions: dict[int, Condition]  # By column, in the order they were added.
    matches: Mask
    n_bad: int
    n_good: int


def foil_gain(before: tuple[int, int], after: tuple[int, int]) -> float:
    """Each pair is the bad and the good rows matched."""
    return after[0] * math.log2(after[0] * sum(before) / (sum(after) * before[0]))


def quality(n_bad: int, n_good: int, all_bad: int, all_good: int, smoothing: float = 0.0) -> float:
    """The true over the false positive rate, smoothed so that a faultless rule is finite."""
    added = max(smoothing * all_good, 1)
    return n_bad * (all_good + added) / (all_bad * (n_good + added))


def cover(inputs: RawInputs, settings: SvmSettings, progress: Progress) -> tuple[Rule, ...]:
    """The order of the columns settles ties, so the best should come first."""
    rules: list[Rule] = []
    left, n_bad = np.ones(len(inputs), dtype=bool), int(inputs.classes.sum())
    while n_left := int(inputs.classes[left].sum()):
        progress.report("Covering the support vectors with rules", n_bad - n_left, n_bad)
        best = _best_rule(inputs, left, settings, progress)
        if best is None:
            break
        rules.append(Rule(f"R{len(rules) + 1}", tuple(best.conditions.values()), True))
        left &= ~best.matches
    return tuple(rules)


def _best_rule(
    inputs: RawInputs, left: Mask, settings: SvmSettings, progress: Progress
) -> _Draft | None:
    empty = _draft(inputs, {}, left)

    def ratio(draft: _Draft, smoothing: float = settings.smoothing) -> float:
        return quality(draft.n_bad, draft.n_good, empty.n_bad, empty.n_good, smoothing)

    def policy_metrics(draft: _Draft) -> tuple[float, int, bool, int]:
        newest = list(draft.conditions)[-1]
        return -ratio(draft), -draft.n_bad, not inputs.is_category[newest], newest

    beam, best = [empty], None
    for _ in range(settings.max_conditions):
        progress.raise_if_cancelled()
        longer = _extensions(inputs, beam, settings.group_categories)
        distinct = {frozenset(draft.conditions.values()): draft for draft in longer}
        beam = sorted(distinct.values(), key=policy_metrics)[: settings.beam_width]
        if not beam:
            break
        if best is None or ratio(beam[0]) > ratio(best):
            best = beam[0]
    return best if best and ratio(best, smoothing=0) >= settings.min_ratio else None


def _extensions(inputs: RawInputs, beam: list[_Draft], grouped: bool) -> Iterator[_Draft]:
    splits = measure_splits(inputs, Members.from_copies(np.array([d.matches for d in beam])))
    cuts = short_cuts(splits.below, splits.above, inputs.is_whole)
    for node, position in np.argwhere(splits.is_possible).tolist():
        draft = beam[node]
        if position in draft.conditions:
            continue
        cut = cuts[node, position]
        for condition, passes in _conditions(inputs, position, cut, draft.matches, grouped):
            longer = _draft(
                inputs, draft.conditions | {position: condition}, draft.matches & passes
            )
            before, after = (draft.n_bad, draft.n_good), (longer.n_bad, longer.n_good)
            if longer.n_bad >= LEAST_BAD_MATCHES and foil_gain(before, after) > 0:
                yield longer


def _conditions(
    inputs: RawInputs, position: int, cut: float, rows: Mask, grouped: bool
) -> list[tuple[Condition, Mask]]:
    column, values = inputs.columns[position], inputs.values[:, position]
    if column.labels is None:
        return [(column.between(high=cut), values <= cut), (column.between(low=cut), values > cut)]
    present, places, sizes = np.unique(values[rows], return_inverse=True, return_counts=True)
    groups = list(present[:, None])
    if grouped:  # The best group of any size holds the riskiest categories.
        bads = np.bincount(places, inputs.classes[rows])
        riskiest = present[
            np.argsort(-(bads + bads.sum() / sizes.sum()) / (sizes + 1), kind="stable")
        ]
        groups = [riskiest[:size] for size in range(1, len(present))]
    return [(column.among(own.astype(int).tolist()), np.isin(values, own)) for own in groups]


def _draft(inputs: RawInputs, conditions: dict[int, Condition], matches: Mask) -> _Draft:
    n_bad = int(inputs.classes[matches].sum())
    return _Draft(conditions, matches, n_bad, int(np.count_nonzero(matches)) - n_bad)
