"""The workbook of rules for a number or many classes."""

from io import BytesIO

import xlsxwriter

from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.exporting.stamp import stamp_of
from rulegrove.services.presenting.fields import Field, Fields, row_fields, without
from rulegrove.services.presenting.predictions import (
    UNSEEN_VALUES,
    confusion_fields,
    prediction_metric_fields,
    prediction_table,
)
from rulegrove.services.presenting.sheet.table import project_sheet
from rulegrove.services.presenting.workbook.contents import condition_fields
from rulegrove.services.presenting.workbook.rule_sheet import add_rule_sheet
from rulegrove.services.presenting.workbook.sheets import add_sheet, add_sign_off
from rulegrove.services.rules.predictions import Predictions, assess_predictions
from rulegrove.services.rules.wording import describe_combination, describe_rule


def prediction_workbook(policy: Deployed) -> bytes:
    content, stamp, rule_set = BytesIO(), stamp_of(policy), policy.rule_set
    parts = assess_predictions(policy.project, policy.context)
    bases = zip(rule_set.classes, rule_set.class_bases, strict=True)
    terms: list[tuple[str, str | float]] = [
        ("Data", policy.project.table.name),
        ("Outcome", str(policy.context.dataset.settings.target)),
        ("Prediction", describe_combination(rule_set)),
        *([(f"Base of {name}", base) for name, base in bases] or [("Base", rule_set.base)]),
        ("Never seen in training", UNSEEN_VALUES),
        *stamp.facts.items(),
    ]
    sheets = {
        "Rules": _rules(policy, parts),
        "Conditions": condition_fields(policy),
        "Terms": row_fields(["Item", "Value"], terms),
        "Fit": prediction_metric_fields(rule_set, parts),
    }
    for part, metrics in parts.items():
        if metrics.confusion:
            sheets[f"Confusion, {part}"] = confusion_fields(rule_set.classes, metrics.confusion)
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet = project_sheet(policy.project, policy.units, policy.context.dataset)
        add_rule_sheet(book, sheet, sheet.among_terms(policy.project), stamp)
        for name, fields in sheets.items():
            add_sheet(book, name, fields, stamp)
        add_sign_off(book, stamp)
    return content.getvalue()


def _rules(policy: Deployed, parts: Predictions) -> Fields:
    """With a column of numbers for each class, so that a sheet can add them up."""
    rules, rule_set = policy.rules, policy.rule_set
    table = prediction_table(rule_set, policy.dictionary, parts, policy.project.front)
    effects = [
        Field(f"Points for {name}", [rule.class_points[k] for rule in rules])
        for k, name in enumerate(rule_set.classes)
    ]
    return [
        Field("Rule", [rule.id for rule in rules]),
        Field("If", [describe_rule(rule, policy.dictionary) for rule in rules]),
        *(effects or [Field("Amount", [rule.weight for rule in rules])]),
        *without(table, "rule", "conditions", "effect"),
    ]
