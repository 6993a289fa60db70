"""Formulas may read a policy's results, so no edit may take those away or change their unit."""

import re

from sqlglot import exp

from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.outputs import Output
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.table import category_key
from rulegrove.services.data.formulas.checking import RESULT_PREFIX
from rulegrove.services.data.formulas.parsing import compared_texts
from rulegrove.services.data.result_names import is_result_name
from rulegrove.services.policy.adjusting.conditions import barred
from rulegrove.services.policy.deciding.decisions import DECISIONS
from rulegrove.services.policy.deciding.knock_outs import formula_of
from rulegrove.services.policy.deciding.outputs import possible_values
from rulegrove.services.policy.deciding.results import (
    AFTER_DECIDING,
    DECISION,
    PROBABILITY,
    RISK_GRADE,
    SCALED_SCORE,
    SCORE,
    results_of,
)
from rulegrove.services.runtime.phrases import listing, quoted

MAX_OUTPUTS = 20
OUTPUT_NAME = re.compile(r"[A-Za-z]\w{0,29}", re.ASCII)  # What every engine and SAS can hold.
WORKING_NAME = re.compile(r"rg[_\d].*|(bad|good)_votes|vote_share|risk", re.IGNORECASE)
NEEDS = {
    PROBABILITY: "Points rules",
    SCALED_SCORE: "Points rules and a score scale",
    RISK_GRADE: "Points rules and grades",
}


def check_results(before: Policy, after: Policy, edit: edits.Edit) -> None:
    terms: tuple[KnockOut | Output, ...] = (*after.knock_outs, *after.outputs)
    other_units = {
        SCORE: before.rule_set.combination is not after.rule_set.combination,
        SCALED_SCORE: before.scale != after.scale,
    }
    for term in terms:
        is_old = term in (*before.knock_outs, *before.outputs)
        cure = " Change or remove it first." * is_old
        for name in formula_of(term).results:
            uses = f"{_title(term)} uses {name}"
            if name not in (*results_of(after), DECISION):
                raise InputError(f"{uses}, which needs {NEEDS[name]}.{cure}")
            if is_old and other_units.get(name) and not isinstance(edit, edits.RestoreVersion):
                raise InputError(f"{uses}, whose numbers would then mean other risks.{cure}")
        if not is_old and any(not 0 <= limit <= 1 for limit in _probability_limits(term)):
            raise InputError("A probability lies between 0 and 1: for 20%, write 0.2.")
        known = {RISK_GRADE: after.grades.names if after.grades else (), DECISION: DECISIONS}
        for column, text in compared_texts(formula_of(term)):
            values = known.get(column.name.removeprefix(RESULT_PREFIX), ())
            if column.meta.get("is_result") and category_key(text) not in map(category_key, values):
                raise InputError(
                    f"{_title(term)} looks for '{text}', which is not among "
                    f"{listing(values, most=12)}.{cure}"
                )


def _probability_limits(term: KnockOut | Output) -> list[float]:
    """The numbers with which the probability itself is compared."""
    return [
        float(side.to_py())
        for column in formula_of(term).tree.find_all(exp.Column)
        if column.meta.get("is_result") and column.name.removeprefix(RESULT_PREFIX) == PROBABILITY
        if isinstance(column.parent, exp.Predicate)
        for side in column.parent.iter_expressions()
        if side.is_number
    ]


def check_output(output: Output, project: Project, policy: Policy) -> None:
    name = quoted(output.name)
    if not OUTPUT_NAME.fullmatch(output.name):
        raise InputError(
            "An output's name starts with a letter, and has at most 30 letters from A to Z, digits "
            "and underscores, such as credit_limit."
        )
    is_taken = is_result_name(output.name) or WORKING_NAME.fullmatch(output.name)
    if is_taken or project.table.find_column(output.name):
        raise InputError(f"The data or the results have a column {name}. Choose another name.")
    if sum(not is_named(other, output.name) for other in policy.outputs) >= MAX_OUTPUTS:
        raise InputError(f"A policy can have at most {MAX_OUTPUTS} outputs.")
    for column in output.columns:
        if why := barred(column.name, project, policy):
            raise InputError(f"The output {name} cannot use {quoted(column.name)}: {why}.")
    values = possible_values(output) if formula_of(output).kind == "text" else ()
    if any(value.key == "column" for value in values):
        raise InputError(
            "Write each text that an output gives in single quotes, as in "
            "CASE WHEN risk_grade = 'A' THEN 'prime' ELSE 'standard' END."
        )


def require_probabilities(policy: Policy) -> None:
    if PROBABILITY not in results_of(policy):
        raise InputError("This needs Points rules, as only they give a probability of bad.")


def is_named(output: Output, name: str) -> bool:
    return category_key(output.name) == category_key(name)


def namesake_remarks(term: KnockOut | Output) -> list[str]:
    return [
        f"{quoted(column.name)} is the data's column. For the policy's own, write "
        f"{RESULT_PREFIX}{category_key(column.name)}."
        for column in term.columns
        if category_key(column.name) in AFTER_DECIDING
    ]


def _title(term: KnockOut | Output) -> str:
    if isinstance(term, KnockOut):
        return f"Knock-out {term.id}" if term.id else "The condition"
    return f"The output {quoted(term.name)}"
