"""Which boxes may become rules, and how large a rule set may grow."""

import math

from rulegrove.models.bins import Bins, NumberBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.settings.rules import Direction, RuleSettings
from rulegrove.services.data.metrics import total
from rulegrove.services.rules.boxes import Box
from rulegrove.services.rules.row_bits import RowBits, count, pack
from rulegrove.services.runtime.phrases import quoted

AUTOMATIC_RULES = 20
AUTOMATIC_LENGTH = 3
LONGEST_RULE = 5
MEAN_LENGTH = 2.5
LEAST_SHARE = 0.003
TINY_TABLE_SHARE = 0.1  # The least rows of a rule never exceed this share, or none would be left.
NO_CANDIDATE = Message.NO_CANDIDATE()
NO_POINTS = Message.NO_POINTS()


class Limits:
    """The user's limits, checked on all development rows."""

    def __init__(self, dataset: Dataset, settings: RuleSettings) -> None:
        self.bins = dataset.bins
        self.rows = RowBits(dataset.codes, dataset.development_rows)
        self.bad = dataset.outcome[dataset.development_rows] == 1
        self.max_rules = settings.max_rules or AUTOMATIC_RULES
        self._max_conditions = settings.max_conditions or self.max_rules * LONGEST_RULE
        self.max_length = min(
            settings.max_rule_length or AUTOMATIC_LENGTH, LONGEST_RULE, self._max_conditions
        )
        self._mean_length = settings.points.mean_length or max(self.max_length - 0.5, MEAN_LENGTH)
        n_rows = len(self.rows)
        self.least_missed = least_rows(n_rows, settings)
        covering = math.ceil(settings.min_coverage * n_rows) * (dataset.weights is None)
        self.least_matched = max(self.least_missed, covering)
        self._bad_bits = pack(self.bad)
        self.weights = dataset.weights_of(dataset.development_rows)
        self.n_bad = total(self.bad, self.weights)
        self._min_coverage = settings.min_coverage
        self._directions = directions_by_position(dataset, settings)
        self._possible = [_possible_codes(column) for column in dataset.bins]

    def tidy(self, box: Box) -> Box:
        """The one spelling of a box: sorted, and without sides that let everything pass."""
        sides = ((column, codes & self._possible[column]) for column, codes in sorted(box))
        return tuple(side for side in sides if side[1] != self._possible[side[0]])

    def room(self, n_conditions: int, n_rules: int) -> int:
        """How many more conditions a set of so many rules may have."""
        on_average = max(math.floor(max(self._mean_length, 1) * n_rules), self.max_length)
        return int(min(on_average, self._max_conditions) - n_conditions)

    def allows(self, n_conditions: int, n_rules: int) -> bool:
        return n_rules <= self.max_rules and self.room(n_conditions, n_rules) >= 0

    def signed(self, box: Box) -> tuple[Box, int]:
        """With 1 if its rows are riskier than all rows, -1 if safer, 0 if it cannot be a rule.

        One condition and its opposite score alike, so the one with fewer rows stands for both.
        """
        sign, matched = self._sign_and_rows(box)
        if len(box) == 1 and 2 * matched > len(self.rows):
            column, codes = box[0]
            opposite = ((column, codes ^ self._possible[column]),)
            if self._is_one_run(*opposite[0]) and (other := self._sign_and_rows(opposite)[0]):
                return opposite, other
        return box, sign

    def _sign_and_rows(self, box: Box) -> tuple[int, int]:
        if not 0 < len(box) <= self.max_length:
            return 0, 0
        bits = self.rows.of(box)
        matched = count(bits)
        if not self.least_matched <= matched <= len(self.rows) - self.least_missed:
            return 0, matched
        if self.weights is None:
            excess = count(bits & self._bad_bits) * len(self.rows) - self.n_bad * matched
        else:
            inside = self.rows.masks(bits)
            covered = total(inside, self.weights)
            excess = total(inside & self.bad, self.weights) * len(self.rows) - self.n_bad * covered
            if covered < self._min_coverage * len(self.rows):
                return 0, matched
        sign = (excess > 0) - (excess < 0)
        return sign * all(self._keeps_direction(*side, sign) for side in box), matched

    def _is_one_run(self, column: int, codes: int) -> bool:
        run = codes & ((1 << ordered_codes(self.bins[column])) - 1)
        return not run & (run + (run & -run))

    def _keeps_direction(self, column: int, codes: int, sign: int) -> bool:
        """A sum of rules that are each monotone in a column is monotone in it."""
        if column not in self._directions:
            return True
        n_ordinary = ordered_codes(self.bins[column])
        ordinary = codes & ((1 << n_ordinary) - 1)
        must_pass_highest = (self._directions[column] is Direction.RAISES_RISK) == (sign > 0)
        return not ordinary or bool(ordinary >> (n_ordinary - 1 if must_pass_highest else 0) & 1)


def least_rows(n_rows: int, settings: RuleSettings) -> int:
    """That a rule matches, and misses."""
    automatic = max(settings.points.min_rows, LEAST_SHARE * n_rows)
    return math.ceil(min(automatic, TINY_TABLE_SHARE * n_rows))


def ordered_codes(bins: Bins) -> int:
    """How many of a column's codes lie in an order. Gaps and special codes follow them."""
    return bins.n_ordered or bins.n_codes


def _possible_codes(bins: Bins) -> int:
    every = (1 << bins.n_codes) - 1
    never_empty = isinstance(bins, NumberBins) and not bins.has_missing
    return every ^ (1 << bins.missing_code) if never_empty else every


def directions_by_position(dataset: Dataset, settings: RuleSettings) -> dict[int, Direction]:
    directions = {}
    for position, bins in enumerate(dataset.bins):
        if bins.column in settings.directions:
            if not bins.n_ordered:
                raise InputError(
                    f"{quoted(bins.column)} holds categories in no order, so it cannot have a "
                    "direction. Give them an order, or remove the direction."
                )
            directions[position] = settings.directions[bins.column]
    return directions
