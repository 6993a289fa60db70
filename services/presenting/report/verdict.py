"""What a validator should weigh: the points for attention, and the limitations."""

from collections.abc import Iterator

import numpy as np

from rulegrove.models.metrics import Rows
from rulegrove.models.policy.monitoring import State
from rulegrove.services.data.metrics import share, share_interval
from rulegrove.services.policy.deciding.decisions import decide
from rulegrove.services.policy.monitoring.drift import psi_state, score_psi
from rulegrove.services.policy.monitoring.periods import date_column
from rulegrove.services.presenting.report import safeguards, teacher
from rulegrove.services.presenting.report.blocks import (
    Block,
    Bullets,
)
from rulegrove.services.presenting.report.evidence import Evidence
from rulegrove.services.presenting.report.monitoring import live_concerns
from rulegrove.services.rules.evidence import evidence_for
from rulegrove.services.rules.scoring import probability
from rulegrove.services.runtime.phrases import counted, figure, listing, percent

FEW_BAD_ROWS = 100
WIDE_AUC_GAP = 0.05
MANY_WITHOUT_A_VOTE = 0.05
WIDE_RATE_GAP = 0.1  # As a share of the observed bad rate.


def concerns(evidence: Evidence) -> Iterator[str]:
    for check in (
        live_concerns,
        safeguards.concerns,
        _about_groups,
        teacher.concerns,
        _about_testing,
        _about_shift,
        _about_calibration,
        _about_use,
        _about_weak_rules,
    ):
        yield from check(evidence)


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
    if metrics and Rows.TEST not in metrics:
        yield "There are no test rows. Every figure is from training rows, and so is optimistic."
    if Rows.TEST in metrics:
        test, training = metrics[Rows.TEST].classification, metrics[Rows.TRAINING].classification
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
    if sample is None or not policy.is_points or evidence.is_recalibrated:
        return
    risks, weights = probability(sample.scores(policy.rule_set)), sample.weights
    predicted, observed = float(np.average(risks, weights=weights)), share(sample.bad, weights)
    low, high = share_interval(sample.bad, weights)
    if not low <= predicted <= high and abs(predicted - observed) > WIDE_RATE_GAP * observed:
        yield (
            f"The points predict a bad rate of {percent(predicted)} on the {sample.part.phrase}, "
            f"where {percent(observed)} are bad. If rules were edited, refit the points."
        )


def _about_groups(evidence: Evidence) -> Iterator[str]:
    for column, groups in evidence.groups.items():
        if below := [f"{group.name} ({figure(group.ratio)})" for group in groups if group.is_below]:
            yield (
                f"By {evidence.policy.dictionary.name(column)}, approval is below four fifths of "
                f"the highest group's for: {listing(below)}."
            )


def _about_shift(evidence: Evidence) -> Iterator[str]:
    if Rows.TEST in (scored := evidence.scored):
        value = score_psi(scored[Rows.TRAINING], scored[Rows.TEST])
        if psi_state(value, len(scored[Rows.TEST]), len(scored[Rows.TRAINING])) >= State.WATCH:
            yield f"Scores have moved from the training to the test rows (PSI {figure(value)})."


def _about_weak_rules(evidence: Evidence) -> Iterator[str]:
    rule_set = evidence.policy.rule_set
    pairs = zip(rule_set.rules, evidence_for(evidence.front, rule_set), strict=False)
    if weak := [rule.id for rule, own in pairs if rule.enabled and own and own.is_weak]:
        yield f"The evidence for these rules is weak: {listing(weak)}. See the appendix."


def _about_use(evidence: Evidence) -> Iterator[str]:
    if evidence.metrics and not evidence.policy.is_points:
        part, metrics = list(evidence.metrics.items())[-1]
        if (silent := 1 - metrics.covered) > MANY_WITHOUT_A_VOTE:
            decision = decide(np.array([0.5]), evidence.policy.cutoffs)[0]
            yield f'No rule applies to {percent(silent)} of the {part.noun}. They get "{decision}".'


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
    if evidence.front.dataset.weights is not None:
        items.append("Shares, rates and metrics are weighted, and are only as good as the weights.")
    if where := evidence.front.dataset.settings.where:
        items.append(f"The policy was built and tested only where {where}.")
    if evidence.policy.is_points:
        items.append("Probabilities reflect a past bad rate, and go wrong when it moves.")
    else:
        items.append("A vote gives few distinct scores, and no estimate of an applicant's risk.")
    if evidence.sample is None:
        items.append(
            "The project was saved without customer data. Its figures are those kept on saving "
            "it, and all that needs rows is left out."
        )
    yield Bullets([*items, *_not_examined(evidence)])


def _not_examined(evidence: Evidence) -> Iterator[str]:
    """In place of sections that would be empty."""
    if evidence.sample is None:
        return
    if not evidence.groups:
        yield "No column is marked as protected, so approval rates by group were not examined."
    if date_column(evidence.project) is None:
        yield "No column is marked as the date of the loan, so there are no vintages."
    if evidence.monitoring is None:
        yield "No real outcomes have been imported yet, so the policy is untried on live cases."
