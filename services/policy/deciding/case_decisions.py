"""The policy's decision on one applicant, or on every row of the table, with what led to it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.dataset import Part
from rulegrove.services.policy.deciding.blank_warnings import blank_remarks
from rulegrove.services.policy.deciding.decisions import (
    APPROVE,
    DECLINE,
    REFER,
    are_knocked_out,
    decide,
)
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.knock_outs import (
    describe_knock_out,
    fires,
    forced_decisions,
)
from rulegrove.services.policy.deciding.reasons import rank_reasons
from rulegrove.services.rules.cases import DISAGREE, TEST, WRONG, predicted_classes
from rulegrove.services.rules.scoring import score_rows

APPROVED, REFERRED, DECLINED, KNOCKED_OUT = "Approved", "Referred", "Declined", "Knocked out"
BY_KNOCK_OUT = {
    DECLINE: "Knock-out {id} declines: {condition}.",
    REFER: "Knock-out {id} refers: {condition}.",
}
BY_SCORE = {
    APPROVE: "The score of {score} is {safer} the cut-off of {refer} ({direction}).",
    REFER: "The score of {score} lies between the cut-offs of {refer} and {decline} ({direction}).",
    DECLINE: "The score of {score} is {riskier} the cut-off of {decline} ({direction}).",
}
PLAIN_SIDES = {"safer": "at or below", "riskier": "above", "direction": "higher is riskier"}
SCALED_SIDES = {"safer": "at or above", "riskier": "below", "direction": "higher is safer"}


@dataclass(frozen=True, slots=True)
class GivenReason:
    code: str
    sentence: str
    points_lost: float | None  # In the policy's units. None for a knock-out, and in a vote.


@dataclass(frozen=True, slots=True)
class CaseDecision:
    decision: str
    grounds: tuple[str, ...]  # Sentences: each knock-out that fires, the score, any caution.
    reasons: tuple[GivenReason, ...]


@dataclass(frozen=True, eq=False)
class DecidedRows:
    decisions: pd.Categorical
    scores: Numbers  # In the policy's units.
    filters: dict[str, Mask]


def decide_case(policy: Deployed, case: pd.DataFrame) -> CaseDecision:
    """`case` is one row with the table's columns."""
    units, cutoffs = policy.units, policy.cutoffs
    score = score_rows(policy.rule_set, case).score
    decision = str(decide(score, cutoffs, forced_decisions(policy.knock_outs, case))[0])
    grounds = [
        BY_KNOCK_OUT[k.decision].format(id=k.id, condition=describe_knock_out(k, policy.dictionary))
        for k in policy.knock_outs
        if fires(k, case)[0]
    ]
    by_score = BY_SCORE[decide(score, cutoffs)[0]].format(
        score=units.text(score[0]),
        refer=units.shown(units.cutoff_value(cutoffs.refer_above)),
        decline=units.shown(units.cutoff_value(cutoffs.decline_above)),
        **(SCALED_SIDES if units.scale else PLAIN_SIDES),
    )
    reasons = () if decision == APPROVE else _reasons(policy, case)
    blanks = blank_remarks(policy, case, np.array([decision == APPROVE]))
    cautions = [f"Note that {texts[1]}." for texts, picks in blanks if picks[0]]
    return CaseDecision(decision, (*grounds, by_score, *cautions), reasons)


def decide_rows(policy: Deployed) -> DecidedRows:
    """A referral is neither right nor wrong, and takes no side against the model."""
    frame, dataset, model = policy.project.table.frame, policy.context.dataset, policy.context.model
    scores, forced = (
        score_rows(policy.rule_set, frame).score,
        forced_decisions(policy.knock_outs, frame),
    )
    decisions = decide(scores, policy.cutoffs, forced)
    approved, referred, declined = (np.asarray(decisions == d) for d in (APPROVE, REFER, DECLINE))
    filters = {APPROVED: approved, REFERRED: referred, DECLINED: declined}
    if policy.knock_outs:
        filters[KNOCKED_OUT] = are_knocked_out(scores, policy.cutoffs, forced)
    filters[WRONG] = approved & (dataset.outcome == 1) | declined & (dataset.outcome == 0)
    if model is not None:
        filters[DISAGREE] = np.where(predicted_classes(model, model.outputs), approved, declined)
    if dataset.test_rows.size:
        filters[TEST] = dataset.parts == Part.TEST
    return DecidedRows(decisions, policy.units.value(scores), filters)


def _reasons(policy: Deployed, case: pd.DataFrame) -> tuple[GivenReason, ...]:
    plan, units = policy.reasons, policy.units
    ranked = rank_reasons(plan, policy.sentences, case, np.ones(1, dtype=bool))
    of_knock_outs = {trigger.weight for reason in plan.reasons for trigger in reason.triggers}
    found = []
    for codes, sentences, (weight,) in zip(
        ranked.codes, ranked.sentences, ranked.weights, strict=True
    ):
        is_points = units.is_points and weight > 0 and weight not in of_knock_outs
        lost = abs(units.points(weight / 100)) if is_points else None
        found.append(GivenReason(codes[0], sentences[0], lost))
    return tuple(reason for reason in found if reason.code)
