"""The rules command: a saved project's rule set."""

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rulegrove.models.errors import InputError
from rulegrove.models.metrics import RuleRecord, RuleSetMetrics
from rulegrove.models.project import Project, RulesInContext
from rulegrove.models.rules import Combination, Rule
from rulegrove.models.search.evidence import RuleEvidence
from rulegrove.services.cli.output import print_json, warn
from rulegrove.services.cli.scorecard import scorecard_document
from rulegrove.services.data.metrics import wilson_interval
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.rules.evidence import evidence_for
from rulegrove.services.rules.wording import describe_condition, describe_rule


def register(commands: Any) -> None:
    parser = commands.add_parser("rules", help="show a project's rules and their figures")
    parser.add_argument("project", type=Path, metavar="P.grove")
    parser.add_argument(
        "--table", action="store_true", help="list each rule with all its figures, not the sheet"
    )
    parser.add_argument("--json", action="store_true")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from rulegrove.services.cli.summary import print_rules
    from rulegrove.services.projects.grove import open_project

    project = open_project(options.project).in_use
    rules = project.working_rules
    if rules is None:
        raise InputError(f"{options.project.name} has no rules. Fit again to get some.")
    if options.json:
        print_json(_document(project, rules))
    else:
        print_rules(project, options.table)
    front = project.working_front
    if front and not front.is_current(project.settings):
        warn("These rules are out of date: settings have changed since they were built.")


def _document(project: Project, rules: RulesInContext) -> dict[str, object]:
    """A rule's own figures are those on training rows; "test" holds the same on test rows."""
    rule_set, assessment = rules.rule_set, assess_in(project, rules)
    training, test = (assessment.training, assessment.test) if assessment else (None, None)
    has_points = rule_set.combination is Combination.POINTS
    front = project.working_front
    evidence = evidence_for(front, rule_set)
    entries: list[dict[str, object]] = [
        {
            "id": rule.id,
            "text": describe_rule(rule, project.dictionary, raw=True),
            "conditions": [
                {**asdict(c), "text": describe_condition(c, project.dictionary, raw=True)}
                for c in rule.conditions
            ],
            "class": "bad" if rule.predicts_bad else "good",
            "points": rule.weight if has_points else None,
            "enabled": rule.enabled,
            **(_record(rule, training.records[position]) if training else {}),
            "test": test and _record(rule, test.records[position]),
            "evidence": _evidence(evidence[position]) if evidence else None,
            "source_tree": rule.source_tree,
        }
        for position, rule in enumerate(rule_set.rules)
    ]
    members = project.front.members if project.front else ()
    document: dict[str, object] = {
        "method": rule_set.combination,
        "base_points": rule_set.base if has_points else None,
        "flagged_above": rules.as_applied.cutoff,
        "rules": entries,
        "scorecard": scorecard_document(project),
        "training": training and _overall(training),
        "test": test and _overall(test),
        "front": [
            {
                "rules": len(member.rule_set.rules),
                "conditions": member.rule_set.n_conditions,
                "training_auc": member.training_auc,
                "estimated_auc": member.estimated_auc,
            }
            for member in members
        ],
        "teacher": rules.teacher and rules.teacher.kind,
        "imitates": bool(project.working_front and project.working_front.settings.imitate),
        "trends": {own.column: own.trend for own in front.trends} if front else {},
        "model_part": front and front.model_part and asdict(front.model_part),
    }
    if rule_set.decides:
        return document
    # Late, like all that only some projects need.
    from rulegrove.services.cli.predictions import prediction_document

    return document | prediction_document(project, rules, entries)


def _evidence(evidence: RuleEvidence | None) -> dict[str, object] | None:
    if evidence is None:
        return None
    return {
        "points_interval": (evidence.low, evidence.high),
        "selection_frequency": evidence.frequency,
        "weak": evidence.is_weak,
    }


def _record(rule: Rule, record: RuleRecord) -> dict[str, object]:
    return {
        "rows": record.matched,
        "coverage": record.coverage,
        "precision": record.precision,
        "precision_interval": wilson_interval(*record.trials),
        "lift": record.class_lift,
        "bad_rate": record.bad_rate(rule.predicts_bad),
        "bad_rate_lift": record.lift(rule.predicts_bad),
    }


def _overall(metrics: RuleSetMetrics) -> dict[str, object]:
    own = metrics.classification
    return {
        "rows": own.confusion.rows,
        **{name: getattr(own, name) for name in ("auc", "gini", "ks")},
        **{
            name: getattr(own.confusion, name) for name in ("accuracy", "precision", "recall", "f1")
        },
        "auc_interval": metrics.auc_interval[1:],
        "forest_auc": metrics.forest_auc,
        "auc_over_forest_interval": metrics.auc_over_forest[1:],
        "agreement": metrics.agreement,
        "covered": metrics.covered,
        "fidelity": {
            "r2": metrics.log_odds_r2,
            "agreement": metrics.agreement,
            "declines_recovered": metrics.declines_recovered,
        },
    }
