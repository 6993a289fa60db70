"""The user's limits on a single rule, and the safe defaults for age and blanks."""

import math

from rulegrove.models.dataset import Dataset
from rulegrove.models.settings.rules import Direction, RuleSettings
from rulegrove.models.settings.vote import BROAD_COVERAGE
from rulegrove.services.data.preparing.resampling import resampled
from rulegrove.services.methods.vote.candidates import Candidate, candidate
from rulegrove.services.methods.vote.rows import SearchRows
from rulegrove.services.rules.boxes import Side


class RuleLimits:
    def __init__(self, dataset: Dataset, settings: RuleSettings) -> None:
        self._longest = min(
            settings.max_rule_length or math.inf, settings.max_conditions or math.inf
        )
        coverage = settings.min_coverage or BROAD_COVERAGE * (settings.vote.variant == "broad")
        # Coverage is promised on all training rows, not on the balanced draw that is searched.
        rows = dataset.development_rows
        rows = resampled(rows, dataset) if dataset.weights_are_counts else rows
        self._min_rows = coverage * len(rows)
        self._rows = SearchRows.of(dataset, rows) if self._min_rows else None
        directions = dataset.directions(settings)
        self._directed = {
            position: (directions[bins.column] is Direction.RAISES_RISK, bins.n_ordered)
            for position, bins in enumerate(dataset.bins)
            if bins.n_ordered and bins.column in directions
        }
        self._blanks = {
            position: (1 << bins.missing_code, (1 << bins.n_codes) - 1)
            for position, bins in enumerate(dataset.bins)
            if bins.has_missing and dataset.guards_blank(bins.column)
        }

    def admitted(self, rule: Candidate, rows: SearchRows) -> Candidate | None:
        """With its blanks on the side of bad, if it then keeps its class and the limits."""
        box = tuple(filter(None, (self._guarded(side, rule.predicts_bad) for side in rule.box)))
        guarded = rule if box == rule.box else candidate(box, rule.tree, rows)
        is_same = box and guarded.predicts_bad == rule.predicts_bad
        return guarded if is_same and self.allows(guarded) else None

    def _guarded(self, side: Side, predicts_bad: bool) -> Side | None:
        """A blank gets every vote for bad, and none for good. None if every value then passes."""
        column, codes = side
        if column not in self._blanks:
            return side
        blank, everything = self._blanks[column]
        codes = codes | blank if predicts_bad else codes & ~blank
        return None if codes == everything else (column, codes)

    def allows(self, rule: Candidate) -> bool:
        if rule.length > self._longest or not self._keeps_directions(rule):
            return False
        return self._rows is None or self._rows.matching(rule.box).bit_count() >= self._min_rows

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
