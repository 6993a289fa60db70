"""Whom a policy approves, refers and declines: by step, by score and by group, and why."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.reasons import Reference
from rulegrove.models.policy.scale import Economics
from rulegrove.models.search.comparison import SwapGroup
from rulegrove.services.policy.adjusting.curves import ApprovalCurve, Band, Group
from rulegrove.services.policy.adjusting.reasons_given import ReasonsGiven
from rulegrove.services.policy.adjusting.swaps import MIN_COMPARED_ROWS, GroupApproval
from rulegrove.services.policy.adjusting.waterfall import WaterfallStep
from rulegrove.services.policy.deciding.decisions import APPROVE, DECISIONS, DECLINE, REFER
from rulegrove.services.policy.deciding.knock_outs import describe_knock_out
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.fields import Field, Fields, interval, remarks, without
from rulegrove.services.presenting.policy import describe_profit
from rulegrove.services.presenting.rules import describe_reasons
from rulegrove.services.runtime.phrases import figure, percent, whole

PROFIT_SHARES = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
STEP_NAMES = {DECLINE: "Decline cut-off", REFER: "Refer cut-off", APPROVE: "All others"}
WATERFALL_NOTE = "A step stops the rows that it matches and that no step above has stopped."
GROUPS_NOTE = (
    "Other columns can stand in for a protected one. A ratio below four fifths is a reason to "
    f"look closer, and no proof of unfair treatment. Groups need {MIN_COMPARED_ROWS} rows."
)
NO_WORDING = "⚠ Lacks a wording"
UNUSED_WORDING = "⚠ Your wording is not used"
TOLD_TIP = (
    "A sentence made from a raw column name is only a draft: give the column a business name. Your "
    "wording is not used where it may be untrue, such as for both high and low values."
)
KNOWN_TIP = "Applicants who were refused usually have none. They are under All rows."
LOSS_TIP = "The share of the amount lent that went to bad loans, with nothing taken as recovered."


def decision_field(title: str, decisions: Sequence[str] | pd.Categorical, tip: str = "") -> Field:
    """It sorts from approve to decline, and exports the plain words."""
    found = pd.Categorical(decisions, categories=DECISIONS)
    return Field(title, found, str.capitalize, tip, id="decision", tones=found)


def group_fields(groups: Sequence[Group | SwapGroup], part: str = "") -> Fields:
    """How large and how bad some sets of rows are. Fields that would say nothing are left out."""
    full = [group for group in groups if isinstance(group, Group)]
    spans = [interval(group.bad_rate_interval) for group in groups]
    tips = [span and f"95% interval: {span}" for span in spans]
    rates, among = [group.bad_rate for group in groups], "Among the rows with an outcome."
    known = Field("With\noutcome", [group.known for group in groups], whole, KNOWN_TIP, id="known")
    loss = Field("Loss", [group.loss_rate for group in full], percent, LOSS_TIP, id="loss")
    fields = [
        Field("Rows", [group.rows for group in groups], whole, id="rows"),
        Field("Share", [group.share for group in groups], percent, id="share"),
        *[known] * any(group.known < group.rows for group in groups),
        *[Field("Bad", [group.bad for group in full], whole, id="bad")] * bool(full),
        Field("Bad rate", rates, percent, among, id="bad_rate", cell_tips=tips),
        Field("95% interval", spans, id="interval"),
        *[loss] * any(group.amount > 0 for group in full),
    ]
    return [replace(field, part=part) for field in fields]


def swap_fields(groups: Sequence[Group | SwapGroup]) -> Fields:
    return [Field("Group", [g.name for g in groups]), *without(group_fields(groups), "bad")]


def band_fields(bands: Sequence[Band], units: ScoreUnits) -> Fields:
    tip = "The mean probability of bad that these scores give."
    return [
        Field(units.title, [describe_band(band, units) for band in bands]),
        decision_field("Decision", [band.group.name for band in bands]),
        *group_fields([band.group for band in bands]),
        *[Field("Predicted", [band.predicted for band in bands], percent, tip)] * units.is_points,
    ]


def describe_band(band: Band, units: ScoreUnits) -> str:
    if band.is_knocked_out:
        return "Knocked out"
    low, high = map(units.shown, sorted(units.value([band.low, band.high])))
    return low if low == high else f"{low} to {high}"


def knock_out_fields(knock_outs: Sequence[KnockOut], dictionary: Dictionary) -> Fields:
    conditions = [describe_knock_out(knock_out, dictionary) for knock_out in knock_outs]
    reasons = describe_reasons([knock_out.reason for knock_out in knock_outs])
    return [
        Field("Knock-out", [knock_out.id for knock_out in knock_outs], id="knock_out"),
        Field("IF", conditions, id="conditions", wraps=True, below=reasons),
        decision_field("THEN", [knock_out.decision for knock_out in knock_outs]),
    ]


def waterfall_fields(steps: Sequence[WaterfallStep]) -> Fields:
    rows, *others = group_fields([step.stopped for step in steps])
    return [
        Field("Step", list(map(step_name, steps))),
        decision_field("Decision", [step.decision for step in steps]),
        Field("Matches", [step.matched.rows for step in steps], whole, id="matched"),
        replace(rows, title="Stops", tip=WATERFALL_NOTE),
        *others,
    ]


def step_name(step: WaterfallStep) -> str:
    if knock_out := step.knock_out:
        return f"Knock-out {knock_out.id}" + " (off)" * (not knock_out.enabled)
    return STEP_NAMES[step.decision]


def profit_fields(
    curve: ApprovalCurve, cutoffs: Cutoffs, economics: Economics, units: ScoreUnits
) -> Fields:
    """At round approval rates, at the present cut-off and at the best one."""
    profits, has_amounts = curve.profit(economics), not math.isnan(curve.loss_rate[-1])
    now, best = curve.place_of(cutoffs.refer_above), int(profits.argmax())
    near = {curve.place_of(curve.cutoff_near(share)) for share in PROFIT_SHARES}
    places = sorted({*near, now, best} - {-1})
    return [
        Field("Cut-off", units.value(curve.scores[places]), units.shown),
        Field("Approved", curve.approval_rate[places], percent),
        Field("Bad rate", curve.bad_rate[places], percent),
        Field("Expected profit", profits[places], lambda x: describe_profit(x, has_amounts)),
        Field("", [", ".join(["now"] * (at == now) + ["highest"] * (at == best)) for at in places]),
    ]


def approval_fields(groups: Sequence[GroupApproval]) -> Fields:
    """By the groups of a protected column."""
    ratios = [math.nan if group.is_tiny else group.ratio for group in groups]
    notes = ["too few rows" if g.is_tiny else "below four fifths" * g.is_below for g in groups]
    tip = f"Its approval rate over the highest of any group with {MIN_COMPARED_ROWS} rows or more."
    return [
        Field("Group", [group.name for group in groups], wraps=True),
        Field("Rows", [group.rows for group in groups], whole),
        Field("Approved", [group.approved.rows for group in groups], whole),
        Field("Approval\nrate", [group.approved.share for group in groups], percent),
        Field("Bad rate of\napproved", [group.approved.bad_rate for group in groups], percent),
        Field("Ratio to\nhighest", ratios, figure, tip),
        Field("Note", notes),
    ]


def describe_reason_method(reference: Reference) -> str:
    return (
        "An applicant who is not approved gets up to four reasons: first any knock-outs, then the "
        f"columns in which they lose most against the average of {reference.phrase}. A rule's "
        "points are shared among its columns by Shapley values, and trivial losses are left out. "
        "Whoever has no other reason is told the columns furthest from their best values."
    )


def reason_fields(
    columns: Sequence[str], given: Mapping[str, ReasonsGiven], dictionary: Dictionary
) -> Fields:
    found = [given.get(name, ReasonsGiven()) for name in columns]
    told = ["\n".join(one.sentences) for one in found]
    warnings = remarks(
        [NO_WORDING * one.lacks_wording or UNUSED_WORDING * one.is_wording_unused for one in found]
    )
    tip = "The referred and declined rows whose first reason has this column's code."
    return [
        Field("Column", list(map(dictionary.name, columns)), wraps=True),
        Field("Reason code", [dictionary.code(c) * (c in given) for c in columns], id="code"),
        Field("Applicants are told", told, tip=TOLD_TIP, id="told", wraps=True, below=warnings),
        Field("Main\nreason for", [one.main_reason_for for one in found], whole, tip, id="count"),
    ]
