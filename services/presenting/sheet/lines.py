"""The lines of a rule sheet: the bands of each column, then the rules of several conditions."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from rulegrove.models.dataset import Dataset
from rulegrove.models.dictionary import Dictionary, Entry
from rulegrove.models.rules import CategorySet, Combination, Condition, Interval, Rule, RuleSet
from rulegrove.models.table import number_label
from rulegrove.services.rules.bands import (
    Band,
    Rules,
    by_shared_conditions,
    column_bands,
    without_missing,
)
from rulegrove.services.rules.label_ranges import describe_labels
from rulegrove.services.rules.number_formats import format_number
from rulegrove.services.rules.wording import describe_blank, describe_condition
from rulegrove.services.runtime.phrases import listing

ANY_OTHER = "any other"
MAX_LETTERS_OF_OTHERS = 70  # A longer list of all other categories is not spelt out.
MAX_COUNT = 100  # Above it, "over 5,000" reads better than "5,001 or more".
TAKES_MISSING = "†"
INDENT = "\N{NO-BREAK SPACE}" * 3  # Shows where one rule ends and the next begins.

Conditions = tuple[Condition, ...]


@dataclass(frozen=True, slots=True)
class Line:
    head: str  # The column's name, or the conditions that a block's rules share.
    text: str
    conditions: Conditions  # What its rows meet.
    rules: Rules  # Those that make up its total.
    is_band: bool = True

    @property
    def name(self) -> str:
        return (
            f"{self.head}: {self.text}"
            if self.is_band
            else " ".join(f"{self.head} {self.text}".split())
        )


@dataclass(frozen=True, slots=True)
class Block:
    lines: tuple[Line, ...]
    # The bands that no row is in are left to the footnotes.
    unseen_missing: Line | None = None
    unseen_label: Line | None = None
    is_counted: bool = False  # Its bands are written as whole numbers: 0, 1 to 2, 3 or more.


def column_blocks(
    rule_set: RuleSet,
    dataset: Dataset,
    dictionary: Dictionary,
    has_rows: Callable[[Conditions], bool],
    holds_counts: Callable[[str], bool],
) -> list[Block]:
    by_column: dict[str, list[Rule]] = {}
    for rule in rule_set.active:
        if _is_in_bands(rule, rule_set):
            by_column.setdefault(rule.conditions[0].column, []).append(rule)
    blocks, all_bins = [], {bins.column: bins for bins in dataset.bins}
    for column, rules in by_column.items():
        bins, lines, unseen_missing, unseen_label = all_bins.get(column), [], None, None
        bands = column_bands(rules, bins)
        is_counted = _is_cut_at_counts(bands) and holds_counts(column)
        for band in bands:
            test, text = band.condition, _band_text(band, dictionary, is_counted)
            line = Line(dictionary.name(column), text, (test,), band.rules)
            is_unknown = isinstance(test, CategorySet) and test.negated and not band.others
            if bins and test.includes_missing and not bins.has_missing and not has_rows((test,)):
                unseen_missing = line
            elif bins and is_unknown and not has_rows((test,)):
                unseen_label = line
            else:
                lines.append(line)
        blocks.append(Block(tuple(lines), unseen_missing, unseen_label, is_counted))
    return blocks


def rule_blocks(rule_set: RuleSet, dataset: Dataset, dictionary: Dictionary) -> list[Block]:
    complete = {bins.column for bins in dataset.bins if not bins.has_missing}
    rules = [rule for rule in rule_set.active if not _is_in_bands(rule, rule_set)]
    groups: list[tuple[Conditions, Rules]]
    if rule_set.combination is Combination.FIRST_MATCH:
        groups = [(rule.conditions[:1], (rule,)) for rule in rules]
    else:
        groups = by_shared_conditions(rules)

    def line(shared: Conditions, rule: Rule) -> Line:
        head = " AND ".join(_condition_text(test, complete, dictionary) for test in shared)
        rest = (test for test in rule.conditions if test not in shared)
        text = f"\n{INDENT}".join(
            f"AND {_condition_text(test, complete, dictionary)}" for test in rest
        )
        return Line(f"IF {head}", text, rule.conditions, (rule,), is_band=False)

    return [Block(tuple(line(shared, rule) for rule in group)) for shared, group in groups]


def _is_in_bands(rule: Rule, rule_set: RuleSet) -> bool:
    """Where the first match decides, the rules must keep their order."""
    return len(rule.conditions) == 1 and rule_set.combination is not Combination.FIRST_MATCH


def _condition_text(test: Condition, complete: Collection[str], dictionary: Dictionary) -> str:
    short = without_missing(test) if test.column in complete else test
    return describe_condition(short, dictionary) + f" {TAKES_MISSING}" * (short != test)


def _is_cut_at_counts(bands: Sequence[Band]) -> bool:
    ends = [b.condition.high for b in bands if isinstance(b.condition, Interval)]
    ends = [end for end in ends if end < math.inf]
    return bool(ends) and all(0 <= end < MAX_COUNT and end % 1 == 0 for end in ends)


def _band_text(band: Band, dictionary: Dictionary, is_counted: bool) -> str:
    test = band.condition
    if test.includes_missing:
        return describe_blank(test.column, dictionary)
    if isinstance(test, CategorySet):
        labels = band.others if test.negated else test.labels
        return _labels_text(describe_labels(test.column, labels, dictionary), test)
    if not test.includes_numbers:
        return f"code {listing([*map(number_label, test.also)], 'or')}"
    entry = dictionary.entry(test.column)
    if is_counted:
        return _counts_text(test, entry)
    low, high = format_number(test.low, entry), format_number(test.high, entry)
    bounds = [f"over {low}"] * (test.low > -math.inf)
    bounds += [f"up to {high}"] * (test.high < math.inf)
    return ", ".join(bounds) or "any value"


def _counts_text(test: Interval, entry: Entry) -> str:
    least = max(test.low + 1, 0)
    first, last = format_number(least, entry), format_number(test.high, entry)
    if test.high == math.inf:
        return f"{first} or more"
    if least == test.high:
        return last
    if test.low == -math.inf:
        return f"up to {last}"
    return f"{first.removesuffix(f' {entry.unit}')} to {last}"


def _labels_text(names: Sequence[str], test: CategorySet) -> str:
    if not test.negated:
        return ", ".join(names)
    if not test.labels:
        return "any value"
    is_short = 0 < len(", ".join(names)) <= MAX_LETTERS_OF_OTHERS
    return f"{', '.join(names)} or {ANY_OTHER}" if is_short else ANY_OTHER
