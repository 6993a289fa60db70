"""The live record: the verdict, the policy and each rule by period, and its rivals."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask
from rulegrove.models.dataset import Part
from rulegrove.models.metrics import Rows
from rulegrove.models.policy.monitoring import ColumnDrift, Grouping, Monitoring, Period
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.services.data.metrics import auc, share
from rulegrove.services.data.preparing.weights import weight_column
from rulegrove.services.policy.adjusting.grading import grade_records
from rulegrove.services.policy.adjusting.samples import Sample, project_samples, sample_of
from rulegrove.services.policy.deciding.knock_outs import in_force, knock_out_columns
from rulegrove.services.policy.monitoring.cases import (
    LiveCases,
    in_population,
    live_weights,
    shared_cases,
)
from rulegrove.services.policy.monitoring.decay import decay, holds, paired_records, rule_records
from rulegrove.services.policy.monitoring.drift import column_drift, score_psi
from rulegrove.services.policy.monitoring.maturity import maturity
from rulegrove.services.policy.monitoring.mix_findings import intake_of
from rulegrove.services.policy.monitoring.outcome_findings import Development, training_flatters
from rulegrove.services.policy.monitoring.periods import NO_DATE, periods_of
from rulegrove.services.policy.monitoring.rivals import compare_with_rivals
from rulegrove.services.policy.monitoring.scored import (
    ScoredCases,
    as_predicted,
    drifted,
    scored_cases,
)
from rulegrove.services.policy.monitoring.verdict import LiveBook, judge
from rulegrove.services.runtime.phrases import counted, listing

CASE = "Case"
ALL_CASES = "All live cases"
REFUSALS = "Refused applicants usually have no outcome, so live figures describe accepted ones."


def monitor(project: Project, grouping: Grouping = Grouping.MONTH) -> Monitoring | None:
    """None without live cases. Every figure is that of the policy as it stands now."""
    policy = project.policy
    cases = policy and shared_cases(policy.live, policy.rule_set.columns)
    if policy is None or not cases:
        return None
    rule_set, samples = policy.rule_set, project_samples(project.table, policy.front.dataset)
    sample, notes = _as_sample(policy, cases), _notes(policy, cases)
    if unchecked := [k.id for k in in_force(policy.knock_outs) if not sample.can_run(k)]:
        notes.append(f"Left out {listing(unchecked)}: the live cases lack their columns.")
        policy = sample.runnable(policy)
    training_sample = samples[Rows.TRAINING]
    held_out = samples.get(Rows.TEST, training_sample)
    book, training, development_matches = _book(project, policy, cases, sample, samples)
    live, matches = book.cases, sample.matches(rule_set)
    if outsiders := int(np.count_nonzero(~book.in_population)):
        notes.append(f"The verdict leaves out {counted(outsiders, 'case')} outside the row filter.")

    def period(name: str, chosen: Mask) -> Period:
        alike = book.intake.comparable(live.where(chosen & book.in_population))
        mature = share(book.maturity.is_mature, among=chosen)
        return _period(name, rule_set, matches, live.where(chosen), score_psi(*alike), mature)

    grouping, names = periods_of(policy.live, cases, grouping)
    compared = live.where(book.is_fair)  # Immature loans too: they are the same for both sides.
    rivals, left_out = compare_with_rivals(
        project, policy, training_sample, (held_out, book.development.held_out), (sample, compared)
    )
    decayed, holding = _rule_states(rule_set, book, development_matches, matches)
    return Monitoring(
        rule_set.rules,
        _period("Training", rule_set, training_sample.matches(rule_set), training, 0.0, 1.0),
        period(ALL_CASES, np.ones(len(live), dtype=bool)),
        tuple(period(name, names == name) for name in names.categories),
        grouping,
        judge(book, _column_drifts(project, policy, sample, book), project.dictionary),
        decayed,
        holding,
        rivals,
        book.maturity.window,
        (*notes, *left_out, REFUSALS),
        tuple(grade_records(policy, training_sample)),
        tuple(grade_records(policy, sample, book.is_judged)),
    )


def live_book(project: Project) -> LiveBook | None:
    """The cases as the verdict judges them, in the order of `live_sample`."""
    policy = project.policy
    cases = policy and shared_cases(policy.live, policy.rule_set.columns)
    if policy is None or not cases:
        return None
    sample, samples = (
        _as_sample(policy, cases),
        project_samples(project.table, policy.front.dataset),
    )
    return _book(project, sample.runnable(policy), cases, sample, samples)[0]


def live_sample(policy: Policy) -> Sample | None:
    """The live cases, with every column that all their files have."""
    cases = shared_cases(policy.live, policy.rule_set.columns)
    return _as_sample(policy, cases) if cases else None


def _as_sample(policy: Policy, cases: LiveCases) -> Sample:
    dataset = policy.front.dataset
    has_test = bool(np.isin(cases.project_rows, dataset.test_rows).any())
    frame, naming = cases.frame, tuple[str, ...]()
    if all(policy.live.batches[n].has_identifiers for n in policy.live.counted):
        naming = () if CASE in frame else (CASE,)
        frame = frame.assign(**dict.fromkeys(naming, cases.keys))
    rows, weights = np.arange(len(cases)), live_weights(frame, dataset.settings)
    are_whole = dataset.weights_are_counts and weights is not None and not (weights % 1).any()
    return sample_of(Rows.LIVE, frame, rows, cases.outcome, weights, are_whole, has_test, naming)


def _book(
    project: Project,
    policy: Policy,
    cases: LiveCases,
    sample: Sample,
    samples: dict[Rows, Sample],
) -> tuple[LiveBook, ScoredCases, Mask]:
    """With the training rows, and the rules' matches on its development rows."""
    dataset, training = policy.front.dataset, scored_cases(policy, samples[Rows.TRAINING])
    held_out = samples.get(Rows.TEST, samples[Rows.TRAINING])
    live = scored_cases(policy, sample, drifted(training, policy.drift))
    found, inside = maturity(policy, cases, live), in_population(project.table, dataset, cases)
    is_learnt = np.isin(cases.batches, policy.live.learnt_from)
    added = live.where(is_learnt & (cases.project_rows < 0) & found.is_mature & inside).known
    development, on_rows = _development(project, policy, training, held_out, added)
    periods, is_known = periods_of(policy.live, cases)[1], ~np.isnan(live.outcome)
    book = LiveBook(
        live,
        development,
        intake_of(training, live.where(inside), cases.batches),
        found,
        inside,
        is_learnt | _were_training_rows(policy, cases),
        _latest(periods, inside),
        _latest(periods, inside & found.is_mature & is_known),
    )
    return book, training, np.hstack([on_rows, sample.matches(policy.rule_set)])


def _development(
    project: Project, policy: Policy, training: ScoredCases, held_out: Sample, learnt: ScoredCases
) -> tuple[Development, Mask]:
    """With the rules' matches on the project's rows. Cases that an update learnt from follow."""
    dataset = policy.front.dataset
    used = np.union1d(dataset.development_rows, dataset.test_rows)
    weights = dataset.weights_of(used)
    whole = Sample(Rows.ALL, project.table.frame, used, dataset.outcome[used], weights=weights)
    past = drifted(training, policy.drift)
    rows, test = (scored_cases(policy, sample, past) for sample in (whole, held_out))
    is_flattered = training_flatters(policy.rule_set, training, test)
    if policy.front.all_settings.teacher.without_outcome:
        rows, test, is_flattered = (
            as_predicted(rows, policy.drift),
            as_predicted(test, policy.drift),
            False,
        )
    weights = learnt.weights.astype(rows.weights.dtype)  # Counts stay counts.
    learnt = replace(learnt, positions=learnt.positions + len(used), weights=weights)
    rows = rows.followed_by(learnt)
    fair = drifted(test.followed_by(learnt) if is_flattered else rows, policy.drift)
    is_points = policy.rule_set.combination is Combination.POINTS
    return Development(rows, test, fair, is_points), whole.matches(policy.rule_set)


def _latest(periods: pd.Categorical, among: Mask) -> tuple[str, Mask] | None:
    """The periods are the automatic ones, so that the verdict does not depend on those on show."""
    dated = periods[among].remove_unused_categories().categories.drop(NO_DATE, errors="ignore")
    return (dated[-1], periods == dated[-1]) if len(dated) > 1 else None


def _period(
    name: str, rule_set: RuleSet, matches: Mask, cases: ScoredCases, psi: float, mature: float
) -> Period:
    """`matches` covers the whole sample that the cases come from."""
    known = cases.known
    return Period(
        name,
        len(cases),
        len(known),
        int(known.bad.sum()),
        auc(known.bad, known.scores, known.weights if known.is_weighted else None),
        psi,
        tuple(share(matched, cases.weights) for matched in matches[:, cases.positions]),
        rule_records(rule_set, matches, cases),
        cases.approval_rate,
        cases.expected_bad_rate,
        cases.bad_rate,
        mature,
    )


def _column_drifts(
    project: Project, policy: Policy, sample: Sample, book: LiveBook
) -> tuple[ColumnDrift, ...]:
    dataset = policy.front.dataset
    training, live = book.intake.comparable(book.cases.where(book.in_population))
    rows = dataset.development_rows[training.positions]
    tested = {test.column for rule in policy.rule_set.active for test in rule.conditions}
    tested.update(knock_out_columns(in_force(policy.knock_outs)))
    drifts = [
        column_drift(
            bins,
            (dataset.codes[rows, position], training.weights),
            (sample.frame[bins.column].take(live.positions), live.weights),
            bins.column in tested,
            project.dictionary,
        )
        for position, bins in enumerate(dataset.bins)
        if bins.column in sample.frame and len(live) and len(training)
    ]
    return tuple(sorted(drifts, key=lambda drift: (not drift.is_in_policy, -drift.psi)))


def _rule_states(
    rule_set: RuleSet, book: LiveBook, development_matches: Mask, matches: Mask
) -> tuple[dict[str, str], frozenset[str]]:
    """Why rules have decayed, and those that surely have not.

    The latest period is judged alone too, as a long good record would hide a recent fall.
    """
    development, decayed = (book.development.rows, development_matches), {}
    for name, chosen in filter(None, [book.latest_mature, (ALL_CASES, book.is_judged)]):
        cases = book.cases.where(book.is_judged & chosen)
        records = paired_records(rule_set, development, (cases, matches))
        for rule, (before, now) in zip(rule_set.rules, records, strict=True):
            if why := decay(before, now, rule_set.combination, is_second_look=name != ALL_CASES):
                decayed[rule.id] = f"{name}: {why}."
    pairs = zip(rule_set.rules, records, strict=True)
    holding = {rule.id for rule, both in pairs if holds(*both) and not book.is_unfair}
    return decayed, frozenset(holding - set(decayed))


def _were_training_rows(policy: Policy, cases: LiveCases) -> Mask:
    parts = policy.front.dataset.parts[cases.project_rows]
    return (cases.project_rows >= 0) & np.isin(parts, (Part.TRAINING, Part.UNDERSAMPLED))


def _notes(policy: Policy, cases: LiveCases) -> list[str]:
    notes = []
    if trained := int(_were_training_rows(policy, cases).sum()):
        notes.append(
            f"{trained:,} of these cases were training rows, which flatters their figures."
        )
    if learnt := [policy.live.batches[n].name for n in policy.live.learnt_from]:
        notes.append(f"An update learnt from {listing(learnt, most=3)}, which flatters its rules.")
    if policy.drift:
        notes.append(
            "The policy was recalibrated, so only outcomes that came later can test its bad rates."
        )
    if cases.left_out:
        notes.append(f"Left out {counted(cases.left_out, 'case')} that lack a column of the rules.")
    dataset = policy.front.dataset
    if live_weights(cases.frame, dataset.settings) is not None:
        notes.append("Shares, rates and Gini are weighted; counts are of rows.")
    elif weight_column(dataset.settings):
        notes.append("Each live case counts once, as not every file has the weight column.")
    return notes
