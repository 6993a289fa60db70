"""Move the probabilities to the live outcomes, by the same points for everyone."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from rulegrove.models.errors import InputError
from rulegrove.models.metrics import Rows
from rulegrove.models.policy.edits import Recalibrate
from rulegrove.models.policy.monitoring import State
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.services.data.metrics import effective_rows, share, share_interval
from rulegrove.services.policy.adjusting.editing import apply_edit, policy_of
from rulegrove.services.policy.adjusting.grading import binomial_test
from rulegrove.services.policy.adjusting.levels import points_to_meet
from rulegrove.services.policy.adjusting.result_checks import require_probabilities
from rulegrove.services.policy.adjusting.samples import Sample, training_sample
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.policy.monitoring.like_for_like import booked_range, reweighted
from rulegrove.services.policy.monitoring.monitor import live_book, live_sample
from rulegrove.services.policy.monitoring.outcome_findings import gini_finding
from rulegrove.services.policy.monitoring.scored import MIN_OF_A_CLASS, ScoredCases, drifted
from rulegrove.services.policy.monitoring.verdict import LEARNT, LiveBook
from rulegrove.services.rules.scoring import probability
from rulegrove.services.runtime.phrases import counted

LEVEL = 0.05
MAX_DRIFT = 200.0  # A thousand times the odds.
REVERSED = (
    "Some decisions move against the risk, as a knock-out stops a grade or score but not all "
    "riskier ones. Check the knock-outs first."
)
MAY_LACK_OUTCOMES = "Before you lower the probabilities, make sure that no bad outcome is missing."


@dataclass(frozen=True, slots=True)
class ApprovalEffect:
    """Pairs are (before, after)."""

    part: Rows
    rows: int
    approval_rates: tuple[float, float]
    newly_approved: int
    no_longer_approved: int
    regraded: int | None  # None without grades.


@dataclass(frozen=True, slots=True)
class Recalibration:
    edit: Recalibrate
    units: ScoreUnits
    predicted: tuple[float, float]  # The mean probability of the judged cases, before and after.
    bad_rate: float
    bad_rate_interval: tuple[float, float]
    is_clear: bool  # The gap is beyond chance.
    approved_bad_rates: tuple[float, float]  # Among the judged cases.
    effects: tuple[ApprovalEffect, ...]
    notes: tuple[str, ...]
    shows_test_rows: bool


def propose_recalibration(project: Project) -> Recalibration:
    policy = policy_of(project)
    require_probabilities(policy)
    book, sample = live_book(project), live_sample(policy)
    if book is None or sample is None:
        raise InputError("Import outcomes first: a recalibration moves the probabilities to them.")
    known = book.judged.known
    cases = booked_range(book.development.rows, known).of(known)  # Overrides were hand-picked.
    if not cases.has_enough_outcomes:
        raise InputError(
            f"A recalibration needs {MIN_OF_A_CLASS} bad and {MIN_OF_A_CLASS} good loans that are "
            f"mature, and there are {cases.bad.sum():,} and {(~cases.bad).sum():,}. Import more "
            "outcomes, or set the performance window if these are final.",
            "--window MONTHS sets it.",
        )
    points = round(points_to_meet(cases.bad_rate, cases.scores, cases.weights))
    edit = Recalibrate(points, round(policy.drift + _further_drift(book, cases), 2), len(cases))
    policies = (policy, apply_edit(policy, edit, project.table))
    before, after = (
        float(np.average(probability(cases.scores + shift), weights=cases.weights))
        for shift in (0, points)
    )
    then, now = (sample.decisions(sample.runnable(p)).codes[cases.positions] == 0 for p in policies)
    samples = (training_sample(project.table, policy.front.dataset), sample)
    effects = tuple(_effect(*policies, rows) for rows in samples)
    is_reversed = any(e.newly_approved if points > 0 else e.no_longer_approved for e in effects)
    return Recalibration(
        edit,
        ScoreUnits.of(policy),
        (before, after),
        cases.bad_rate,
        share_interval(cases.bad, cases.weights),
        binomial_test(cases.bad_rate, before, effective_rows(cases.bad, cases.weights)) < LEVEL,
        (share(cases.bad, cases.weights, then), share(cases.bad, cases.weights, now)),
        effects,
        (*[REVERSED] * is_reversed, *_notes(book, cases, points)),
        sample.has_test_rows,
    )


def _further_drift(book: LiveBook, cases: ScoredCases) -> float:
    """By how many points the cases are riskier than monitoring now expects."""
    fair = replace(book.development.fair, weights=book.development.fair.weights.astype(float))

    def excess(points: float) -> float:
        return reweighted(drifted(fair, points), cases).bad_rate - cases.bad_rate

    if not excess(-MAX_DRIFT) < 0 < excess(MAX_DRIFT):  # Like rows are all good, or there are none.
        return 0.0
    return float(brentq(excess, -MAX_DRIFT, MAX_DRIFT, xtol=0.005))


def _effect(before: Policy, after: Policy, sample: Sample) -> ApprovalEffect:
    then, now = (sample.decisions(sample.runnable(p)).codes == 0 for p in (before, after))
    regraded = None
    if grades := before.grades:
        old, new = (grades.of(sample.scores(p.rule_set)).codes for p in (before, after))
        regraded = int((old != new).sum())
    return ApprovalEffect(
        sample.part,
        len(sample),
        (share(then, sample.weights), share(now, sample.weights)),
        int((now & ~then).sum()),
        int((then & ~now).sum()),
        regraded,
    )


def _notes(book: LiveBook, cases: ScoredCases, points: int) -> tuple[str, ...]:
    notes = [LEARNT] * book.is_unfair + [MAY_LACK_OUTCOMES] * (points < 0)
    if left_out := len(book.cases.known) - len(cases):
        notes.append(
            f"It leaves out {counted(left_out, 'outcome')} that the verdict does not judge, such "
            "as those of immature loans and overrides."
        )
    if not book.intake.is_applicant.any():
        notes.append("The live cases are booked loans, so they say little about approvals.")
    if (gini := gini_finding(book.development, cases)).state >= State.WATCH:
        notes.append(f"{gini.text} Only an update can mend the ranking.")
    return tuple(notes)
