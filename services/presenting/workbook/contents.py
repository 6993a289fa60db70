"""The policy as an Excel workbook, for people to read and sign off."""

from collections.abc import Iterator
from io import BytesIO
from typing import assert_never

import xlsxwriter

from rulegrove.models.metrics import Rows, RuleRecord
from rulegrove.models.rules import Combination, Condition, Interval, Rule
from rulegrove.models.table import number_label
from rulegrove.services.data.derived import formulas_needed, sources_of
from rulegrove.services.data.reading.values.cells import MISSING_WORDS
from rulegrove.services.policy.adjusting.curves import Group, group_of
from rulegrove.services.policy.adjusting.reasons_given import reasons_given
from rulegrove.services.policy.adjusting.samples import Sample, project_samples
from rulegrove.services.policy.deciding.decisions import DECISIONS
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.knock_outs import describe_knock_out
from rulegrove.services.policy.deciding.wording import UNSEEN_VALUES
from rulegrove.services.policy.exporting.calculation.combination import exportable
from rulegrove.services.policy.exporting.stamp import stamp_of
from rulegrove.services.presenting.workbook.sheets import (
    COUNT,
    SHARE,
    Heading,
    Row,
    Sheet,
    add_sheet,
    add_sign_off,
)
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.rules.wording import describe_condition, describe_rule
from rulegrove.services.runtime.phrases import listing, quoted

KNOCK_OUTS = "They decline or refer whatever the score. The severest decision stands."
REASONS = (
    "Up to four, knock-outs first. Then come the columns in which the applicant loses most "
    "against the average approved applicant."
)


def policy_workbook(policy: Deployed) -> bytes:
    content, stamp, samples = BytesIO(), stamp_of(policy), _samples(policy)
    sheets = [_rules(policy), _conditions(policy), _terms(policy)]
    sheets += [_knock_outs(policy, samples), _decisions(policy, samples), _columns(policy)]
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        for sheet in sheets:
            if sheet.rows:
                add_sheet(book, sheet, stamp)
        add_sign_off(book, stamp)
    return content.getvalue()


def _samples(policy: Deployed) -> dict[str, Sample]:
    """The training and the test rows; none in a project saved without customer data."""
    table = policy.project.table
    found = project_samples(table, policy.context.dataset) if len(table) else {}
    return {part: sample for part, sample in found.items() if part is not Rows.ALL}


def _method(policy: Deployed) -> tuple[str, str]:
    """Its name, and that of a rule's weight."""
    match exportable(policy.rule_set):
        case Combination.POINTS:
            return "Points", "Points"
        case Combination.VOTE:
            return "Vote", "Votes"
        case unknown:
            assert_never(unknown)


def _rules(policy: Deployed) -> Sheet:
    headings = [Heading("Rule", 8), Heading("On", 6), Heading("If", 60), Heading("Predicts", 9)]
    headings += [Heading(_method(policy)[1], 9), Heading("Own wording", 24)]
    records = _records(policy)
    for part in records:
        headings += [Heading(f"Rows ({part})", 10, COUNT), Heading(f"Coverage ({part})", 10, SHARE)]
        headings += [
            Heading(f"Precision ({part})", 10, SHARE),
            Heading(f"Lift ({part})", 10, "0.00"),
        ]
    headings += [Heading(f"Bad rate ({part})", 10, SHARE) for part in records]
    rows: list[Row] = []
    for position, rule in enumerate(policy.rule_set.rules):
        own = [part[position] for part in records.values()]
        words = [rule.id, _yes(rule.enabled), describe_rule(rule, policy.dictionary)]
        words.append("bad" if rule.predicts_bad else "good")
        metrics = [m for r in own for m in (r.matched, r.coverage, r.precision, r.lift)]
        metrics += [_bad_rate(rule, record) for record in own]
        rows.append([*words, policy.units.points(rule.weight), rule.reason, *metrics])
    return Sheet("Rules", headings, rows)


def _records(policy: Deployed) -> dict[str, tuple[RuleRecord, ...]]:
    assessment = assess_in(policy.project, policy.context)
    if assessment is None:
        return {}
    parts = {"training": assessment.training, "test": assessment.test}
    return {name: metrics.records for name, metrics in parts.items() if metrics}


def _bad_rate(rule: Rule, record: RuleRecord) -> float:
    return record.precision if rule.predicts_bad else 1 - record.precision


def _conditions(policy: Deployed) -> Sheet:
    widths = {"Rule": 8, "Column": 26, "In words": 55, "Above": 11, "At most": 11}
    widths |= {"Passes": 30, "Fails": 30, "Missing passes": 11, "Unseen category passes": 16}
    rows: list[Row] = [
        [rule.id, test.column, describe_condition(test, policy.dictionary), *_parts(test)]
        for rule in policy.rule_set.rules
        for test in rule.conditions
    ]
    return Sheet("Conditions", [Heading(*heading) for heading in widths.items()], rows)


def _parts(condition: Condition) -> Row:
    missing = _yes(condition.includes_missing)
    if isinstance(condition, Interval):
        codes = ["\n".join(map(number_label, each)) for each in (condition.also, condition.never)]
        return [condition.low, condition.high, *codes, missing, None]
    labels = "\n".join(condition.labels)
    lists = [None, labels] if condition.negated else [labels, None]
    return [None, None, *lists, missing, _yes(condition.negated)]


def _terms(policy: Deployed) -> Sheet:
    blanks = listing([quoted(word) for word in sorted(MISSING_WORDS) if word], "or")
    rows: list[Row] = [
        ["Data", policy.project.table.name],
        ["Method", _method(policy)[0]],
        ["Score", policy.units.describe_score()],
        *_start_and_cutoffs(policy),
        ["Decision", policy.units.describe_cutoffs(policy.cutoffs)],
        *[["Knock-outs", KNOCK_OUTS]] * bool(policy.knock_outs),
        ["Reasons", REASONS],
        ["Categories", "Categories compare without regard to letter case or outer spaces."],
        ["Missing", f"A cell is missing if it is blank or reads {blanks}."],
        ["Never seen in training", UNSEEN_VALUES],
        *stamp_of(policy).facts.items(),
    ]
    return Sheet("Policy", [Heading("Item", 24), Heading("Value", 100)], rows)


def _start_and_cutoffs(policy: Deployed) -> Iterator[Row]:
    scale, cutoffs, base = policy.scale, policy.cutoffs, policy.rule_set.base
    if scale:
        yield ["Starting points", round(scale.offset - scale.factor * base, 6)]
        yield [
            "Rounding",
            f"The total is rounded to the nearest {10**-scale.decimals:g}, halves up.",
        ]
        yield ["Approve from", policy.units.cutoff_value(cutoffs.refer_above)]
        yield ["Decline below", policy.units.cutoff_value(cutoffs.decline_above)]
        return
    if policy.is_points:
        yield ["Starting points", base]
    yield ["Refer above", cutoffs.refer_above]
    yield ["Decline above", cutoffs.decline_above]


def _knock_outs(policy: Deployed, samples: dict[str, Sample]) -> Sheet:
    widths = {
        "Knock-out": 10,
        "If": 45,
        "Then": 9,
        "Formula": 40,
        "Own code": 10,
        "Own wording": 30,
    }
    rows: list[Row] = []
    for k in policy.knock_outs:
        words = [k.id, describe_knock_out(k, policy.dictionary), k.decision, k.formula]
        groups = [group_of("", s.fired(k), s, len(s)) for s in samples.values()]
        rows.append([*words, k.code, k.reason, *_rates(groups)])
    headings = [Heading(*heading) for heading in widths.items()]
    return Sheet("Knock-outs", [*headings, *_rate_headings(samples)], rows)


def _decisions(policy: Deployed, samples: dict[str, Sample]) -> Sheet:
    decided = [(sample, sample.decisions(policy)) for sample in samples.values()]
    rows: list[Row] = []
    for title, names in {**{name: [name] for name in DECISIONS}, "all": DECISIONS}.items():
        groups = [group_of(title, own.isin(names), sample, len(sample)) for sample, own in decided]
        if any(group.rows for group in groups):
            rows.append([title, *_rates(groups)])
    return Sheet("Decisions", [Heading("Decision", 12), *_rate_headings(samples)], rows)


def _rate_headings(samples: dict[str, Sample]) -> list[Heading]:
    kinds = {"Rows": COUNT, "Share": SHARE, "Bad rate": SHARE}
    return [Heading(f"{x} ({part})", 11, kind) for part in samples for x, kind in kinds.items()]


def _rates(groups: list[Group]) -> list[float]:
    return [value for group in groups for value in (group.rows, group.share, group.bad_rate)]


def _columns(policy: Deployed) -> Sheet:
    table, dictionary = policy.project.table, policy.dictionary
    formulas, given = formulas_needed(table, policy.columns), reasons_given(policy, None)
    rows: list[Row] = []
    for name in dict.fromkeys([*policy.columns, *sources_of(table, policy.columns)]):
        formula = formulas[name].text if name in formulas else None
        told = (
            [dictionary.code(name), "\n".join(given[name].sentences)] if name in given else ["", ""]
        )
        rows.append([name, dictionary.name(name), dictionary.entry(name).unit, formula, *told])
    widths = {"Column": 28, "Business name": 30, "Unit": 9, "Derived as": 36, "Reason code": 28}
    widths |= {"Applicants are told": 60}
    return Sheet("Columns", [Heading(*heading) for heading in widths.items()], rows)


def _yes(holds: bool) -> str:
    return "yes" if holds else "no"
