"""The policy's decision on one applicant, or on every row of the table, with what led to it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.dataset import Part
from rulegrove.models.project import Project
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.policy.deciding.blank_warnings import blank_remarks
from rulegrove.services.policy.deciding.decisions import (
    APPROVE,
    DECISIONS,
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
from rulegrove.services.policy.deciding.model_reasons import (
    ModelReasons,
    are_opposed,
    gives_reasons,
    model_decisions,
)
from rulegrove.services.policy.deciding.outputs import output_values
from rulegrove.services.policy.deciding.reasons import RankedReasons, rank_reasons
from rulegrove.services.policy.deciding.shapley import PER_POINT
from rulegrove.services.rules.cases import DISAGREE, TEST, WRONG
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.rules.wording import describe_value
from rulegrove.services.runtime.phrases import percent
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.predicting import predict_outputs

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
DISSENT = "The model would {decision}: it gives a probability of bad of {risk}."
PLAIN_SIDES = {"safer": "at or below", "riskier": "above", "direction": "higher is riskier"}
SCALED_SIDES = {"safer": "at or above", "riskier": "below", "direction": "higher is safer"}


@dataclass(frozen=True, slots=True)
class GivenReason:
    code: str
    sentence: str
    points_lost: float | None  # In the policy's units. None unless it is about Points rules.


@dataclass(frozen=True, slots=True)
class CaseDecision:
    decision: str
    grounds: tuple[str, ...]  # Sentences: each knock-out that fires, the score, any caution.
    reasons: tuple[GivenReason, ...]
    basis: str = ""  # What the reasons are measured against.
    dissent: str = ""  # That the model which the rules imitate decides otherwise.
    model_reasons: tuple[GivenReason, ...] = ()


@dataclass(frozen=True, eq=False)
class DecidedRows:
    decisions: pd.Categorical
    scores: Numbers  # In the policy's units.
    filters: dict[str, Mask]


def decide_case(policy: Deployed, case: pd.DataFrame) -> CaseDecision:
    """`case` is one row with the table's columns."""
    units, cutoffs = policy.units, policy.cutoffs
    score = score_rows(policy.rule_set, case).score
    case = policy.for_knock_outs(case, score)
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
    ranked = rank_reasons(policy.letters, case, np.array([decision != APPROVE]))
    blanks = blank_remarks(policy, case, np.array([decision == APPROVE]))
    cautions = [f"Note that {texts[1]}." for texts, picks in blanks if picks[0]]
    basis = "the best values" if ranked.is_shortfall.any() else policy.reference.phrase
    grounds += [by_score, *_terms(policy, case, score, decision), *cautions]
    found = CaseDecision(decision, tuple(grounds), _given(ranked, policy), basis)
    return _with_the_model(found, policy, case)


def decide_by_model(project: Project, model: Model, case: pd.DataFrame) -> CaseDecision:
    """Without rules, a model that `gives_reasons` decides."""
    risks = predict_outputs(model, case)[:, 1]
    decision = str(model_decisions(model, risks, None)[0])
    grounds = (f"The model declines above a probability of bad of {percent(model.cutoff)}.",)
    ranked = ModelReasons.of(project, model, None).rank(case, risks > model.cutoff, Progress())
    return CaseDecision(decision, grounds, (), model_reasons=_given(ranked, None))


def decide_rows(policy: Deployed) -> DecidedRows:
    """A referral is neither right nor wrong, and takes no side against the model."""
    frame, dataset, model = policy.project.table.frame, policy.context.dataset, policy.context.model
    scores = score_rows(policy.rule_set, frame).score
    forced = forced_decisions(policy.knock_outs, policy.for_knock_outs(frame, scores))
    decisions = decide(scores, policy.cutoffs, forced)
    approved, referred, declined = (np.asarray(decisions == d) for d in (APPROVE, REFER, DECLINE))
    filters = {APPROVED: approved, REFERRED: referred, DECLINED: declined}
    if policy.knock_outs:
        filters[KNOCKED_OUT] = are_knocked_out(scores, policy.cutoffs, forced)
    filters[WRONG] = approved & (dataset.outcome == 1) | declined & (dataset.outcome == 0)
    if model is not None:
        filters[DISAGREE] = are_opposed(
            decisions, model_decisions(model, model.outputs[:, 1], policy)
        )
    if dataset.test_rows.size:
        filters[TEST] = dataset.parts == Part.TEST
    return DecidedRows(decisions, policy.units.value(scores), filters)


def _terms(policy: Deployed, case: pd.DataFrame, score: Numbers, decision: str) -> list[str]:
    """The grade and the outputs in one sentence, if there are any."""
    outputs = output_values(policy, case, score, pd.Categorical([decision], DECISIONS))
    terms = [f"Risk grade {policy.grades.of(score)[0]}"] if policy.grades else []
    terms += [
        f"{name}: {describe_value(values[0]) or describe_value(None)}"
        for name, values in outputs.items()
    ]
    return [f"{'; '.join(terms)}."] * bool(terms)


def _with_the_model(found: CaseDecision, policy: Deployed, case: pd.DataFrame) -> CaseDecision:
    model = policy.context.model
    if model is None or not (policy.imitates or gives_reasons(model)):
        return found
    risks = predict_outputs(model, case)[:, 1]
    theirs = model_decisions(model, risks, policy)
    if policy.imitates and are_opposed(pd.Categorical([found.decision], DECISIONS), theirs)[0]:
        found = replace(found, dissent=DISSENT.format(decision=theirs[0], risk=percent(risks[0])))
    if not gives_reasons(model) or found.decision == theirs[0] == APPROVE:
        return found
    ranked = ModelReasons.of(policy.project, model, policy).rank(case, ~np.isnan(risks), Progress())
    return replace(found, model_reasons=_given(ranked, None))


def _given(ranked: RankedReasons, policy: Deployed | None) -> tuple[GivenReason, ...]:
    """With a policy, also the points lost."""
    reasons = policy.reasons.reasons if policy else ()
    of_knock_outs = {trigger.weight for reason in reasons for trigger in reason.triggers}
    found = []
    for rank, weight in enumerate(ranked.weights.ravel()):
        lost = None
        if policy and policy.is_points and (weight not in of_knock_outs or ranked.is_shortfall[0]):
            lost = abs(policy.units.points(weight / PER_POINT))
        found.append(GivenReason(ranked.codes[rank][0], ranked.sentences[rank][0], lost))
    return tuple(reason for reason in found if reason.code)
