"""The applicants of a project without customer data: from what it kept, or else estimated."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from rulegrove.models.applicants import NO_MEDIAN, KeptApplicants, Median, RuleShares
from rulegrove.models.bins import Bins, CategoryBins, NumberBins
from rulegrove.models.metrics import KeptMetrics
from rulegrove.models.rules import Condition
from rulegrove.services.policy.deciding.shapley import Conditions, subset

MIN_GUESS = 0.01

Known = dict[frozenset[Condition], float]


class RememberedApplicants:
    """Formats 1 and 2 kept only how many meet each whole rule. No format knows a later edit."""

    def __init__(
        self,
        kept: KeptApplicants,
        metrics: Iterable[KeptMetrics],
        bins: Iterable[Bins],
        is_near_cutoff: bool = False,
    ) -> None:
        everyone = _coverages(metrics) | _by_conditions(kept.everyone)
        self._known = _by_conditions(kept.near_cutoff) if is_near_cutoff else everyone
        self._hints = _by_conditions(kept.approved) | everyone | self._known
        self._medians, self._bins = kept.medians, {column.column: column for column in bins}
        self.estimated: dict[str, None] = {}  # The columns for which it has had to guess.

    def share(self, rule: Conditions, conditions: Conditions) -> float:
        """If unknown, as for independent conditions, but bent to fit the whole rule's share."""
        if (known := self._known.get(frozenset(conditions))) is not None:
            return known
        self.estimated |= dict.fromkeys(condition.column for condition in rule)
        part, whole = (sum(map(self._log_share, tests)) for tests in (conditions, rule))
        return float(self._known.get(frozenset(rule), math.exp(whole)) ** (part / whole))

    def median(self, column: str, _: Sequence[float]) -> Median:
        """If unknown, from the cuts. They lie near the quantiles, but crowd into a long tail."""
        bins = self._bins.get(column)
        cuts = bins.cuts if isinstance(bins, NumberBins) else ()
        guess = (cuts[len(cuts) // 4], cuts[len(cuts) // 2]) if cuts else NO_MEDIAN
        return self._medians.get(column, guess)

    def _log_share(self, condition: Condition) -> float:
        """Without a hint, every bin is taken to hold as many applicants as any other."""
        share, bins = self._hints.get(frozenset([condition])), self._bins.get(condition.column)
        if share is None and isinstance(bins, NumberBins):
            share = float(condition.covers(pd.Series([*bins.cuts, math.inf])).mean())
        elif share is None and isinstance(bins, CategoryBins) and bins.labels:
            share = float(condition.covers(pd.Series(bins.labels, dtype="str")).mean())
        return math.log(np.clip(0.5 if share is None else share, MIN_GUESS, 1 - MIN_GUESS))


def _by_conditions(kept: Iterable[RuleShares]) -> Known:
    return {
        frozenset(subset(rule.conditions, bits)): share
        for rule in kept
        for bits, share in rule.shares.items()
    }


def _coverages(metrics: Iterable[KeptMetrics]) -> Known:
    """Among the training and the test rows together."""
    found = {}
    for kept in metrics:
        measured = kept.assessment.parts if kept.assessment else {}
        parts = (part.records for part in measured.values())
        for rule, *records in zip(kept.rule_set.rules, *parts, strict=False):
            rows = sum(record.rows for record in records)
            share = sum(record.coverage * record.rows for record in records) / max(rows, 1)
            if 0 <= share <= 1:
                found[frozenset(rule.conditions)] = share
    return found
