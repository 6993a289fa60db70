"""The checks on outcomes: the ranking and the bad rate, against like development rows.

A state is raised by a change that is large and beyond chance. Chance includes that of the
development rows, which is the larger part once there are many live cases.
"""

import math
from dataclasses import dataclass, replace

from rulegrove.models.policy.monitoring import DecisionRecord, Finding, State, Topic
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.services.data.metrics import (
    Z_95,
    effective_rows,
    share,
    share_interval,
    wilson_interval,
)
from rulegrove.services.policy.deciding.decisions import DECISIONS
from rulegrove.services.policy.monitoring.like_for_like import booked_range, reweighted
from rulegrove.services.policy.monitoring.scored import MIN_OF_A_CLASS, ScoredCases
from rulegrove.services.runtime.phrases import counted, percent

# The limits from which to watch, and to act.
GINI_FALL = (0.1, 0.2)  # As a share of the development Gini.
BAD_RATE_RATIO = (1.1, 1.25)  # Actual over expected.
# In standard errors. Several checks can each raise an alarm, so each asks for more than 95%.
Z_BAD_RATE_ACT = 2.17  # One time in 67.
Z_CLEAR = 2.81  # One time in 400: for a smaller change, and to act on the Gini.
Z_SUGGESTIVE = 1.5  # Enough to watch a bad rate that is past the limit to act.
Z_SECOND_LOOK = 3.0  # At one small period, which would often stand out by chance.
Z_FLATTERING = 2.33
MIN_EXPECTED_BAD = 10
MIN_OTHER_BAD_SHARE = 0.1  # With fewer outside the approved, all loans tell nothing more.
LOANS = {Topic.BAD_RATE: "the approved", Topic.OVERALL_BAD_RATE: "all loans"}


@dataclass(frozen=True, eq=False)
class Development:
    rows: ScoredCases  # All that the rules were fitted to or tested on.
    held_out: ScoredCases  # The test rows, or without any the training rows.
    fair: ScoredCases  # Those whose bad rates can be expected again: one of the two above.
    has_probabilities: bool


def training_flatters(rule_set: RuleSet, training: ScoredCases, held_out: ScoredCases) -> bool:
    """Whether the approved training rows are too good to be pooled with the test rows.

    A vote picks its rules for their training precision, with nothing to shrink it.
    """
    gap = bad_rate_gap(training, held_out.where(held_out.approved))
    return rule_set.combination is Combination.VOTE or gap.z > Z_FLATTERING


@dataclass(frozen=True, slots=True)
class BadRateGap:
    actual: float
    expected: float
    error: float  # The standard error of their difference, if nothing has changed.
    n_loans: float  # What the live cases are worth as evidence.
    unfinished: float = 0.0  # The share of loans that may yet turn out good.
    z_to_act: float = Z_BAD_RATE_ACT

    @property
    def z(self) -> float:
        excess = self.actual * (1 - self.unfinished) - self.expected
        return excess / self.error if self.error else 0.0

    @property
    def is_large(self) -> bool:
        return self.actual > BAD_RATE_RATIO[1] * self.expected

    @property
    def state(self) -> State:
        watch, act = BAD_RATE_RATIO
        if self.actual * self.n_loans >= MIN_EXPECTED_BAD / 2:
            if self.is_large and self.z > self.z_to_act:
                return State.ACT
            if self.actual > watch * self.expected and self.z > Z_CLEAR:
                return State.WATCH
        if not self.expected * self.n_loans >= MIN_EXPECTED_BAD:
            return State.UNKNOWN
        shortfall = self.expected - self.actual
        is_low = self.actual < self.expected / act and shortfall > Z_CLEAR * self.error
        return State.WATCH if is_low or (self.is_large and self.z > Z_SUGGESTIVE) else State.OK


def bad_rate_gap(
    development: ScoredCases, live: ScoredCases, has_probabilities: bool = False
) -> BadRateGap:
    """The rules were fitted to make the safest training rows look safe, and points are shrunk to
    allow for that. So a higher probability is expected instead, as far as chance leaves room.
    """
    known = live.known
    like = reweighted(development, known)
    if not len(like):
        return BadRateGap(known.bad_rate, math.nan, math.nan, len(known))
    n_live, n_like = (effective_rows(cases.bad, cases.weights) for cases in (known, like))
    expected = like.bad_rate
    if has_probabilities and like.expected_bad_rate > expected:
        expected = min(like.expected_bad_rate, wilson_interval(expected * n_like, n_like)[1])
    rate = (n_live * known.bad_rate + n_like * expected) / (n_live + n_like)
    error = math.sqrt(rate * (1 - rate) * (1 / n_live + 1 / n_like))
    return BadRateGap(known.bad_rate, expected, error, n_live)


def outcome_findings(
    development: Development,
    live: ScoredCases,
    unfinished: float = 0,
    z_to_act: float = Z_BAD_RATE_ACT,
) -> list[Finding]:
    """Overrides are left out: someone chose them, knowing more than the score does."""
    rows, known = development.rows, live.known
    booked = booked_range(rows, known).of(known)
    if not development.fair.is_knocked_out.any():
        booked = booked.where(~booked.is_knocked_out)
    loans = {Topic.BAD_RATE: known.where(known.approved)}
    if share(~booked.approved, booked.weights, booked.bad) >= MIN_OTHER_BAD_SHARE:
        loans[Topic.OVERALL_BAD_RATE] = booked
    findings = [gini_finding(development, booked)]
    for topic, cases in loans.items():
        gap = bad_rate_gap(development.fair, cases, development.has_probabilities)
        gap = replace(gap, unfinished=unfinished, z_to_act=z_to_act)
        finding = _bad_rate_finding(topic, gap)
        if cases is booked and (n_left_out := len(known) - len(booked)):
            note = f"That leaves out {counted(n_left_out, 'loan')} taken for overrides."
            finding = replace(finding, text=f"{finding.text} {note}")
        findings.append(finding)
    return findings


def gini_finding(development: Development, live: ScoredCases) -> Finding:
    """Test rows are few, and training rows flatter. So a fall must show against either."""
    now, error = live.gini()
    parts = (development.held_out, development.rows)
    references = [reweighted(part, live).gini() for part in parts]
    references = [found for found in references if not math.isnan(found[0])]
    before = min((gini for gini, _ in references), default=math.nan)
    if not live.has_enough_outcomes or not references:
        text = f"It takes {MIN_OF_A_CLASS} bad and {MIN_OF_A_CLASS} good loans to judge the Gini."
        return Finding(Topic.GINI, State.UNKNOWN, before, now, text)
    errors = [math.hypot(error, other) or math.inf for _, other in references]
    z = min((gini - now) / e for (gini, _), e in zip(references, errors, strict=True))
    fall, (watch, act) = before - now, (limit * abs(before) for limit in GINI_FALL)
    state, text = State.OK, "Gini is {now:.2f}, against {before:.2f} expected."
    if fall > watch and z > (Z_95 if fall > act else Z_CLEAR):
        state = State.ACT if fall > act and z > Z_CLEAR else State.WATCH
        text = "Gini has fallen to {now:.2f}, clearly below the {before:.2f} expected."
    elif fall > watch:
        could_see_half_lost = Z_95 * min(errors) < abs(before) / 2
        state = State.OK if could_see_half_lost or fall <= act else State.UNKNOWN
        text = "Gini is {now:.2f} where {before:.2f} was expected, which chance could explain."
    return Finding(Topic.GINI, state, before, now, text.format(before=before, now=now))


def _bad_rate_finding(topic: Topic, gap: BadRateGap) -> Finding:
    state, is_clear = gap.state, True
    went_bad, expected = f"{percent(gap.actual)} of {LOANS[topic]} went bad", percent(gap.expected)
    if state is State.UNKNOWN:
        text = f"Too few of {LOANS[topic]} have an outcome to judge their bad rate."
    elif gap.actual < gap.expected and state is State.WATCH:
        text = f"Only {went_bad}, where {expected} was expected. Outcomes may be missing."
    elif gap.actual <= BAD_RATE_RATIO[0] * gap.expected:
        text = f"{went_bad}, against {expected} expected."
    elif gap.z > Z_95 and state >= State.WATCH:
        times = f"{gap.actual / gap.expected:.2f} times" if gap.expected else "more than"
        text = f"{went_bad}, {times} the {expected} expected, which is beyond chance."
    else:
        is_clear, cause = False, "chance"
        if replace(gap, unfinished=0).z > Z_CLEAR:
            cause = f"the {percent(gap.unfinished, 0)} without an outcome"
        text = f"{went_bad}, where {expected} was expected, which {cause} could explain."
    return Finding(topic, state, gap.expected, gap.actual, text, is_clear)


def decision_records(
    development: Development, training: ScoredCases, live: ScoredCases, judged: ScoredCases
) -> tuple[DecisionRecord, ...]:
    """Shares are of all live cases, and outcomes those of the judged ones."""
    records = []
    for code, decision in enumerate(DECISIONS):
        cases = live.decisions == code
        before = share(training.decisions == code, training.weights)
        if code and not cases.any() and not before:
            continue
        known = judged.where(judged.decisions == code).known
        alike = development.fair.where(development.fair.decisions == code)
        gap = bad_rate_gap(alike, known, development.has_probabilities)
        state = gap.state
        if code:  # Nothing is lent on these without a second look, which may well pick the best.
            state = State.OK if gap.z < 0 and state is State.WATCH else min(state, State.WATCH)
        records.append(
            DecisionRecord(
                decision,
                int(cases.sum()),
                share(cases, live.weights),
                before,
                len(known),
                int(known.bad.sum()),
                known.bad_rate,
                share_interval(known.bad, known.weights),
                known.expected_bad_rate,
                state,
                gap.expected,
            )
        )
    return tuple(records)
