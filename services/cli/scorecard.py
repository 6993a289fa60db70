"""A scorecard's table for the terminal, and as JSON."""

from dataclasses import asdict

from rulegrove.models.project import Project
from rulegrove.services.cli.output import print_fields
from rulegrove.services.methods.scorecard.table import bin_rows, columns_in_use
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.scorecard import bin_fields


def print_scorecard(project: Project) -> bool:
    """False if the working rules are not a scorecard as it was fitted."""
    front, rules = project.working_front, project.working_rules
    if not (front and front.scorecard and rules and _member(project) is not None):
        return False
    used = columns_in_use(front.scorecard, rules.rule_set)
    bins = [row for column in used for row in bin_rows(column, rules.rule_set, project.dictionary)]
    print("On training rows:")
    print_fields(bin_fields(bins, ScoreUnits.in_project(rules.rule_set, project)))
    return True


def scorecard_document(project: Project) -> list[dict[str, object]] | None:
    front, member = project.working_front, _member(project)
    if not (front and front.scorecard) or member is None:
        return None
    rule_set = front.members[member].rule_set
    return [
        {
            "column": column.column,
            "used": column.column in rule_set.columns,
            "left_out": column.exclusion,
            "iv": column.information_value,
            "coefficient": front.scorecard.coefficients[member].get(column.column),
            "bins": [asdict(row) for row in bin_rows(column, rule_set, project.dictionary)],
        }
        for column in front.scorecard.columns
    ]


def _member(project: Project) -> int | None:
    front, rules = project.working_front, project.working_rules
    members = enumerate(front.members if front else ())
    return next((i for i, own in members if rules and own.rule_set == rules.rule_set), None)
