"""The rule sheet on a terminal."""

from rulegrove.models.project import Project
from rulegrove.services.cli.output import print_fields
from rulegrove.services.policy.deciding.deployed import working_policy
from rulegrove.services.presenting.policy import policy_summary
from rulegrove.services.presenting.sheet.table import project_sheet


def print_sheet(project: Project) -> None:
    """Below the policy's terms."""
    policy = working_policy(project)
    sheet = project_sheet(project, policy.units, policy.context.dataset)
    print(*sheet.within(policy_summary(project)), "", sep="\n")
    print_fields(sheet.fields, *sheet.footnotes)
