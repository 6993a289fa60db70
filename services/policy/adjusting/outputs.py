"""An output as the user types it, and what is doubtful about one."""

import re
from collections.abc import Mapping
from dataclasses import replace

from rulegrove.models.policy.edits import SetOutput
from rulegrove.models.policy.outputs import Output
from rulegrove.models.project import Project
from rulegrove.services.data.formulas.parsing import code_remarks, unseen_categories
from rulegrove.services.data.preparing.later_events import telling_names
from rulegrove.services.policy.adjusting.editing import policy_of
from rulegrove.services.policy.adjusting.knock_out_checks import quote_text
from rulegrove.services.policy.adjusting.knock_out_codes import bound_in
from rulegrove.services.policy.adjusting.result_checks import (
    check_output,
    check_results,
    namesake_remarks,
)
from rulegrove.services.policy.deciding.knock_outs import formula_of
from rulegrove.services.policy.deciding.results import RISK_GRADE, grades_of, result_name
from rulegrove.services.runtime.phrases import quoted


def typed_output(name: str, formula: str, project: Project) -> Output:
    policy = policy_of(project)
    output = bound_in(Output(name.strip(), formula), project, policy)
    check_output(output, project, policy)
    check_results(policy, replace(policy, outputs=(output,)), SetOutput(output))
    return output


def output_doubts(output: Output, project: Project) -> list[str]:
    formula = formula_of(output)
    later = [
        f"By its name, {quoted(name)} may be known only after the decision."
        for name in telling_names(formula.columns)
    ]
    remarks = unseen_categories(formula, project.table) + code_remarks(formula)
    return remarks + later + namesake_remarks(output)


def formula_by_grade(values: Mapping[str, str], project: Project) -> str:
    """From what was typed for each grade: a number, a formula, or text in single quotes."""
    ways = [f"WHEN {quote_text(g)} THEN {v.strip()}" for g, v in values.items() if v.strip()]
    return f"CASE {result_name(RISK_GRADE, project.table)} {' '.join(ways)} END" * bool(ways)


def values_by_grade(formula: str, project: Project) -> dict[str, str]:
    """Empty unless `formula_by_grade` wrote it."""
    grades = grades_of(policy_of(project))
    starts = (
        {name: re.escape(f" WHEN {quote_text(name)} THEN ") for name in grades.names}
        if grades
        else {}
    )
    found = {
        name: re.search(f"{start}(.*?) (WHEN '|END$)", formula) for name, start in starts.items()
    }
    values = {name: match[1] for name, match in found.items() if match}
    return values if formula_by_grade(values, project) == formula else {}
