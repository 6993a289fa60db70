"""Overlapping rules on one column, as exclusive bands of its values."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise

import numpy as np
import pandas as pd

from rulegrove.models.bins import Bins, CategoryBins, NumberBins
from rulegrove.models.rules import CategorySet, Condition, Interval, Rule
from rulegrove.models.table import category_key

Rules = tuple[Rule, ...]


@dataclass(frozen=True, slots=True)
class Band:
    """Values that the same rules apply to."""

    condition: Condition
    rules: Rules
    others: tuple[str, ...] = ()  # The known labels that a negated condition passes.


def column_bands(rules: Sequence[Rule], bins: Bins | None) -> list[Band]:
    """Every possible value is in exactly one band, and the last is that of a missing value.

    `rules` each have one condition, all on the same column.
    """
    first = rules[0].conditions[0]
    of_missing = tuple(rule for rule in rules if rule.conditions[0].includes_missing)
    if isinstance(first, Interval):
        missing = Interval(first.column, includes_missing=True, includes_numbers=False)
        codes = bins.special_codes if isinstance(bins, NumberBins) else ()
        return [*_ranges(first.column, rules, codes), Band(missing, of_missing)]
    labels = bins.labels if isinstance(bins, CategoryBins) else ()
    no_label = CategorySet(first.column, (), includes_missing=True)
    return [*_label_groups(first.column, rules, labels), Band(no_label, of_missing)]


def _ranges(column: str, rules: Sequence[Rule], special_codes: Sequence[float]) -> list[Band]:
    tests = {rule: c for rule in rules for c in rule.conditions if isinstance(c, Interval)}
    ranges = {rule: test for rule, test in tests.items() if test.includes_numbers}
    codes = sorted({*special_codes, *(c for t in tests.values() for c in (*t.also, *t.never))})
    edges = sorted({-math.inf, math.inf, *(e for t in ranges.values() for e in (t.low, t.high))})
    bands = [
        Band(
            Interval(column, low, high, never=tuple(c for c in codes if low < c <= high)),
            tuple(rule for rule, test in ranges.items() if test.low <= low and high <= test.high),
        )
        for low, high in pairwise(edges)
    ]
    for applying, places in _alike(rules, pd.Series(codes, dtype=float)).items():
        listed = tuple(codes[place] for place in places)
        bands.append(Band(Interval(column, includes_numbers=False, also=listed), applying))
    return bands


def _label_groups(column: str, rules: Sequence[Rule], known: Sequence[str]) -> list[Band]:
    tests = {rule: c for rule in rules for c in rule.conditions if isinstance(c, CategorySet)}
    named = (label for test in tests.values() for label in test.labels)
    labels = list({category_key(label): label for label in (*known, *named)}.values())
    groups = {
        applying: tuple(labels[place] for place in places)
        for applying, places in _alike(rules, pd.Series(labels, dtype=object)).items()
    }
    of_unseen = tuple(rule for rule, test in tests.items() if test.negated)
    others = groups.setdefault(of_unseen, ())
    listed = tuple(label for label in labels if label not in others)
    return [
        Band(CategorySet(column, listed, negated=True), applying, others)
        if applying == of_unseen
        else Band(CategorySet(column, group), applying)
        for applying, group in groups.items()
    ]


def _alike(rules: Sequence[Rule], values: pd.Series) -> dict[Rules, list[int]]:
    """The positions of the values, by the rules that apply to them."""
    passes = np.array([rule.conditions[0].covers(values) for rule in rules])
    groups: dict[Rules, list[int]] = {}
    for place in range(len(values)):
        applying = tuple(compress(rules, passes[:, place]))
        groups.setdefault(applying, []).append(place)
    return groups


def by_shared_conditions(rules: Sequence[Rule]) -> list[tuple[tuple[Condition, ...], Rules]]:
    """Groups of rules, each with conditions that all its rules have, and none has alone."""
    groups, left = [], list(rules)
    while left:
        commonest = Counter(c for rule in left for c in rule.conditions).most_common(1)[0][0]
        group = tuple(rule for rule in left if commonest in rule.conditions)
        left = [rule for rule in left if commonest not in rule.conditions]
        more = [c for c in group[0].conditions if c != commonest and len(group) > 1]
        shared = [commonest, *(c for c in more if all(c in rule.conditions for rule in group))]
        groups.append((tuple(shared[: min(len(rule.conditions) for rule in group) - 1]), group))
    return groups


def without_missing(condition: Condition) -> Condition:
    """Unchanged if a missing value is all that passes."""
    if isinstance(condition, Interval):
        passes_values = condition.includes_numbers or bool(condition.also)
    else:
        passes_values = condition.negated or bool(condition.labels)
    return replace(condition, includes_missing=False) if passes_values else condition
