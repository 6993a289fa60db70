"""One verdict on the live cases, from ranking, bad rate, approvals and drift."""

from dataclasses import dataclass, replace

import numpy as np

from rulegrove.models.arrays import Mask
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.policy.monitoring import ColumnDrift, Finding, State, Topic, Verdict
from rulegrove.services.policy.monitoring.maturity import (
    MAX_UNFINISHED,
    Maturity,
    describe_immature,
    unfinished_share,
)
from rulegrove.services.policy.monitoring.mix_findings import Intake, drift_finding
from rulegrove.services.policy.monitoring.outcome_findings import (
    BAD_RATE_RATIO,
    Z_BAD_RATE_ACT,
    Z_SECOND_LOOK,
    Development,
    decision_records,
    outcome_findings,
)
from rulegrove.services.policy.monitoring.periods import MIN_CASES
from rulegrove.services.policy.monitoring.scored import ScoredCases

HEADLINES = {
    State.OK: "The policy is working as it did in development.",
    State.UNKNOWN: "It is too early to say whether the policy works.",
    State.WATCH: "The policy needs watching.",
    State.ACT: "The policy needs review.",
}
MAX_LEARNT_SHARE = 0.5
BOOKED_ONLY = (
    "The cases lack the riskiest applicants, so they are taken for booked loans. If the file "
    "holds all applicants, check its values."
)
LEARNT = "Most of these cases helped to make the rules, so they are no fair test of them."
IMMATURE = "Immature loans hold the verdict back: too few mature ones have an outcome."


@dataclass(frozen=True, eq=False)
class LiveBook:
    """The live cases, and what they are compared with. A mask has an entry for every case."""

    cases: ScoredCases
    development: Development
    intake: Intake
    maturity: Maturity
    in_population: Mask  # Of the kind that the rules were made for.
    is_learnt: Mask  # The rules were fitted to it.
    latest: tuple[str, Mask] | None  # The latest period, if it is not the only one.
    latest_mature: tuple[str, Mask] | None

    @property
    def is_unfair(self) -> bool:
        known = ~np.isnan(self.cases.outcome)
        has_others = np.count_nonzero(known & ~self.is_learnt) >= MIN_CASES
        return bool(self.is_learnt.mean() > MAX_LEARNT_SHARE and not has_others)

    @property
    def is_fair(self) -> Mask:
        return self.in_population & (self.is_unfair | ~self.is_learnt)

    @property
    def is_judged(self) -> Mask:
        return self.is_fair & self.maturity.is_mature

    @property
    def judged(self) -> ScoredCases:
        return self.cases.where(self.is_judged)


def judge(book: LiveBook, columns: tuple[ColumnDrift, ...], dictionary: Dictionary) -> Verdict:
    on_outcomes, cases = _on_outcomes(book), book.cases.where(book.in_population)
    on_mix = book.intake.findings(cases)
    if book.latest:
        name, is_latest = book.latest
        recent = book.intake.findings(book.cases.where(book.in_population & is_latest))
        on_mix = _with_latest(on_mix, recent, name)
    findings = (*on_outcomes, *on_mix, drift_finding(columns, dictionary))
    worst = max(findings, key=lambda finding: finding.weight)
    state, why = worst.state, worst.text
    if state <= State.UNKNOWN:  # Without approvals or drift, outcomes can still clear the policy.
        gini, *bad_rates = on_outcomes
        clearest = min(bad_rates, key=lambda finding: finding.state)
        worst = max(clearest, gini, key=lambda finding: finding.state)
        state, why = (State.UNKNOWN, LEARNT) if book.is_unfair else (worst.state, worst.text)
    return Verdict(
        state,
        f"{HEADLINES[state]} {why}",
        findings,
        decision_records(book.development, book.intake.training, book.cases, book.judged),
        columns,
        (
            *describe_immature(book.maturity, book.cases),
            *[BOOKED_ONLY] * (not book.intake.is_applicant.any()),
            *[LEARNT] * book.is_unfair,
        ),
    )


def _on_outcomes(book: LiveBook) -> list[Finding]:
    def findings_on(chosen: Mask, z_to_act: float = Z_BAD_RATE_ACT) -> list[Finding]:
        cases = book.cases.where(book.is_judged & chosen)
        unfinished = 0 if book.maturity.is_set else unfinished_share(cases)
        return outcome_findings(book.development, cases, unfinished, z_to_act)

    findings = findings_on(book.is_judged)
    if book.latest_mature:
        name, is_latest = book.latest_mature
        findings = _with_latest(findings, findings_on(is_latest, Z_SECOND_LOOK), name)
    immature = book.cases.where(book.is_fair & ~book.maturity.is_mature)
    if not len(immature.known):
        return findings
    early = {finding.topic: finding for finding in outcome_findings(book.development, immature)}
    unfinished = unfinished_share(immature)
    return [_with_immature(f, early.get(f.topic), unfinished) for f in findings]


def _with_latest(overall: list[Finding], recent: list[Finding], name: str) -> list[Finding]:
    """A long good record would hide a recent fall."""
    alarms = {finding.topic: finding for finding in recent if finding.state is State.ACT}
    return [
        replace(
            f,
            state=State.WATCH,
            text=f"In {name} alone: {alarms[f.topic].text} In all: {f.text}",
            is_clear=True,
        )
        if f.topic in alarms and f.state is not State.ACT
        else f
        for f in overall
    ]


def _with_immature(mature: Finding, early: Finding | None, unfinished: float) -> Finding:
    """Immature loans cannot clear a policy. They can condemn it, if waiting could not help."""
    if early is None or mature.state is State.ACT:
        return mature
    is_certain = unfinished <= MAX_UNFINISHED
    if early.topic is not Topic.GINI:  # Were all the others to turn out good.
        is_certain = early.live * (1 - unfinished) > BAD_RATE_RATIO[1] * early.expected
    if early.state is State.ACT and is_certain:
        return replace(early, text=f"Already among the immature loans: {early.text}")
    if mature.state is not State.UNKNOWN:
        return mature
    if early.state is State.ACT:
        text = f"{IMMATURE} Among the immature: {early.text}"
        return replace(early, state=State.WATCH, text=text)
    return replace(mature, text=IMMATURE)
