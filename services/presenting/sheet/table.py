"""The rule sheet as a table, with each line's share of the rows and its bad rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from rulegrove.models.arrays import Mask
from rulegrove.models.dataset import Dataset
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.metrics import Rows
from rulegrove.models.project import Project
from rulegrove.models.rules import CategorySet, Combination, Rule, RuleSet
from rulegrove.services.data.metrics import share
from rulegrove.services.policy.adjusting.curves import group_of
from rulegrove.services.policy.adjusting.samples import Sample, project_samples
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.fields import (
    Field,
    Fields,
    Tone,
    interval,
    scaled_bars,
    small_percent,
)
from rulegrove.services.presenting.sheet.effects import describe_use, risk_of, total_field
from rulegrove.services.presenting.sheet.lines import (
    ANY_OTHER,
    Block,
    Conditions,
    Line,
    column_blocks,
    rule_blocks,
)
from rulegrove.services.presenting.sheet.notes import footnotes
from rulegrove.services.runtime.phrases import counted, percent

MIN_ROWS_FOR_BAR = 20  # The bad rate of fewer is mostly chance, and would dwarf the other bars.
HEAD_TIP = "The strongest column comes first: that whose points differ most among the rows."
BAND_TIP = "Each row is in exactly one band of a column."
RULES_TIP = "The rules that add up to this line."


@dataclass(frozen=True, eq=False)
class RuleSheet:
    use: str  # How to score a row with it.
    lines: tuple[Line, ...]
    fields: Fields  # A row for each of `lines`.
    footnotes: tuple[str, ...]
    units: ScoreUnits

    def within(self, terms: Sequence[str]) -> list[str]:
        """A policy's terms, with the score told by bands instead of by rules."""
        return [self.use if term == self.units.describe_score() else term for term in terms]


def project_sheet(project: Project, units: ScoreUnits, dataset: Dataset) -> RuleSheet:
    """On the training and the test rows, if the project holds them."""
    found = project_samples(project.table, dataset) if len(project.table) else {}
    samples = [sample for part, sample in found.items() if part is not Rows.ALL]
    return rule_sheet(units, project.dictionary, dataset, samples)


def rule_sheet(
    units: ScoreUnits, dictionary: Dictionary, dataset: Dataset, samples: Sequence[Sample]
) -> RuleSheet:
    """The first sample gives the order, the shares and the bars; any other, its bad rates."""
    rule_set, first = units.rule_set, next(iter(samples), None)

    def has_rows(conditions: Conditions) -> bool:
        return any(_meeting(conditions, sample).any() for sample in samples)

    def strongest_first(blocks: list[Block]) -> list[Block]:
        if rule_set.combination is Combination.FIRST_MATCH:
            return blocks
        return sorted(blocks, key=lambda block: -_strength(block, units, first))

    columns = strongest_first(column_blocks(rule_set, dataset, dictionary, has_rows))
    joint = strongest_first(rule_blocks(rule_set, dataset, dictionary))
    lines = tuple(line for block in columns + joint for line in _in_order(block, units))
    titles = ("Column", "Band") if columns else ("Rule", "")
    fields = [
        Field(titles[0], [line.head for line in lines], tip=HEAD_TIP, wraps=True, groups=True),
        Field(titles[1], [line.text for line in lines], tip=BAND_TIP * bool(columns), wraps=True),
        total_field([line.rules for line in lines], units),
    ]
    for sample in samples:
        shares, rates = _record_fields(lines, sample)
        fields += [shares, rates] if sample is first else [replace(rates, bars=None)]
    names = [_rule_names(line.rules, rule_set) for line in lines]
    fields.append(Field("Rules", names, tip=RULES_TIP, id="rules"))
    notes = tuple(footnotes(columns + joint, units, dataset, dictionary))
    return RuleSheet(describe_use(units, bool(columns), bool(joint)), lines, fields, notes, units)


def _meeting(conditions: Conditions, sample: Sample) -> Mask:
    return sample.matched(Rule("", conditions, predicts_bad=True))


def _strength(block: Block, units: ScoreUnits, sample: Sample | None) -> float:
    """The standard deviation of what the block adds; without rows, its range."""
    risks = [risk_of(line.rules, units) for line in block.lines]
    if sample is None:
        return float(np.ptp(risks if block.lines[0].is_band else [0, *risks]))
    added = np.zeros(len(sample))
    for line, risk in zip(block.lines, risks, strict=True):
        added += risk * _meeting(line.conditions, sample)
    mean = np.average(added, weights=sample.weights)
    return math.sqrt(np.average((added - mean) ** 2, weights=sample.weights))


def _in_order(block: Block, units: ScoreUnits) -> Sequence[Line]:
    """Ranges keep their order. Named categories go from safe to risky."""

    def place(line: Line) -> tuple[bool, bool, float]:
        test, risk = line.conditions[0], risk_of(line.rules, units)
        if not line.is_band:
            return False, False, -abs(risk)
        if isinstance(test, CategorySet):
            return test.includes_missing, line.text == ANY_OTHER, risk
        return False, False, 0

    return sorted(block.lines, key=place)


def _record_fields(lines: Sequence[Line], sample: Sample) -> tuple[Field, Field]:
    masks = [_meeting(line.conditions, sample) for line in lines]
    groups = [group_of("", rows, sample, len(sample)) for rows in masks]
    shares, rates = [share(rows, sample.weights) for rows in masks], [g.bad_rate for g in groups]
    firm = [g.bad_rate if g.known >= MIN_ROWS_FOR_BAR else math.nan for g in groups]
    overall = percent(share(sample.bad, sample.weights, sample.known))
    counts = [counted(group.rows, "row") for group in groups]
    spans = [
        f"{g.bad:,} bad of {g.known:,}. 95% interval: {interval(g.bad_rate_interval) or 'none'}"
        for g in groups
    ]
    share_tip = f"Of the {sample.part.phrase}, those that are in this line."
    rate_tip = (
        f"Of the rows in this line, those that are bad; of all, {overall} are. Fewer than "
        f"{MIN_ROWS_FOR_BAR} rows get no bar."
    )
    share_bars = [(length, Tone.NEUTRAL) for length in shares]
    rate_bars = scaled_bars(firm, [Tone.HIGHLIGHT] * len(lines))
    share_field = Field("Share", shares, small_percent, share_tip, id="share", bars=share_bars)
    rate_field = Field("Bad rate", rates, percent, rate_tip, id="bad_rate", bars=rate_bars)
    return (
        replace(share_field, part=sample.part, cell_tips=counts),
        replace(rate_field, part=sample.part, cell_tips=spans),
    )


def _rule_names(rules: Sequence[Rule], rule_set: RuleSet) -> str:
    """Three or more that follow each other in the rule table are written as a range."""
    places = enumerate(map(rule_set.rules.index, rules))
    runs = (
        [rule_set.rules[place].id for _, place in run]
        for _, run in groupby(places, key=lambda pair: pair[1] - pair[0])
    )
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)
