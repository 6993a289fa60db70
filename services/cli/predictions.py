"""Rules for a number or many classes, as text for the terminal and as JSON."""

import math
from collections.abc import Sequence

from rulegrove.models.metrics import MatchedRows, PredictionMetrics, Rows
from rulegrove.models.project import Project, RulesInContext
from rulegrove.models.rules import Rule, RuleSet
from rulegrove.services.cli.output import print_fields
from rulegrove.services.cli.sheet import TABLE_HINT, print_sheet
from rulegrove.services.presenting.model_part import describe_model_part
from rulegrove.services.presenting.predictions import (
    conclude_on_predictions,
    confusion_fields,
    describe_prediction_fidelity,
    prediction_metric_fields,
    prediction_table,
)
from rulegrove.services.rules.predictions import assess_predictions
from rulegrove.services.rules.wording import describe_combination, describe_size


def print_predictions(project: Project, as_table: bool) -> None:
    rules, front = project.chosen_rules, project.front
    assert rules is not None and front is not None
    rule_set, parts = rules.rule_set, assess_predictions(project, rules)
    print(f"\n{rules.title}: {describe_size(rule_set)}")
    last = dict([*parts.items()][-1:])  # A terminal has room for one part.
    if as_table:
        print(describe_combination(rule_set), end="\n\n")
        print_fields(prediction_table(rule_set, project.dictionary, last, front))
    else:
        print_sheet(project)
        print(TABLE_HINT)
    for part, metrics in last.items():
        print()
        print_fields(prediction_metric_fields(rule_set, parts))
        if metrics.confusion:
            print(f"\nThe rules' confusion matrix on {part.phrase}")
            print_fields(confusion_fields(rule_set.classes, metrics.confusion))
        print(f"\nFidelity: {describe_prediction_fidelity(parts)}")
    if not front.settings.imitate:
        print(conclude_on_predictions(rule_set, parts, front))
    print(describe_model_part(front, rule_set))
    for note in front.notes:
        print(f"Note: {note}")


def prediction_document(
    project: Project, rules: RulesInContext, entries: Sequence[dict[str, object]]
) -> dict[str, object]:
    """What takes the place of the fields for two classes. `entries` describe the rules."""
    rule_set, parts = rules.rule_set, assess_predictions(project, rules)
    training, test = parts.get(Rows.TRAINING), parts.get(Rows.TEST)
    classes, measure = rule_set.classes, "macro_auc" if rule_set.classes else "r2"
    return {
        "flagged_above": None,
        "rules": [
            {
                **entries[position],
                **_effect(rule, rule_set),
                **(_record(rule, training.records[position]) if training else {}),
                "test": test and _record(rule, test.records[position]),
            }
            for position, rule in enumerate(rule_set.rules)
        ],
        "training": training and _overall(training),
        "test": test and _overall(test),
        "front": [
            {
                "rules": len(member.rule_set.rules),
                "conditions": member.rule_set.n_conditions,
                f"training_{measure}": member.training_auc,
                f"estimated_{measure}": member.estimated_auc,
            }
            for member in (project.front.members if project.front else ())
        ],
        "classes": classes,
        "base": dict(zip(classes, rule_set.class_bases, strict=True)) or rule_set.base,
        "bounds": [bound if math.isfinite(bound) else None for bound in rule_set.bounds],
    }


def _effect(rule: Rule, rule_set: RuleSet) -> dict[str, object]:
    if not rule_set.classes:
        return {"class": None, "amount": rule.weight}
    return {
        "class": rule_set.classes[rule.main_class],
        "points": rule.weight,
        "class_points": dict(zip(rule_set.classes, rule.class_points, strict=True)),
    }


def _record(rule: Rule, record: MatchedRows) -> dict[str, object]:
    counted = {"rows": record.rows, "coverage": record.coverage}
    if not rule.class_points:
        return counted | {"mean": record.mean}
    lift = record.mean / record.overall if record.overall else None
    return {**counted, "precision": record.mean, "lift": lift}


def _overall(metrics: PredictionMetrics) -> dict[str, object]:
    def named(measures: dict[str, float]) -> dict[str, float]:
        return {"macro_auc" if id == "auc" else id: value for id, value in measures.items()}

    return {
        "rows": metrics.rows,
        **named(metrics.measures),
        "model": named(metrics.model_measures),
        "confusion": metrics.confusion or None,
        "covered": metrics.covered,
        "fidelity": {"r2": metrics.fidelity, "agreement": metrics.agreement},
    }
