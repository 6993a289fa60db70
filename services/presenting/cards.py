"""Headline figures, and the four that set a rule set beside its model."""

import math
from dataclasses import dataclass, replace

from rulegrove.models.metrics import Assessment
from rulegrove.models.project import RulesInContext
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.services.presenting.model import count_leaves, describe_fidelity
from rulegrove.services.runtime.phrases import counted, figure, percent


@dataclass(frozen=True, slots=True)
class Card:
    title: str
    value: str
    detail: str = ""
    tip: str = ""


def summary_cards(rules: RulesInContext, assessment: Assessment | None) -> list[Card]:
    rule_set, leaves = rules.rule_set, count_leaves(rules.model) if rules.model else 0
    size = Card(
        "Size",
        counted(len(rule_set.active), "rule"),
        counted(rule_set.n_conditions, "condition")
        + (f"\nmodel: {leaves:,} rules" if leaves else ""),
        "Every leaf of the model is a rule." if leaves else "",
    )
    if assessment is None:
        return [size]
    part, metrics = assessment.parts.popitem()
    rows = part.phrase
    _, low, high = metrics.auc_interval
    excess, least, most = metrics.auc_over_forest
    auc = Card(
        f"Rules' AUC, {rows}",
        figure(metrics.classification.auc),
        f"95%: {figure(low)} to {figure(high)}\n" * (low <= high)
        + f"Gini {figure(metrics.classification.gini)}, KS {figure(metrics.classification.ks)}",
        "The chance that a bad row scores higher than a good one. 0.5 is guessing, 1 is perfect.",
    )
    covered = f"a rule applies to {percent(metrics.covered, 0)}"
    if math.isnan(metrics.forest_auc):
        accuracy = percent(metrics.classification.confusion.accuracy)
        return [auc, Card(f"Accuracy, {rows}", accuracy, covered), size]
    lead = "rules ahead" if least > 0 else "model ahead" if most < 0 else "no clear difference"
    rival = Card(
        f"Model's AUC, {rows}",
        figure(metrics.forest_auc),
        f"rules {excess:+z.3f} ± {(most - least) / 2:.3f}\n{lead}" if least <= most else "held out",
        "Below it: how far the rules are ahead (+) or behind (−), with the 95% margin. If the "
        "margin is the larger, these rows cannot tell the two apart.",
    )
    agreement = Card(
        f"They agree, {rows}",
        percent(metrics.agreement),
        f"on whom to decline\n{covered}",
        "The share of rows that rules and model both decline, or both approve.",
    )
    if rules.model is None or rules.model.kind is TeacherKind.FOREST:
        return [auc, rival, size, agreement]
    recovered = f"{percent(metrics.declines_recovered, 0)} of its declines found"
    agreement = replace(agreement, detail=recovered, tip=describe_fidelity(metrics, part))
    if rules.model.all_settings.teacher.without_outcome:
        tip = "The share of the variance of the model's log-odds that the rules explain."
        fit = Card(f"Fidelity, {rows}", figure(metrics.log_odds_r2), "R² of the log-odds", tip)
        return [fit, size, agreement]
    if not math.isnan(metrics.log_odds_r2):
        agreement = replace(
            agreement, detail=f"R² of the log-odds {figure(metrics.log_odds_r2, 2)}\n{recovered}"
        )
    return [auc, rival, size, agreement]
