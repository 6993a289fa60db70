"""A rule set beside its forest, in four figures."""

import math

from rulegrove.gui.widgets.cards import Card
from rulegrove.models.metrics import Assessment
from rulegrove.models.project import RulesInContext
from rulegrove.services.runtime.phrases import counted, figure, percent


def summary_cards(rules: RulesInContext, assessment: Assessment | None) -> list[Card]:
    rule_set, forest = rules.rule_set, rules.forest
    size = Card(
        "Size",
        counted(len(rule_set.active), "rule"),
        counted(rule_set.n_conditions, "condition")
        + (f"\nforest: {forest.trees.n_leaves:,} rules" if forest else ""),
        "Every leaf of the forest is a rule." if forest else "",
    )
    if assessment is None:
        return [size]
    metrics, rows = (
        assessment.test or assessment.training,
        "test" if assessment.test else "training",
    )
    _, low, high = metrics.auc_interval
    excess, least, most = metrics.auc_over_forest
    own = Card(
        f"Rules' AUC, {rows} rows",
        figure(metrics.classification.auc),
        f"95%: {figure(low)} to {figure(high)}\n" * (low <= high)
        + f"Gini {figure(metrics.classification.gini)}, KS {figure(metrics.classification.ks)}",
        "The chance that a bad row scores higher than a good one. 0.5 is guessing, 1 is perfect.",
    )
    covered = f"a rule applies to {percent(metrics.covered, 0)}"
    if math.isnan(metrics.forest_auc):
        accuracy = percent(metrics.classification.confusion.accuracy)
        return [own, Card(f"Accuracy, {rows} rows", accuracy, covered), size]
    lead = "rules ahead" if least > 0 else "forest ahead" if most < 0 else "no clear difference"
    rival = Card(
        f"Forest's AUC, {rows} rows",
        figure(metrics.forest_auc),
        f"rules {excess:+z.3f} ± {(most - least) / 2:.3f}\n{lead}"
        if least <= most
        else "out of bag",
        "Below it: how far the rules are ahead (+) or behind (−), with the 95% margin. If the "
        "margin is the larger, these rows cannot tell the two apart.",
    )
    agreement = Card(
        f"They agree, {rows} rows",
        percent(metrics.agreement),
        f"on whom to flag\n{covered}",
        "The share of rows that rules and forest both flag, or both pass.",
    )
    return [own, rival, size, agreement]
