"""One verdict on the live cases, from ranking, bad rate, approvals and drift."""

from dataclasses import dataclass, replace

import numpy as np

from rulegrove.models.arrays import Mask
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.policy.monitoring import ColumnDrift, Finding, State, Verdict
from rulegrove.services.data.metrics import share
from rulegrove.services.policy.deciding.decisions import DECISIONS
from rulegrove.services.policy.monitoring.findings import (
    approval_finding,
    bad_rate_finding,
    decision_records,
    drift_finding,
    gini_finding,
    score_finding,
)
from rulegrove.services.policy.monitoring.maturity import Maturity
from rulegrove.services.policy.monitoring.scored import MIN_OF_A_CLASS, ScoredCases

HEADLINES = {
    State.OK: "The policy is working as it did in development.",
    State.UNKNOWN: "It is too early to say whether the policy works.",
    State.WATCH: "The policy needs watching.",
    State.ACT: "The policy needs review.",
}
RARE = 0.1  # A decision is absent if live cases have under this part of its development share.
MAX_LEARNT_SHARE = 0.5
BOOKED_ONLY = (
    "The cases hold almost no declined applicants, so they are compared with the development rows "
    "that the policy would have let through. If the file holds all applicants, check its values."
)
LEARNT = "Most of these cases helped to make the rules, so they are no fair test of them."


@dataclass(frozen=True, eq=False)
class Populations:
    live: ScoredCases
    training: ScoredCases
    held_out: ScoredCases  # The test rows, or without any the training rows.
    held_out_name: str
    latest: tuple[str, ScoredCases] | None  # The latest period with enough cases, if not the only.
    learnt_share: float  # Of the live cases: those that the rules were fitted to.


def comparable(development: ScoredCases, live: ScoredCases) -> Mask:
    """The development rows with decisions that occur among the live cases.

    Booked loans lack the riskiest applicants, which alone lowers their Gini and moves their scores.
    """
    kept = np.ones(len(development), dtype=bool)
    for code in range(len(DECISIONS) - 1, 0, -1):
        before = share(development.decisions == code, development.weights)
        if not before:
            continue
        is_absent = share(live.decisions == code, live.weights) < RARE * before
        if not is_absent or before * len(live) < MIN_OF_A_CLASS / 2:
            break
        kept &= development.decisions != code
    return kept if kept.any() else ~kept


def judge(
    cases: Populations, columns: tuple[ColumnDrift, ...], maturity: Maturity, dictionary: Dictionary
) -> Verdict:
    live, training = cases.live, cases.training
    alike = training.where(comparable(training, live))
    held_out = cases.held_out.where(comparable(cases.held_out, live.known))
    reference = cases.held_out_name
    if len(held_out) < len(cases.held_out):
        reference = f"{reference} that the policy lets through"
    is_booked_only = len(alike) < len(training)

    def findings_on(own: ScoredCases) -> list[Finding]:
        return [
            gini_finding(held_out, own, reference),
            bad_rate_finding(decision_records(training, own, maturity)[0], maturity),
            approval_finding(training, own, is_booked_only),
            score_finding(alike, own),
        ]

    findings = findings_on(live)
    if cases.latest:
        name, latest = cases.latest
        findings = [
            _with_latest(overall, recent, name)
            for overall, recent in zip(findings, findings_on(latest), strict=True)
        ]
    findings.append(drift_finding(columns, dictionary))
    is_unfair = cases.learnt_share > MAX_LEARNT_SHARE
    worst = max(findings, key=lambda finding: finding.state)
    state, why = worst.state, worst.text
    if state <= State.UNKNOWN:  # Without approvals or drift, outcomes can still clear the policy.
        worst = max(findings[:2], key=lambda finding: finding.state)
        state, why = (State.UNKNOWN, LEARNT) if is_unfair else (worst.state, worst.text)
    return Verdict(
        state,
        f"{HEADLINES[state]} {why}",
        tuple(findings),
        decision_records(training, live, maturity),
        columns,
        (*maturity.warnings, *[BOOKED_ONLY] * is_booked_only, *[LEARNT] * is_unfair),
    )


def _with_latest(overall: Finding, recent: Finding, name: str) -> Finding:
    """A long good record would hide a recent fall."""
    if recent.state is not State.ACT or overall.state is State.ACT:
        return overall
    return replace(
        overall, state=State.WATCH, text=f"{overall.text} In {name} alone: {recent.text}"
    )
