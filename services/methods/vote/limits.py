"""The user's limits on a single rule."""

import math

from rulegrove.models.dataset import Dataset
from rulegrove.models.settings.rules import Direction, RuleSettings
from rulegrove.models.settings.vote import BROAD_COVERAGE
from rulegrove.services.methods.vote.candidates import Candidate
from rulegrove.services.methods.vote.rows import SearchRows


class RuleLimits:
    def __init__(self, dataset: Dataset, settings: RuleSettings) -> None:
        self._longest = min(
            settings.max_rule_length or math.inf, settings.max_conditions or math.inf
        )
        coverage = settings.min_coverage or BROAD_COVERAGE * (settings.vote.variant == "broad")
        # Coverage is promised on all training rows, not on the balanced draw that is searched.
        self._least_rows = coverage * len(dataset.development_rows)
        self._rows = SearchRows.of(dataset, dataset.development_rows) if self._least_rows else None
        self._directed = {
            position: (settings.directions[bins.column] is Direction.RAISES_RISK, bins.n_ordered)
            for position, bins in enumerate(dataset.bins)
            if bins.n_ordered and bins.column in settings.directions
        }

    def allows(self, rule: Candidate) -> bool:
        if rule.length > self._longest or not self._keeps_directions(rule):
            return False
        return self._rows is None or self._rows.matching(rule.box).bit_count() >= self._least_rows

    def _keeps_directions(self, rule: Candidate) -> bool:
        """A vote for bad must hold all the way to the risky end, one for good to the safe end."""
        for column, codes in rule.box:
            if column in self._directed:
                raises_risk, n_bins = self._directed[column]
                ordinary = codes & ((1 << n_bins) - 1)
                end = n_bins - 1 if raises_risk == rule.predicts_bad else 0
                if ordinary and not ordinary >> end & 1:
                    return False
        return True
