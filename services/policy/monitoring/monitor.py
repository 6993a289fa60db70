"""Each rule's live record, by month or batch, and which rules have decayed."""

import math

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.dataset import Part
from rulegrove.models.live import BY_IDENTIFIER
from rulegrove.models.metrics import RuleRecord
from rulegrove.models.monitoring import Monitoring, Period
from rulegrove.models.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.services.data.metrics import Z_95, auc, wilson_interval
from rulegrove.services.policy.adjusting.curves import ScoreCounts, band_numbers, score_counts
from rulegrove.services.policy.adjusting.samples import LIVE, Sample, training_sample
from rulegrove.services.policy.monitoring.cases import LiveCases, live_cases
from rulegrove.services.rules.assessment import rule_record
from rulegrove.services.rules.scoring import combine
from rulegrove.services.runtime.phrases import counted, listing

LEAST_HITS = 20
VOTE_PRECISION = 0.7
PSI_WATCH, PSI_SHIFT = 0.1, 0.25
LEAST_PSI_CASES = 200  # Chance alone gives ten bands a PSI of about 9 / cases.
CASE = "Case"
NO_DATE = "no date"
REFUSALS = "Refused applicants usually have no outcome, so live figures describe accepted ones."


def monitor(project: Project, by_month: bool = True) -> Monitoring | None:
    """None without live cases. Every figure is that of the rules as they stand now."""
    policy = project.policy
    cases = policy and live_cases(policy.live, policy.rule_set.columns)
    if policy is None or not cases:
        return None
    rule_set, training = policy.rule_set, training_sample(project.table, policy.front.dataset)
    live = Sample(LIVE, cases.frame, np.arange(len(cases)), cases.outcome)
    reference = score_counts(training.scores(rule_set), training)
    matches = live.matches(rule_set)

    def period(name: str, chosen: Mask) -> Period:
        return _period(name, rule_set, matches[:, chosen], live.outcome[chosen], reference)

    by_month = by_month and bool((cases.months != "").any())
    if by_month:
        months = cases.months.replace("", NO_DATE).astype("category")
        periods = [period(month, (months == month).to_numpy()) for month in months.cat.categories]
    else:
        names = {n: f"{n + 1}. {policy.live.batches[n].name}" for n in np.unique(cases.batches)}
        periods = [period(name, cases.batches == n) for n, name in names.items()]
    trained = _period("Training", rule_set, training.matches(rule_set), training.outcome, reference)
    total = period("All live cases", np.ones(len(cases), dtype=bool))
    decayed = _decayed(rule_set, trained, total, periods)
    notes = _notes(policy, cases)
    return Monitoring(rule_set.rules, trained, total, tuple(periods), by_month, decayed, notes)


def live_sample(policy: Policy) -> Sample | None:
    """The live cases, with every column that all their files have."""
    frames = [policy.live.batches[n].frame for n in policy.live.counted]
    frames = [frame for frame in frames if set(policy.rule_set.columns) <= set(frame.columns)]
    shared = [name for name in frames[0] if all(name in f for f in frames)] if frames else []
    cases = live_cases(policy.live, shared) if shared else None
    if not cases:
        return None
    has_test = bool(np.isin(cases.project_rows, policy.front.dataset.test_rows).any())
    frame, naming = cases.frame, tuple[str, ...]()
    if all(policy.live.batches[n].recognised_by == BY_IDENTIFIER for n in policy.live.counted):
        naming = () if CASE in frame else (CASE,)
        frame = frame.assign(**dict.fromkeys(naming, cases.keys))
    return Sample(LIVE, frame, np.arange(len(cases)), cases.outcome, has_test, naming)


def psi(reference: Numbers, reference_rows: Numbers, scores: Numbers) -> float:
    """The population stability index over about ten equal bands of the reference's scores.

    `reference` holds distinct rising scores. An empty band counts as half a case.
    """
    band = np.unique(band_numbers(reference_rows), return_inverse=True)[1]
    tops = reference[np.flatnonzero(np.diff(band))]
    expected = np.bincount(band, reference_rows) / reference_rows.sum()
    rows = np.bincount(np.searchsorted(tops, scores), minlength=len(expected))
    actual = np.maximum(rows, 0.5) / len(scores)
    return float(((actual - expected) * np.log(actual / expected)).sum())


def describe_psi(value: float, cases: int = LEAST_PSI_CASES) -> str:
    if cases < LEAST_PSI_CASES:
        return "too few to judge"
    return "shifted" if value > PSI_SHIFT else "watch" if value > PSI_WATCH else "stable"


def decay(training: RuleRecord, live: RuleRecord, combination: Combination) -> str:
    """Why a rule has decayed; empty if there is no sure sign that it has.

    A fixed least precision would condemn every risk rule where bad loans are rare, and a worse
    year every safe one. So a rule's edge is its log odds ratio against the cases it does not
    match, and it has decayed when even the 95% bound is below half its edge in training.
    """
    if live.matched < LEAST_HITS or not training.matched:
        return ""
    (trained, _), (edge, error) = _edge(training), _edge(live)
    is_measurable = live.matched < live.rows and 0 < live.class_rows < live.rows
    if is_measurable and edge + Z_95 * error < max(trained, 0) / 2:
        return (
            f"its cases have {math.exp(edge):.2f} times the others' odds of turning out as it "
            f"says, against {math.exp(trained):.2f} in training"
        )
    upper = wilson_interval(live.correct, live.matched)[1]
    if combination is Combination.VOTE and upper < VOTE_PRECISION <= training.precision:
        return (
            f"it is right in {live.precision:.0%} of {live.matched:,} cases, surely below the "
            f"{VOTE_PRECISION:.0%} asked of a voting rule"
        )
    return ""


def _edge(record: RuleRecord) -> tuple[float, float]:
    """The log odds ratio and its standard error, with half a case added to each count."""
    elsewhere = record.class_rows - record.correct
    wrong, rest = record.matched - record.correct, record.rows - record.matched - elsewhere
    a, b, c, d = (count + 0.5 for count in (record.correct, wrong, elsewhere, rest))
    return math.log(a * d / (b * c)), math.sqrt(1 / a + 1 / b + 1 / c + 1 / d)


def _period(
    name: str, rule_set: RuleSet, matches: Mask, outcome: Numbers, reference: ScoreCounts
) -> Period:
    scores, known = combine(rule_set, matches), ~np.isnan(outcome)
    bad, pairs = outcome[known] == 1, zip(rule_set.rules, matches, strict=True)
    return Period(
        name,
        len(outcome),
        len(bad),
        int(bad.sum()),
        auc(bad, scores[known]),
        psi(reference.scores, reference.rows, scores),
        tuple(np.count_nonzero(matched) / len(outcome) for matched in matches),
        tuple(rule_record(rule, matched[known], bad) for rule, matched in pairs),
    )


def _decayed(
    rule_set: RuleSet, training: Period, total: Period, periods: list[Period]
) -> dict[str, str]:
    """The latest period is judged alone too, as a long good record would hide a recent fall."""
    latest = [period for period in periods if period.known and period.name != NO_DATE][-1:]
    found = {}
    for position, rule in enumerate(rule_set.rules):
        for period in (*latest, total):
            if why := decay(
                training.records[position], period.records[position], rule_set.combination
            ):
                found[rule.id] = f"{period.name}: {why}."
    return found


def _notes(policy: Policy, cases: LiveCases) -> tuple[str, ...]:
    notes = []
    parts = policy.front.dataset.parts[cases.project_rows[cases.project_rows >= 0]]
    if trained := int(np.isin(parts, (Part.TRAINING, Part.UNDERSAMPLED)).sum()):
        notes.append(f"{trained:,} of these cases were training rows, which flatters the rules.")
    if learnt := [policy.live.batches[n].name for n in policy.live.learnt_from]:
        notes.append(f"An update learnt from {listing(learnt, most=3)}, which flatters its rules.")
    if cases.left_out:
        notes.append(f"Left out {counted(cases.left_out, 'case')} that lack a column of the rules.")
    return (*notes, REFUSALS)
