"""The rule sheet as a table, with each line's share of the rows and their outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask
from rulegrove.models.bins import NumberBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.metrics import Rows
from rulegrove.models.project import Project
from rulegrove.models.rules import CategorySet, Combination, Rule, RuleSet
from rulegrove.services.policy.adjusting.samples import Sample, project_samples
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.fields import (
    Field,
    Fields,
)
from rulegrove.services.presenting.policy import policy_summary
from rulegrove.services.presenting.sheet.effects import (
    describe_use,
    net_effect,
    total_field,
    totals_of,
)
from rulegrove.services.presenting.sheet.lines import (
    ANY_OTHER,
    TAKES_MISSING,
    Block,
    Conditions,
    Line,
    column_blocks,
    rule_blocks,
)
from rulegrove.services.presenting.sheet.notes import footnotes, marked_band
from rulegrove.services.presenting.sheet.records import outcome_field, share_field
from rulegrove.services.teachers.choosing import DECISION_COLUMN

HEAD_TIP = "The strongest column comes first: that which sets the rows furthest apart."
BAND_TIP = "Each row is in exactly one band of a column."
DECLINED_TIP = "There is no outcome. Of the rows in this line, those that the model declines."
RULES_TIP = "The rules that add up to this line."


@dataclass(frozen=True, eq=False)
class RuleSheet:
    use: str  # How to score a row with it.
    lines: tuple[Line, ...]
    fields: Fields  # A row for each of `lines`.
    footnotes: tuple[str, ...]
    units: ScoreUnits

    def among_terms(self, project: Project) -> list[str]:
        """The policy's terms, if there are any, with the score told by bands and not by rules."""
        if project.only_predicts:
            return [self.use]
        by_rules = self.units.describe_score()
        return [self.use if term == by_rules else term for term in policy_summary(project)]


def project_sheet(project: Project, units: ScoreUnits, dataset: Dataset) -> RuleSheet:
    """On the training and the test rows, if the project holds them."""
    found = project_samples(project.table, dataset) if len(project.table) else {}
    samples = [sample for part, sample in found.items() if part is not Rows.ALL]
    return rule_sheet(units, project.dictionary, dataset, samples)


def rule_sheet(
    units: ScoreUnits, dictionary: Dictionary, dataset: Dataset, samples: Sequence[Sample]
) -> RuleSheet:
    """The first sample gives the order, the shares and the bars; any other, its outcomes."""
    rule_set, first = units.rule_set, next(iter(samples), None)

    def has_rows(conditions: Conditions) -> bool:
        return any(_meeting(conditions, sample).any() for sample in samples)

    def holds_counts(column: str) -> bool:
        return first is not None and _are_counts(first.frame[column], dataset)

    def strongest_first(blocks: list[Block]) -> list[Block]:
        if rule_set.combination is Combination.FIRST_MATCH:
            return blocks
        return sorted(blocks, key=lambda block: -_strength(block, rule_set, first))

    columns = strongest_first(column_blocks(rule_set, dataset, dictionary, has_rows, holds_counts))
    joint = strongest_first(rule_blocks(rule_set, dataset, dictionary))
    lines = tuple(line for block in columns + joint for line in _in_order(block, rule_set))
    marked = [marked_band(block, units) for block in columns]
    texts = [line.text + f" {TAKES_MISSING}" * (line in marked) for line in lines]
    titles = ("Column", "Band") if columns else ("Rule", "")
    fields = [
        Field(titles[0], [line.head for line in lines], tip=HEAD_TIP, wraps=True, groups=True),
        Field(titles[1], texts, tip=BAND_TIP * bool(columns), wraps=True),
        total_field([line.rules for line in lines], units),
    ]
    for sample in samples:
        masks = [_meeting(line.conditions, sample) for line in lines]
        outcomes = outcome_field(masks, sample, rule_set)
        if dataset.settings.target == DECISION_COLUMN:
            outcomes = replace(outcomes, title="Declined", tip=DECLINED_TIP, cell_tips=None)
        if sample is first:
            fields += [share_field(masks, sample), outcomes]
        elif not rule_set.classes:  # Their names leave no room for a second part.
            fields.append(replace(outcomes, bars=None))
    names = [_rule_names(line.rules, rule_set) for line in lines]
    fields.append(Field("Rules", names, tip=RULES_TIP, id="rules"))
    notes = tuple(footnotes(columns + joint, units, dataset, dictionary))
    return RuleSheet(describe_use(units, bool(columns), bool(joint)), lines, fields, notes, units)


def _are_counts(values: pd.Series, dataset: Dataset) -> bool:
    """Whole and not negative, apart from special codes."""
    own = [b for b in dataset.bins if isinstance(b, NumberBins) and b.column == values.name]
    numbers = values.to_numpy()
    numbers = numbers[np.isfinite(numbers) & ~np.isin(numbers, own[0].special_codes if own else ())]
    return bool(((numbers >= 0) & (numbers == np.floor(numbers))).all())


def _meeting(conditions: Conditions, sample: Sample) -> Mask:
    return sample.matched(Rule("", conditions, predicts_bad=True))


def _strength(block: Block, rule_set: RuleSet, sample: Sample | None) -> float:
    """The variance of what the block adds; without rows, its range."""
    totals = np.array([totals_of(line.rules, rule_set) for line in block.lines])
    if sample is None:
        return float(np.ptp(totals if block.lines[0].is_band else np.append(totals, 0)))
    added = totals.T @ np.array([_meeting(line.conditions, sample) for line in block.lines], float)
    mean = np.average(added, axis=1, weights=sample.weights, keepdims=True)
    return float(np.average((added - mean) ** 2, axis=1, weights=sample.weights).sum())


def _in_order(block: Block, rule_set: RuleSet) -> Sequence[Line]:
    """Ranges keep their order. Named categories go by their totals."""

    def place(line: Line) -> tuple[bool, bool, float]:
        test, effect = line.conditions[0], net_effect(line.rules, rule_set)
        if not line.is_band:
            return False, False, -abs(effect)
        if isinstance(test, CategorySet):
            return test.includes_missing, line.text == ANY_OTHER, effect
        return False, False, 0

    return sorted(block.lines, key=place)


def _rule_names(rules: Sequence[Rule], rule_set: RuleSet) -> str:
    """Three or more that follow each other in the rule table are written as a range."""
    places = enumerate(map(rule_set.rules.index, rules))
    runs = (
        [rule_set.rules[place].id for _, place in run]
        for _, run in groupby(places, key=lambda pair: pair[1] - pair[0])
    )
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)
