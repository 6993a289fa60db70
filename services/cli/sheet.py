"""The rule sheet on a terminal."""

from rulegrove.models.project import Project
from rulegrove.services.cli.output import print_fields
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.sheet.table import project_sheet

TABLE_HINT = "For each rule's coverage and evidence, see: rules --table"


def print_sheet(project: Project) -> None:
    """Below the policy's terms, if the rules decide."""
    rules = project.working_rules
    assert rules is not None
    units = ScoreUnits.in_project(rules.rule_set, project)
    sheet = project_sheet(project, units, rules.dataset)
    print(*sheet.among_terms(project), "", sep="\n")
    print_fields(sheet.fields, *sheet.footnotes)
