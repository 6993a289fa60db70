"""What can be said of one column: the bank's wording where it is true, and otherwise our own."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from rulegrove.models.applicants import NO_MEDIAN, Median
from rulegrove.models.arrays import Integers, Mask
from rulegrove.models.dictionary import Entry
from rulegrove.models.rules import CategorySet, Interval, Rule
from rulegrove.models.table import number_label
from rulegrove.services.rules.number_formats import format_number

UNFAVOURABLE = "{name} less favourable than for other applicants"
IN_COMBINATION = "{name}, taken together with other details of the application"
NOT_PROVIDED = "{name} not provided"
NEVER_HAPPENED = "{name}: none on record"
HAS_HAPPENED = "{name}: an event is on record"
NOT_BLANK = "{name} stated, which scores less well than a blank"
SPECIAL_CODE = "{name} reported only as code {code}"
UNSEEN = "{name} not of a kind that we can assess"
OUTSIDE_CRITERIA = "{name} outside our lending criteria"
# By whether the range has a lower bound and an upper one.
IN_RANGE = {
    (True, False): "{name} above {low}",
    (False, True): "{name} of {high} or less",
    (True, True): "{name} above {low} and at most {high}",
}


class Side(StrEnum):
    HIGH = "{name} too high"
    LOW = "{name} too low"


STATED_SIDES = {
    Side.HIGH: re.compile(r"\btoo (high|large|long|many|much)\b", re.IGNORECASE),
    Side.LOW: re.compile(r"\btoo (low|small|short|few|little)\b", re.IGNORECASE),
}


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    is_draft: bool = False  # Made from a raw column name, and so not fit for a letter.


Choice = tuple[Sentence, Mask | bool]  # A sentence, and the rows of which it is true.


@dataclass(frozen=True, slots=True)
class ColumnSentences:
    entry: Entry
    blank_means_never: bool = False
    median: Median = NO_MEDIAN
    special_codes: tuple[float, ...] = ()
    labels: tuple[str, ...] = ()  # The categories that are known, if it has any.

    @property
    def has_name(self) -> bool:
        """A raw name that was copied into the dictionary is still a raw one."""
        return bool(self.entry.name) and "_" not in self.entry.name

    def is_ordinary(self, values: pd.Series) -> Mask:
        """Neither blank, nor a special code, nor a category that training never saw."""
        if self.labels:
            return CategorySet(self.entry.column, self.labels).covers(values)
        if values.dtype == np.float64:
            return Interval(self.entry.column, never=self.special_codes).covers(values)
        return np.asarray(values.notna())

    def lies_on(self, side: Side, values: pd.Series) -> Mask:
        """The median itself is on both sides."""
        numbers, (low, high) = values.to_numpy(), self.median
        return self.is_ordinary(values) & (numbers >= high if side is Side.HIGH else numbers <= low)

    def for_unusual(self, values: pd.Series) -> list[Choice]:
        """For all values that are not ordinary. "Income too low" is true of none of them."""
        choices: list[Choice] = [(self.for_blank(), values.isna().to_numpy())]
        for code in self.special_codes:
            sentence = self.neutral(SPECIAL_CODE, code=number_label(code))
            choices.append((sentence, values.to_numpy() == code))
        return [*choices, (self.neutral(UNSEEN), ~self.is_ordinary(values))]

    def for_blank(self) -> Sentence:
        template = NEVER_HAPPENED if self.blank_means_never else NOT_PROVIDED
        return self._worded(self.entry.missing_reason, template)

    def for_side(self, side: Side, sides: Collection[Side]) -> Sentence:
        return self.usual(side) if self._fits(side, sides) else self.neutral(side)

    def _fits(self, side: Side, sides: Collection[Side]) -> bool:
        """Whether the bank's wording does. It cannot fit both, if both `sides` cost points."""
        stated = [way for way, words in STATED_SIDES.items() if words.search(self.entry.reason)]
        return side in stated if stated else set(sides) == {side}

    def for_range(self, low: float, high: float) -> Sentence:
        bounds = {"low": format_number(low, self.entry), "high": format_number(high, self.entry)}
        return self.neutral(IN_RANGE[low > -np.inf, high < np.inf], **bounds)

    def for_any_value(self, is_only_cause: bool) -> Sentence:
        """Where only a blank would do better."""
        template = HAS_HAPPENED if self.blank_means_never else NOT_BLANK
        return self.usual(template) if is_only_cause else self.neutral(template)

    def usual(self, template: str) -> Sentence:
        return self._worded(self.entry.reason or self.entry.neutral_reason, template)

    def neutral(self, template: str, **values: str) -> Sentence:
        return self._worded(self.entry.neutral_reason, template, **values)

    def _worded(self, wording: str, template: str, **values: str) -> Sentence:
        if wording:
            return Sentence(wording)
        name = self.entry.name or _words_of(self.entry.column)
        return Sentence(template.format(name=name, **values), not self.has_name)


def first_true(choices: Sequence[Choice], n_rows: int) -> Integers:
    chosen = np.zeros(n_rows, dtype=np.int64)
    for position in reversed(range(len(choices))):
        np.copyto(chosen, position, where=choices[position][1])
    return chosen


def takes_wording(rule: Rule) -> bool:
    """A safe rule can be missed in several ways, and then no one sentence is true of all."""
    if rule.predicts_bad:
        return True
    first = rule.conditions[0]
    is_band = isinstance(first, Interval) and bool(np.isfinite([first.low, first.high]).all())
    return len(rule.conditions) == 1 and not is_band


def _words_of(column: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])[A-Z](?=[a-z])", lambda start: f" {start[0].lower()}", column)
    words = " ".join(words.replace("_", " ").split())
    return words[:1].upper() + words[1:]
