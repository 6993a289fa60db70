"""How well a rule set does, on training and on test rows."""

from dataclasses import replace

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.metrics import Assessment, RuleRecord, RuleSetMetrics
from rulegrove.models.project import Project, RulesInContext
from rulegrove.models.rules import Rule, RuleSet
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.data.metrics import (
    auc,
    auc_interval,
    classification,
    effective_rows,
    share,
    total,
)
from rulegrove.services.rules.fidelity import fidelity
from rulegrove.services.rules.scoring import Scores, covered_rows, score_rows

NO_INTERVAL = (np.nan, np.nan, np.nan)


def assess(
    rule_set: RuleSet, scores: Scores, dataset: Dataset, forest: Model | None = None
) -> Assessment:
    """`scores` covers every row of the table. On training rows the model is held out."""

    def metrics(rows: Integers, with_intervals: bool) -> RuleSetMetrics:
        bad, score, flagged = dataset.outcome[rows] == 1, scores.score[rows], scores.flagged[rows]
        matches, weights = scores.matches.take(rows, axis=1), dataset.weights_of(rows)
        pairs = zip(rule_set.rules, matches, strict=True)
        alone = RuleSetMetrics(
            classification(bad, score, flagged, weights),
            tuple(rule_record(rule, matched, bad, weights) for rule, matched in pairs),
            share(covered_rows(rule_set, matches), weights),
            auc_interval(bad, score, None, weights) if with_intervals else NO_INTERVAL,
        )
        if forest is None:
            return alone
        rival = forest.held_out[rows]
        return replace(
            alone,
            forest_auc=auc(bad, rival, weights),
            auc_over_forest=auc_interval(bad, score, rival, weights)
            if with_intervals
            else NO_INTERVAL,
            agreement=share(flagged == (rival > forest.cutoff), weights),
            **fidelity(rule_set, score, rival, forest.cutoff, weights),
        )

    # The rules were fitted to the training rows, so an interval there would mean nothing.
    test = metrics(dataset.test_rows, True) if dataset.test_rows.size else None
    return Assessment(metrics(dataset.development_rows, False), test)


def assess_in(project: Project, rules: RulesInContext) -> Assessment | None:
    """On the project's rows or, if it was saved without them, as kept then. For two classes."""
    rule_set = rules.as_applied
    if not rule_set.decides:
        return None
    if len(project.table):
        scores = score_rows(rule_set, project.table.frame)
        return assess(rule_set, scores, rules.dataset, rules.model)
    kept = {k.rule_set: k.assessment for k in project.kept_metrics if k.assessment}
    if rule_set in kept:
        return kept[rule_set]
    for other, found in kept.items():
        if replace(other, cutoff=rule_set.cutoff) == rule_set:
            test = found.test and _without_decisions(found.test)
            return Assessment(_without_decisions(found.training), test)
    return None


def _without_decisions(metrics: RuleSetMetrics) -> RuleSetMetrics:
    """What still holds of figures that were kept at another cut-off."""
    unknown = replace(metrics.classification.confusion, weighted=(np.nan,) * 4)
    ranking = replace(metrics.classification, confusion=unknown)
    return replace(metrics, classification=ranking, agreement=np.nan, declines_recovered=np.nan)


def rule_record(rule: Rule, matched: Mask, bad: Mask, weights: Numbers | None = None) -> RuleRecord:
    of_class = bad if rule.predicts_bad else ~bad
    correct = matched & of_class
    n_matched, n_correct, n_class = (int(np.count_nonzero(m)) for m in (matched, correct, of_class))
    record = RuleRecord(n_matched, n_correct, len(bad), n_class)
    if weights is None:
        return record
    sums = tuple(total(m, weights) for m in (matched, correct, np.ones_like(bad), of_class))
    evidence = effective_rows(of_class[matched], weights[matched])
    return replace(record, weighted=sums, effective_rows=evidence)
