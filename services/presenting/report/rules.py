"""The sections on the rules: the sheet for the committee, and the table for the appendix."""

from collections.abc import Iterator

from rulegrove.services.data.derived import formulas_needed
from rulegrove.services.policy.deciding.wording import UNSEEN_VALUES
from rulegrove.services.presenting.fields import only, row_fields, without
from rulegrove.services.presenting.report.blocks import Block, Bullets, Text, small, subheading
from rulegrove.services.presenting.report.evidence import Evidence
from rulegrove.services.presenting.rules import (
    COVERAGE_TIP,
    INTERVAL_TIP,
    PRECISION_TIP,
    brief_table,
    evidence_table,
    rule_table,
)
from rulegrove.services.presenting.sheet.table import project_sheet


def sheet(evidence: Evidence) -> Iterator[Block]:
    """Below the policy's terms, if the rules decide."""
    policy, project = evidence.policy, evidence.project
    found = project_sheet(project, policy.units, evidence.front.dataset)
    yield Bullets(found.among_terms(project))
    if found.lines:
        yield without(found.fields, "rules")
    yield from map(small, found.footnotes)
    if formulas := formulas_needed(evidence.project.table, policy.all_columns):
        yield subheading("Derived columns that the policy uses")
        rows = [[policy.dictionary.name(name), formula.text] for name, formula in formulas.items()]
        yield row_fields(["Column", "Formula"], rows)
        yield small("A missing value, or a division by zero, gives a missing value.")


def table(evidence: Evidence) -> Iterator[Block]:
    policy = evidence.policy
    fields = rule_table(policy.units, policy.dictionary, evidence.metrics, evidence.front)
    yield Text(policy.units.describe_score())
    yield evidence_table(fields) + [field for field in brief_table(fields) if field.part]
    tips = [COVERAGE_TIP, PRECISION_TIP, UNSEEN_VALUES]
    if only(fields, "frequency"):
        tips += [INTERVAL_TIP, *(field.tip for field in only(fields, "frequency", "rule"))]
    yield small(" ".join(tips))
