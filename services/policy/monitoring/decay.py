"""Whether each rule still parts bad from good, by its log odds ratio against the other cases.

A fixed least precision would condemn every risk rule where bad loans are rare, and a worse year
every safe one.
"""

import math
from collections.abc import Sequence

from rulegrove.models.arrays import Mask
from rulegrove.models.metrics import RuleRecord
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.services.data.metrics import Z_95, are_counts, wilson_interval
from rulegrove.services.policy.monitoring.like_for_like import booked_range, reweighted
from rulegrove.services.policy.monitoring.outcome_findings import Z_SECOND_LOOK
from rulegrove.services.policy.monitoring.scored import ScoredCases
from rulegrove.services.rules.assessment import rule_record

MIN_HITS = 20
VOTE_PRECISION = 0.7


def rule_records(rule_set: RuleSet, matches: Mask, cases: ScoredCases) -> tuple[RuleRecord, ...]:
    """`matches` covers the whole sample that the cases come from."""
    known = cases.known
    weights = known.weights if known.is_weighted else None
    pairs = zip(rule_set.rules, matches[:, known.positions], strict=True)
    return tuple(rule_record(rule, matched, known.bad, weights) for rule, matched in pairs)


def paired_records(
    rule_set: RuleSet, development: tuple[ScoredCases, Mask], live: tuple[ScoredCases, Mask]
) -> list[tuple[RuleRecord, RuleRecord]]:
    """Each rule on like development rows, and on the live cases. Both come with their matches."""
    (rows, matches), (cases, live_matches) = development, live
    booked = booked_range(rows, cases.known).of(cases.known)
    before = _in_loans(rule_set, matches, reweighted(rows, booked))
    return list(zip(before, _in_loans(rule_set, live_matches, booked), strict=True))


def _in_loans(rule_set: RuleSet, matches: Mask, cases: ScoredCases) -> Sequence[RuleRecord]:
    """Where weights are counts, every loan is evidence."""
    records = rule_records(rule_set, matches, cases)
    if not are_counts(cases.weights):
        return records
    sums = ([round(total) for total in record.sums] for record in records)
    return [
        RuleRecord(matched, correct, rows, of_class) for matched, correct, rows, of_class in sums
    ]


def decay(
    development: RuleRecord,
    live: RuleRecord,
    combination: Combination,
    is_second_look: bool = False,
) -> str:
    """Why a rule has decayed; empty if there is no sure sign that it has."""
    if live.matched < MIN_HITS or not development.matched:
        return ""
    if _lead_over_half(development, live) < -(Z_SECOND_LOOK if is_second_look else Z_95):
        now, before = (math.exp(_edge(record)[0]) for record in (live, development))
        return (
            f"its cases have {now:.2f} times the others' odds of turning out as it says, "
            f"against {before:.2f} in development"
        )
    upper = wilson_interval(*live.trials)[1]
    lower = wilson_interval(*development.trials)[0]
    if combination is Combination.VOTE and upper < VOTE_PRECISION <= lower:
        return (
            f"it is right in {live.precision:.0%} of {live.matched:,} cases, surely below the "
            f"{VOTE_PRECISION:.0%} asked of a voting rule"
        )
    return ""


def holds(development: RuleRecord, live: RuleRecord) -> bool:
    """Whether it has surely kept half its edge."""
    return live.matched >= MIN_HITS and _lead_over_half(development, live) > Z_95


def _lead_over_half(development: RuleRecord, live: RuleRecord) -> float:
    """The live edge less half of that in development, in standard errors. 0 if there was none."""
    (before, error_before), (now, error_now) = _edge(development), _edge(live)
    are_measurable = all(
        0 < record.matched < record.rows and 0 < record.class_rows < record.rows
        for record in (development, live)
    )
    if not are_measurable or before <= 0:
        return 0.0
    return (now - before / 2) / math.hypot(error_now, error_before / 2)


def _edge(record: RuleRecord) -> tuple[float, float]:
    """The log odds ratio and its standard error, with half a case added to each count."""

    def cells(matched: float, correct: float, rows: float, class_rows: float) -> list[float]:
        elsewhere = class_rows - correct
        return [correct, matched - correct, elsewhere, rows - matched - elsewhere]

    counts = cells(record.matched, record.correct, record.rows, record.class_rows)
    unit = record.sums[2] / record.rows if record.rows else 1.0
    a, b, c, d = (weight / unit + 0.5 for weight in cells(*record.sums))
    return math.log(a * d / (b * c)), math.sqrt(sum(1 / (count + 0.5) for count in counts))
