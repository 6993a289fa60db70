"""The checks behind the verdict. A state is raised by a change that is large and beyond chance."""

import math
from collections.abc import Sequence

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.policy.monitoring import ColumnDrift, DecisionRecord, Finding, State, Topic
from rulegrove.services.data.metrics import Z_95, effective_rows, share, share_interval
from rulegrove.services.policy.deciding.decisions import DECISIONS
from rulegrove.services.policy.monitoring.drift import PSI_WATCH, psi_state, score_psi
from rulegrove.services.policy.monitoring.maturity import Maturity
from rulegrove.services.policy.monitoring.periods import MIN_CASES
from rulegrove.services.policy.monitoring.scored import MIN_OF_A_CLASS, ScoredCases
from rulegrove.services.runtime.phrases import listing, percent

# The limits from which to watch, and to act.
GINI_FALL = (0.1, 0.2)  # As a share of the development Gini.
BAD_RATE_RATIO = (1.1, 1.25)  # Actual over expected.
APPROVAL_CHANGE = (0.05, 0.1)
MIN_EXPECTED_BAD = 10
TOO_FEW_CASES = f"It takes {MIN_CASES} cases to judge this."


def gini_finding(development: ScoredCases, live: ScoredCases, reference: str) -> Finding:
    """`reference` names the development rows."""
    (before, error_before), (now, error_now) = development.gini(), live.gini()
    if not live.has_enough_outcomes or math.isnan(before):
        text = (
            f"It takes {MIN_OF_A_CLASS} bad and {MIN_OF_A_CLASS} good loans to judge the ranking."
        )
        return Finding(Topic.GINI, State.UNKNOWN, before, now, text)
    fall, margin = before - now, Z_95 * math.hypot(error_before, error_now)
    watch, act = (limit * abs(before) for limit in GINI_FALL)
    if fall > max(watch, margin):
        state = State.ACT if fall > act else State.WATCH
        text = "Gini has fallen from {:.2f} on the {} to {:.2f}, which is beyond chance."
    elif fall > act:
        state = State.WATCH
        text = "Gini has fallen from {:.2f} on the {} to {:.2f}, though chance could explain it."
    elif fall > margin:
        state, text = State.OK, "Gini was {:.2f} on the {} and is {:.2f} now: only a small fall."
    else:
        state, text = State.OK, "Gini was {:.2f} on the {} and is {:.2f} now: no clear fall."
    return Finding(Topic.GINI, state, before, now, text.format(before, reference, now))


def decision_records(
    development: ScoredCases, live: ScoredCases, maturity: Maturity
) -> tuple[DecisionRecord, ...]:
    records = []
    for code, decision in enumerate(DECISIONS):
        own = live.where(live.decisions == code)
        before = share(development.decisions == code, development.weights)
        if len(own) or before or not code:
            records.append(
                DecisionRecord(
                    decision,
                    len(own),
                    share(live.decisions == code, live.weights),
                    before,
                    len(own.known),
                    int(own.bad.sum()),
                    own.bad_rate,
                    share_interval(own.known.bad, own.known.weights),
                    own.expected_bad_rate,
                    # Nothing is lent on the other decisions without a second look.
                    min(_bad_rate_state(own, maturity), State.WATCH if code else State.ACT),
                )
            )
    return tuple(records)


def _bad_rate_state(cases: ScoredCases, maturity: Maturity) -> State:
    known, actual, expected = cases.known, cases.bad_rate, cases.expected_bad_rate
    low, high = share_interval(known.bad, known.weights)
    watch, act = BAD_RATE_RATIO
    if known.bad.sum() >= MIN_EXPECTED_BAD / 2 and low > expected and actual > watch * expected:
        return State.ACT if actual > act * expected and not maturity.are_unfinished else State.WATCH
    expected_bad = expected * effective_rows(known.bad, known.weights)
    if not expected_bad >= MIN_EXPECTED_BAD or maturity.warnings:
        return State.UNKNOWN
    is_far_off = actual > act * expected or (high < expected and actual < expected / act)
    return State.WATCH if is_far_off else State.OK


def bad_rate_finding(approved: DecisionRecord, maturity: Maturity) -> Finding:
    """Of the approved cases, as they are the ones that cost money."""
    actual, expected, state = approved.bad_rate, approved.expected_bad_rate, approved.state
    if state is State.UNKNOWN and maturity.warnings:
        text = "The loans are too immature to judge their bad rate."
    elif state is State.UNKNOWN:
        text = "Too few approved cases have an outcome to judge their bad rate."
    elif state is State.OK:
        text = "{} of the approved went bad, in line with the {} expected."
    elif actual < expected:
        text = "Only {} of the approved went bad, where {} was expected. Outcomes may be missing."
    elif approved.bad_rate_interval[0] > expected:
        text = "{} of the approved went bad, clearly more than the {} expected."
    else:
        text = "{} of the approved went bad, where {} was expected, though chance could explain it."
    text = text.format(percent(actual), percent(expected))
    return Finding(Topic.BAD_RATE, state, expected, actual, text)


def approval_finding(development: ScoredCases, live: ScoredCases, is_booked_only: bool) -> Finding:
    before, now = development.approval_rate, live.approval_rate
    if len(live) < MIN_CASES:
        return Finding(Topic.APPROVAL_RATE, State.UNKNOWN, before, now, TOO_FEW_CASES)
    if is_booked_only:
        text = "No declined applicant is among the cases. Import them too, to follow approvals."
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
    own = [column for column in columns if column.is_in_policy]
    state = min(max((column.state for column in own), default=State.UNKNOWN), State.WATCH)
    moved = [
        f"{dictionary.name(c.column)} (PSI {c.psi:.2f})" for c in own if c.state >= State.WATCH
    ]
    if moved:
        text = f"Columns of the policy have drifted: {listing(moved, most=3)}."
    else:
        text = "No column of the policy has drifted." if state is State.OK else TOO_FEW_CASES
    largest = max((column.psi for column in own), default=math.nan)
    return Finding(Topic.COLUMN_DRIFT, state, PSI_WATCH, largest, text)
