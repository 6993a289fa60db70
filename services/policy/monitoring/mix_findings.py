"""The checks on who applies: approvals, and the mix of scores and of columns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Integers, Mask
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.policy.monitoring import ColumnDrift, Finding, State, Topic
from rulegrove.services.data.metrics import Z_95, effective_rows
from rulegrove.services.policy.monitoring.drift import PSI_WATCH, psi_state, score_psi
from rulegrove.services.policy.monitoring.like_for_like import (
    BookedRange,
    booked_range,
    has_refusals,
)
from rulegrove.services.policy.monitoring.periods import MIN_CASES
from rulegrove.services.policy.monitoring.scored import ScoredCases
from rulegrove.services.runtime.phrases import listing, percent

APPROVAL_CHANGE = (0.05, 0.1)  # From which to watch, and to act.
TOO_FEW_CASES = f"It takes {MIN_CASES} cases to judge this."


@dataclass(frozen=True, eq=False)
class Intake:
    """Which live cases came in a file of all applicants, and which in one of booked loans."""

    training: ScoredCases
    is_applicant: Mask  # By a case's position.
    booked: BookedRange  # Of the others.

    def comparable(self, cases: ScoredCases) -> tuple[ScoredCases, ScoredCases]:
        """The training rows and the cases whose mix can be compared."""
        if self._shows_applicants(cases):
            return self.training, cases.where(self.is_applicant[cases.positions])
        return self.booked.of(self.training), self.booked.of(cases)

    def findings(self, cases: ScoredCases) -> list[Finding]:
        training, alike = self.comparable(cases)
        approvals = (
            approval_finding(training, alike, False)
            if self._shows_applicants(cases)
            else approval_finding(self.training, cases, True)
        )
        return [approvals, score_finding(training, alike)]

    def _shows_applicants(self, cases: ScoredCases) -> bool:
        applicants = np.count_nonzero(self.is_applicant[cases.positions])
        return bool(applicants >= min(MIN_CASES, len(cases)))


def intake_of(training: ScoredCases, live: ScoredCases, batches: Integers) -> Intake:
    """`batches` holds the file of every case, by its position."""
    is_applicant = np.zeros(len(batches), dtype=bool)
    for batch in np.unique(batches[live.positions]):
        cases = live.where(batches[live.positions] == batch)
        is_applicant[cases.positions] = has_refusals(training, cases)
    booked = booked_range(training, live.where(~is_applicant[live.positions]))
    return Intake(training, is_applicant | booked.is_whole, booked)


def approval_finding(development: ScoredCases, live: ScoredCases, is_booked_only: bool) -> Finding:
    before, now = development.approval_rate, live.approval_rate
    if len(live) < MIN_CASES:
        return Finding(Topic.APPROVAL_RATE, State.UNKNOWN, before, now, TOO_FEW_CASES)
    if is_booked_only:
        text = "The cases are booked loans. Import declined applicants too, to follow approvals."
        return Finding(Topic.APPROVAL_RATE, State.UNKNOWN, before, now, text)
    variance = sum(
        rate * (1 - rate) / effective_rows(cases.approved, cases.weights)
        for rate, cases in ((before, development), (now, live))
    )
    (watch, act), change = APPROVAL_CHANGE, abs(now - before)
    state, text = State.OK, "The approval rate was {} on the training rows and is {} now."
    if change > max(watch, Z_95 * math.sqrt(variance)):
        state = State.ACT if change > act else State.WATCH
        text = "The approval rate has moved from {} on the training rows to {}."
    text = text.format(percent(before), percent(now))
    return Finding(Topic.APPROVAL_RATE, state, before, now, text)


def score_finding(development: ScoredCases, live: ScoredCases) -> Finding:
    value = score_psi(development, live)
    state = psi_state(value, len(live), len(development))
    text = {
        State.UNKNOWN: TOO_FEW_CASES,
        State.OK: "The mix of scores is like that of the training rows (PSI {:.2f}).",
        State.WATCH: "The mix of scores has begun to move (PSI {:.2f}).",
        State.ACT: "The mix of scores has shifted (PSI {:.2f}).",
    }[state]
    return Finding(Topic.SCORE_PSI, state, PSI_WATCH, value, text.format(value))


def drift_finding(columns: Sequence[ColumnDrift], dictionary: Dictionary) -> Finding:
    """Only the policy's own columns count, and only as a warning: harm shows in other checks."""
    tested = [column for column in columns if column.is_in_policy]
    state = min(max((column.state for column in tested), default=State.UNKNOWN), State.WATCH)
    moved = [
        f"{dictionary.name(c.column)} (PSI {c.psi:.2f})" for c in tested if c.state >= State.WATCH
    ]
    if moved:
        text = f"Columns of the policy have drifted: {listing(moved, most=3)}."
    else:
        text = "No column of the policy has drifted." if state is State.OK else TOO_FEW_CASES
    largest = max((column.psi for column in tested), default=math.nan)
    return Finding(Topic.COLUMN_DRIFT, state, PSI_WATCH, largest, text)
