"""The policy as an Excel workbook, for people to read and sign off."""

import math
from collections.abc import Sequence
from io import BytesIO
from typing import assert_never

import xlsxwriter

from rulegrove.models.metrics import RuleRecord
from rulegrove.models.rules import Combination, Condition, Interval
from rulegrove.models.table import number_label
from rulegrove.services.data.reading.cells import MISSING_WORDS
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.wording import (
    UNSEEN_VALUES,
    describe_cutoffs,
    describe_score,
)
from rulegrove.services.policy.exporting.combination import exportable
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.rules.wording import describe_condition, describe_rule
from rulegrove.services.runtime.phrases import listing, quoted
from rulegrove.services.runtime.version import VERSION

Heading = tuple[str, int, str]  # Title, width and number format.
Row = Sequence[str | float | None]
PLAIN, SHARE = "General", "0.0%"


def policy_workbook(policy: Deployed) -> bytes:
    content = BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        _add_sheet(book, "Rules", *_rules(policy))
        _add_sheet(book, "Conditions", *_conditions(policy))
        _add_sheet(book, "Policy", [("Item", 24, PLAIN), ("Value", 100, PLAIN)], _terms(policy))
    return content.getvalue()


def _rules(policy: Deployed) -> tuple[list[Heading], list[Row]]:
    headings = [("Rule", 8, PLAIN), ("On", 6, PLAIN), ("If", 70, PLAIN), ("Predicts", 11, PLAIN)]
    headings += [(_method(policy)[1], 9, PLAIN), ("Reason given", 50, PLAIN)]
    records = _records(policy)
    for part in records:
        headings += [(f"Rows ({part})", 11, "#,##0"), (f"Coverage ({part})", 11, SHARE)]
        headings += [(f"Precision ({part})", 11, SHARE), (f"Lift ({part})", 11, "0.00")]
    rows: list[Row] = []
    for position, rule in enumerate(policy.rule_set.rules):
        reason = rule.reason or None
        predicts = "bad" if rule.predicts_bad else "good"
        own = [part[position] for part in records.values()]
        metrics = [f for r in own for f in (r.matched, r.coverage, r.precision, r.lift)]
        words = [rule.id, _yes(rule.enabled), describe_rule(rule), predicts]
        rows.append([*words, rule.weight, reason, *metrics])
    return headings, rows


def _method(policy: Deployed) -> tuple[str, str]:
    """Its name, and that of a rule's weight."""
    match exportable(policy.rule_set):
        case Combination.POINTS:
            return "Points", "Points"
        case Combination.VOTE:
            return "Vote", "Votes"
        case unknown:
            assert_never(unknown)


def _records(policy: Deployed) -> dict[str, tuple[RuleRecord, ...]]:
    assessment = assess_in(policy.project, policy.context)
    if assessment is None:
        return {}
    parts = {"training": assessment.training, "test": assessment.test}
    return {name: metrics.records for name, metrics in parts.items() if metrics}


def _conditions(policy: Deployed) -> tuple[list[Heading], list[Row]]:
    widths = {"Rule": 8, "Column": 26, "In words": 55, "Above": 11, "At most": 11}
    widths |= {"Passes": 30, "Fails": 30, "Missing passes": 11, "Unseen label passes": 14}
    rows: list[Row] = [
        [rule.id, condition.column, describe_condition(condition), *_parts(condition)]
        for rule in policy.rule_set.rules
        for condition in rule.conditions
    ]
    return [(title, width, PLAIN) for title, width in widths.items()], rows


def _parts(condition: Condition) -> Row:
    missing = _yes(condition.includes_missing)
    if isinstance(condition, Interval):
        codes = ["\n".join(map(number_label, each)) for each in (condition.also, condition.never)]
        return [condition.low, condition.high, *codes, missing, None]
    labels = "\n".join(condition.labels)
    lists = [None, labels] if condition.negated else [labels, None]
    return [None, None, *lists, missing, _yes(condition.negated)]


def _terms(policy: Deployed) -> list[Row]:
    missing_values = listing([quoted(word) for word in sorted(MISSING_WORDS) if word], "or")
    return [
        ["Data", policy.project.table.name],
        ["Method", _method(policy)[0]],
        ["Score", describe_score(policy.rule_set)],
        *[("Starting points", policy.rule_set.base)] * policy.is_points,
        ["Refer above", policy.cutoffs.refer_above],
        ["Decline above", policy.cutoffs.decline_above],
        ["Decision", describe_cutoffs(policy.cutoffs)],
        ["Labels", "Labels compare without regard to letter case or outer spaces."],
        ["Missing", f"A cell is missing if it is blank or reads {missing_values}."],
        ["Never seen in training", UNSEEN_VALUES],
        ["Written by", f"RuleGrove {VERSION}"],
    ]


def _add_sheet(
    book: xlsxwriter.Workbook, name: str, headings: Sequence[Heading], rows: Sequence[Row]
) -> None:
    sheet, wrapped = book.add_worksheet(name), {"text_wrap": True, "valign": "top"}
    bold = book.add_format({**wrapped, "bold": True, "bg_color": "#E3ECE6", "bottom": 1})
    for column, (title, width, number_format) in enumerate(headings):
        style = book.add_format({**wrapped, "num_format": number_format})
        sheet.set_column(column, column, width)
        sheet.write_string(0, column, title, bold)
        for line, row in enumerate(rows, start=1):
            # write_string, because plain write would turn text that starts with = into a formula.
            if isinstance(cell := row[column], str):
                sheet.write_string(line, column, cell, style)
            elif cell is not None and math.isfinite(cell):
                sheet.write_number(line, column, cell, style)
    sheet.freeze_panes(1, 1)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)


def _yes(holds: bool) -> str:
    return "yes" if holds else "no"
