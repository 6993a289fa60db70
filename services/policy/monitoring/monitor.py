"""The live record: the verdict, the policy and each rule by period, and decayed rules."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask
from rulegrove.models.dataset import Part
from rulegrove.models.metrics import Rows, RuleRecord
from rulegrove.models.policy.monitoring import ColumnDrift, Grouping, Monitoring, Period
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.services.data.metrics import Z_95, auc, share, wilson_interval
from rulegrove.services.data.preparing.weights import weight_column
from rulegrove.services.policy.adjusting.samples import Sample, project_samples
from rulegrove.services.policy.deciding.knock_outs import in_force, knock_out_columns
from rulegrove.services.policy.monitoring.cases import LiveCases, live_cases, live_weights
from rulegrove.services.policy.monitoring.drift import (
    PSI_SHIFT,
    PSI_WATCH,
    column_drift,
    describe_psi,
    psi,
    score_psi,
)
from rulegrove.services.policy.monitoring.maturity import maturity
from rulegrove.services.policy.monitoring.periods import NO_DATE, group_months
from rulegrove.services.policy.monitoring.scored import ScoredCases, scored_cases
from rulegrove.services.policy.monitoring.verdict import Populations, comparable, judge
from rulegrove.services.rules.assessment import rule_record
from rulegrove.services.runtime.phrases import counted, listing

__all__ = ["PSI_SHIFT", "PSI_WATCH", "decay", "describe_psi", "live_sample", "monitor", "psi"]

MIN_HITS = 20
VOTE_PRECISION = 0.7
CASE = "Case"
REFUSALS = "Refused applicants usually have no outcome, so live figures describe accepted ones."


def monitor(
    project: Project, by_month: bool = True, grouping: Grouping | None = None
) -> Monitoring | None:
    """None without live cases. Every figure is that of the policy as it stands now.

    `grouping` overrules `by_month`. Cases without dates always come by batch.
    """
    policy = project.policy
    cases = policy and _shared_cases(policy)
    if policy is None or not cases:
        return None
    rule_set, samples = policy.rule_set, project_samples(project.table, policy.front.dataset)
    sample, notes = _as_sample(policy, cases), _notes(policy, cases)
    if unchecked := [k.id for k in in_force(policy.knock_outs) if not sample.can_run(k)]:
        notes.append(f"Left out {listing(unchecked)}: the live cases lack their columns.")
        policy = replace(policy, knock_outs=tuple(filter(sample.can_run, policy.knock_outs)))
    training = scored_cases(policy, samples[Rows.TRAINING])
    live, matches = scored_cases(policy, sample, training), sample.matches(rule_set)
    reference = training.where(comparable(training, live))

    grouping, names = _grouped(policy, cases, grouping or (Grouping.MONTH if by_month else None))
    periods = [
        _period(name, rule_set, matches, live.where(names == name), reference)
        for name in names.categories
    ]
    trained = _period(
        "Training", rule_set, samples[Rows.TRAINING].matches(rule_set), training, training
    )
    total = _period("All live cases", rule_set, matches, live, reference)
    held_out = samples.get(Rows.TEST, samples[Rows.TRAINING])
    populations = Populations(
        live,
        training,
        scored_cases(policy, held_out, training),
        held_out.part.phrase,
        _latest(policy, cases, live),
        float(np.mean(_learnt(policy, cases))),
    )
    columns = _column_drifts(project, policy, sample, live, reference)
    return Monitoring(
        rule_set.rules,
        trained,
        total,
        tuple(periods),
        grouping is not Grouping.BATCH,
        _decayed(rule_set, trained, total, periods),
        (*notes, REFUSALS),
        grouping,
        judge(populations, columns, maturity(policy, live, cases.months), project.dictionary),
    )


def live_sample(policy: Policy) -> Sample | None:
    """The live cases, with every column that all their files have."""
    cases = _shared_cases(policy)
    return _as_sample(policy, cases) if cases else None


def _shared_cases(policy: Policy) -> LiveCases | None:
    frames = [policy.live.batches[n].frame for n in policy.live.counted]
    frames = [frame for frame in frames if set(policy.rule_set.columns) <= set(frame.columns)]
    shared = [name for name in frames[0] if all(name in f for f in frames)] if frames else []
    return live_cases(policy.live, shared) if shared else None


def _as_sample(policy: Policy, cases: LiveCases) -> Sample:
    dataset = policy.front.dataset
    has_test = bool(np.isin(cases.project_rows, dataset.test_rows).any())
    frame, naming = cases.frame, tuple[str, ...]()
    if all(policy.live.batches[n].has_identifiers for n in policy.live.counted):
        naming = () if CASE in frame else (CASE,)
        frame = frame.assign(**dict.fromkeys(naming, cases.keys))
    weights = live_weights(frame, dataset.settings)
    weights = None if weights is None else weights / weights.mean()
    rows = np.arange(len(cases))
    return Sample(Rows.LIVE, frame, rows, cases.outcome, has_test, naming, weights=weights)


def decay(training: RuleRecord, live: RuleRecord, combination: Combination) -> str:
    """Why a rule has decayed; empty if there is no sure sign that it has.

    A fixed least precision would condemn every risk rule where bad loans are rare, and a worse
    year every safe one. So a rule's edge is its log odds ratio against the cases it does not
    match, and it has decayed when even the 95% bound is below half its edge in training.
    """
    if live.matched < MIN_HITS or not training.matched:
        return ""
    (trained, _), (edge, error) = _edge(training), _edge(live)
    is_measurable = live.matched < live.rows and 0 < live.class_rows < live.rows
    if is_measurable and edge + Z_95 * error < max(trained, 0) / 2:
        return (
            f"its cases have {math.exp(edge):.2f} times the others' odds of turning out as it "
            f"says, against {math.exp(trained):.2f} in training"
        )
    upper = wilson_interval(*live.trials)[1]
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


def _grouped(
    policy: Policy, cases: LiveCases, grouping: Grouping | None
) -> tuple[Grouping, pd.Categorical]:
    if grouping and grouping is not Grouping.BATCH and (cases.months != "").any():
        return group_months(cases.months, grouping)
    names = [f"{n}. {batch.name}" for n, batch in enumerate(policy.live.batches, start=1)]
    batches = pd.Categorical.from_codes(cases.batches, names)
    return Grouping.BATCH, batches.remove_unused_categories()


def _latest(policy: Policy, cases: LiveCases, live: ScoredCases) -> tuple[str, ScoredCases] | None:
    """Grouped automatically, so that the verdict does not depend on the periods on show."""
    names = _grouped(policy, cases, Grouping.AUTOMATIC)[1]
    dated = names.categories.drop(NO_DATE, errors="ignore")
    return (dated[-1], live.where(names == dated[-1])) if len(dated) > 1 else None


def _period(
    name: str, rule_set: RuleSet, matches: Mask, cases: ScoredCases, reference: ScoredCases
) -> Period:
    """`matches` covers the whole sample that the cases come from."""
    known, is_weighted = cases.known, bool(np.any(cases.weights != 1))
    weights = known.weights if is_weighted else None
    pairs = zip(rule_set.rules, matches[:, known.positions], strict=True)
    return Period(
        name,
        len(cases),
        len(known),
        int(known.bad.sum()),
        auc(known.bad, known.scores, weights),
        score_psi(reference, cases),
        tuple(share(matched, cases.weights) for matched in matches[:, cases.positions]),
        tuple(rule_record(rule, matched, known.bad, weights) for rule, matched in pairs),
        cases.approval_rate,
        cases.expected_bad_rate,
        cases.bad_rate if is_weighted else None,
    )


def _column_drifts(
    project: Project, policy: Policy, sample: Sample, live: ScoredCases, reference: ScoredCases
) -> tuple[ColumnDrift, ...]:
    dataset = policy.front.dataset
    rows = dataset.development_rows[reference.positions]
    own = {test.column for rule in policy.rule_set.active for test in rule.conditions}
    own.update(knock_out_columns(in_force(policy.knock_outs)))
    drifts = [
        column_drift(
            bins,
            (dataset.codes[rows, position], reference.weights),
            (sample.frame[bins.column], live.weights),
            bins.column in own,
            project.dictionary,
        )
        for position, bins in enumerate(dataset.bins)
        if bins.column in sample.frame
    ]
    return tuple(sorted(drifts, key=lambda drift: (not drift.is_in_policy, -drift.psi)))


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


def _were_training_rows(policy: Policy, cases: LiveCases) -> Mask:
    parts = policy.front.dataset.parts[cases.project_rows]
    return (cases.project_rows >= 0) & np.isin(parts, (Part.TRAINING, Part.UNDERSAMPLED))


def _learnt(policy: Policy, cases: LiveCases) -> Mask:
    return _were_training_rows(policy, cases) | np.isin(cases.batches, policy.live.learnt_from)


def _notes(policy: Policy, cases: LiveCases) -> list[str]:
    notes = []
    if trained := int(_were_training_rows(policy, cases).sum()):
        notes.append(f"{trained:,} of these cases were training rows, which flatters the rules.")
    if learnt := [policy.live.batches[n].name for n in policy.live.learnt_from]:
        notes.append(f"An update learnt from {listing(learnt, most=3)}, which flatters its rules.")
    if cases.left_out:
        notes.append(f"Left out {counted(cases.left_out, 'case')} that lack a column of the rules.")
    dataset = policy.front.dataset
    if live_weights(cases.frame, dataset.settings) is not None:
        notes.append("Shares, rates and Gini are weighted; counts are of rows.")
    elif weight_column(dataset.settings):
        notes.append("Each live case counts once, as not every file has the weight column.")
    if where := dataset.settings.where:
        notes.append(f"Development rows met the filter {where}. Live cases are not filtered.")
    return notes
