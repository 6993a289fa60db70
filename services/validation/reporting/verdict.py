"""What a validator should read first and last: the summary, its warnings, and the limitations."""

from collections.abc import Iterator

import numpy as np

from rulegrove.services.data.metrics import wilson_interval
from rulegrove.services.data.preparing.leakage import find_leaks
from rulegrove.services.data.preparing.roles import looks_protected
from rulegrove.services.policy.adjusting.curves import decision_groups
from rulegrove.services.policy.adjusting.samples import TEST, TRAINING
from rulegrove.services.policy.deciding.decisions import decide
from rulegrove.services.policy.deciding.wording import describe_cutoffs
from rulegrove.services.policy.monitoring.monitor import LEAST_PSI_CASES, PSI_SHIFT
from rulegrove.services.rules.scoring import probability
from rulegrove.services.runtime.phrases import counted, figure, listing, percent, quoted
from rulegrove.services.validation.reporting import teacher
from rulegrove.services.validation.reporting.blocks import (
    Block,
    Bullets,
    Headlines,
    Text,
    subheading,
    warning,
)
from rulegrove.services.validation.reporting.evidence import Evidence

FEW_BAD_ROWS = 100
WIDE_AUC_GAP = 0.05
MANY_WITHOUT_A_VOTE = 0.05
WIDE_RATE_GAP = 0.1  # As a share of the observed bad rate.


def summary(evidence: Evidence) -> Iterator[Block]:
    policy = evidence.policy
    conditions = counted(policy.rule_set.n_conditions, "condition")
    headlines = [
        ("Points rules" if policy.is_points else "Voting rules", str(len(policy.rules)), conditions)
    ]
    if evidence.metrics:
        rows, metrics = list(evidence.metrics.items())[-1]
        found = metrics.classification
        headlines += [
            ("AUC", figure(found.auc), f"model {figure(metrics.forest_auc)}"),
            ("Gini", figure(found.gini), f"KS {figure(found.ks)}"),
        ]
        if evidence.counts is not None:
            approved = decision_groups(evidence.counts, policy.cutoffs)[0]
            bad = f"{percent(approved.bad_rate)} of them bad"
            headlines.append(("Approved", percent(approved.share), bad))
    yield Headlines(headlines)
    measured = (
        f"These figures are from {found.confusion.rows:,} {rows}. " if evidence.metrics else ""
    )
    yield Text(measured + describe_cutoffs(policy.cutoffs))
    checks = (teacher.concerns, _about_testing, _about_calibration, _about_columns, _about_use)
    if concerns := [concern for check in checks for concern in check(evidence)]:
        yield subheading("Points for attention")
        yield from map(warning, concerns)


def _about_testing(evidence: Evidence) -> Iterator[str]:
    policy, metrics = evidence.project.policy, evidence.metrics
    if policy and (guided := policy.edits_with_test_visible):
        yield (
            "Test figures were on screen while rules were edited by hand "
            f"({counted(len(guided), 'change')}, marked in the change log). They may have guided "
            "those edits, and so may be optimistic."
        )
    if policy and policy.learnt_with != policy.front.dataset.settings:
        yield (
            "The rules were imported, or learnt with other data settings. The test rows may have "
            "helped to make them."
        )
    if metrics and TEST not in metrics:
        yield "There are no test rows. Every figure is from training rows, and so is optimistic."
    if TEST in metrics:
        test, training = metrics[TEST].classification, metrics[TRAINING].classification
        if (bad := test.confusion.true_positives + test.confusion.false_negatives) < FEW_BAD_ROWS:
            yield f"The test set has only {counted(bad, 'bad row')}, so its figures are rough."
        if training.auc - test.auc > WIDE_AUC_GAP:
            yield (
                f"The AUC falls from {figure(training.auc)} on training rows to "
                f"{figure(test.auc)} on test rows."
            )
    if evidence.front.stopped_early:
        yield "The search was stopped early. A full one might have found better rules."


def _about_calibration(evidence: Evidence) -> Iterator[str]:
    sample, policy = evidence.sample, evidence.policy
    if sample is None or not policy.is_points:
        return
    predicted = float(probability(sample.scores(policy.rule_set)).mean())
    observed = float(sample.bad.mean())
    low, high = wilson_interval(int(sample.bad.sum()), len(sample))
    if not low <= predicted <= high and abs(predicted - observed) > WIDE_RATE_GAP * observed:
        yield (
            f"The points predict a bad rate of {percent(predicted)} on the {sample.name}, where "
            f"{percent(observed)} are bad. If rules were edited, refit the points."
        )


def _about_columns(evidence: Evidence) -> Iterator[str]:
    tested, project = evidence.policy.conditions, evidence.project
    if protected := [f"{quoted(c)} ({trait})" for c in tested if (trait := looks_protected(c))]:
        yield (
            f"By their names, the rules test protected traits: {listing(protected)}. "
            "Check that the law allows this."
        )
    if evidence.sample is not None:
        leaks = find_leaks(project.table, project.settings.data, evidence.progress)
        if suspects := [
            f"{quoted(name)} ({leaks[name].rstrip('.')})" for name in tested if name in leaks
        ]:
            yield f"The rules test what may be unknown at the decision: {listing(suspects)}."


def _about_use(evidence: Evidence) -> Iterator[str]:
    if evidence.metrics and not evidence.policy.is_points:
        rows, metrics = list(evidence.metrics.items())[-1]
        if (silent := 1 - metrics.covered) > MANY_WITHOUT_A_VOTE:
            decision = decide(np.array([0.5]), evidence.policy.cutoffs)[0]
            yield f'No rule applies to {percent(silent)} of the {rows}. They get "{decision}".'
    if (live := evidence.monitoring) is None:
        return
    if decayed := [rule.id for rule in live.rules if rule.enabled and rule.id in live.decayed]:
        yield f"Decayed on live cases, but still switched on: {listing(decayed)}."
    if live.total.cases >= LEAST_PSI_CASES and live.total.psi > PSI_SHIFT:
        yield f"Live scores have shifted since training (PSI {figure(live.total.psi)})."


def limitations(evidence: Evidence) -> Iterator[Block]:
    items = [
        "The rules were learnt from cases with a known outcome, which usually means accepted "
        "applicants. No reject inference was made, so they say less about those who were refused.",
        "A rule shows an association in past data, not a cause. Its figures hold only while "
        "applicants, products and the economy stay alike.",
        "Leaving out a protected column does not make the rules fair: others can stand in for it.",
        "RuleGrove cannot tell for certain that every column was known at the decision.",
        "The log covers the policy. It does not record how often settings were changed after a "
        "look at test figures.",
    ]
    if evidence.front.dataset.settings.split == "random":
        items.append("The test is not out of time. Rules often do worse on later applicants.")
    if evidence.policy.is_points:
        items.append("Probabilities reflect the training rows' bad rate, and drift when it does.")
    else:
        items.append("A vote gives few distinct scores, and no estimate of an applicant's risk.")
    if evidence.sample is None:
        items.append("The project holds no customer data. Its figures are those kept on saving it.")
    yield Bullets(items)
