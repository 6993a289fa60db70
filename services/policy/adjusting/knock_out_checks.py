"""What a knock-out may test, and what is doubtful about one."""

import re
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal

from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.policy.knock_outs import KnockOut, KnockOutDecision
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.table import Kind, Table, kind_of
from rulegrove.services.data.formulas.checking import RESULT_PREFIX
from rulegrove.services.data.formulas.parsing import code_remarks, quote_name, unseen_categories
from rulegrove.services.data.preparing.later_events import telling_names
from rulegrove.services.policy.adjusting.conditions import barred
from rulegrove.services.policy.adjusting.knock_out_codes import bound_in
from rulegrove.services.policy.adjusting.result_checks import check_results, namesake_remarks
from rulegrove.services.policy.adjusting.samples import training_sample
from rulegrove.services.policy.deciding.knock_outs import formula_of, knock_out_columns
from rulegrove.services.policy.deciding.results import BEFORE_DECIDING, PROBABILITY, SCORE
from rulegrove.services.runtime.phrases import percent, quoted

MAX_KNOCK_OUTS = 100
MAX_WORDING, MAX_CODE = 500, 60
LARGE_SHARE = 0.5
PERCENTAGE = re.compile(r"(\d*\.?\d+) *%")


def knock_out_for(
    formula: str, decision: KnockOutDecision, project: Project, policy: Policy
) -> KnockOut:
    """A new knock-out, or the policy's own with this condition, switched on and so deciding."""
    new = bound_in(KnockOut(free_knock_out_id(policy), formula, decision), project, policy)
    same = _same_condition(new, policy)
    return replace(same, decision=decision, enabled=True) if same else new


def refer_if_missing(column: str, project: Project, policy: Policy) -> KnockOut:
    return knock_out_for(f"{quote_name(column)} IS NULL", "refer", project, policy)


def comparison(column: str, operator: str, value: str, table: Table) -> str:
    """A formula from its parts. The value is as typed, and empty for IS NULL."""
    value = value.strip()
    result = BEFORE_DECIDING.get(column.removeprefix(RESULT_PREFIX))
    kind = kind_of(table.frame[column]) if column in table.frame else result
    is_probability = column not in table.frame and column.removeprefix(RESULT_PREFIX) == PROBABILITY
    if is_probability and (percentage := PERCENTAGE.fullmatch(value)):
        value = f"{Decimal(percentage[1]) / 100:f}"
    elif value and kind is not Kind.NUMBER:
        value = quote_text(value)
    return f"{quote_name(column)} {operator} {value}".rstrip()


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def free_knock_out_id(policy: Policy) -> str:
    """A name that none has ever had, so that the log stays unambiguous."""
    taken = {knock_out.id for knock_out in policy.knock_outs}
    for change in policy.log:
        if isinstance(change.edit, edits.SetKnockOut):
            taken.add(change.edit.knock_out.id)
        elif isinstance(change.edit, edits.Import):
            taken |= {knock_out.id for knock_out in change.edit.knock_outs or ()}
    return next(f"K{n}" for n in range(1, len(taken) + 2) if f"K{n}" not in taken)


def testable_columns(project: Project, policy: Policy) -> list[str]:
    """To offer in lists, which columns without any value would only clutter."""
    filled = (column.name for column in project.table.columns if column.distinct)
    return [name for name in filled if not barred(name, project, policy)]


def check_knock_out(knock_out: KnockOut, project: Project, policy: Policy) -> None:
    check_knock_out_columns([knock_out], project, policy)
    if same := _same_condition(knock_out, policy):
        raise InputError(f"Knock-out {same.id} has this very condition. Change that one instead.")
    if sum(other.id != knock_out.id for other in policy.knock_outs) >= MAX_KNOCK_OUTS:
        raise InputError(f"A policy can have at most {MAX_KNOCK_OUTS} knock-outs.")
    if len(knock_out.reason) > MAX_WORDING or len(knock_out.code) > MAX_CODE:
        raise InputError(f"Wording can have {MAX_WORDING} characters, and a code {MAX_CODE}.")
    if knock_out.code and not knock_out.reason and not knock_out.columns:
        raise InputError("A knock-out on the score alone needs a wording to go with its code.")
    check_results(policy, replace(policy, knock_outs=(knock_out,)), edits.SetKnockOut(knock_out))


def check_knock_out_columns(
    knock_outs: Iterable[KnockOut], project: Project, policy: Policy
) -> None:
    for knock_out in knock_outs:
        for name in knock_out_columns([knock_out]):
            if why := barred(name, project, policy):
                flags = "" if name == project.settings.data.target else "See fit --use."
                raise InputError(
                    f"Knock-out {knock_out.id} cannot test {quoted(name)}: {why}.", flags
                )


def knock_out_doubts(knock_out: KnockOut, project: Project, policy: Policy) -> list[str]:
    """Signs of a slip. None of them forbids the knock-out."""
    doubts = unseen_categories(formula_of(knock_out), project.table)
    later = telling_names(tuple(column.name for column in knock_out.columns))
    doubts += [
        f"By its name, {quoted(name)} may be known only after the decision." for name in later
    ]
    if policy.scale and SCORE in formula_of(knock_out).results:
        doubts.append("score is unscaled, and higher for riskier. Your scale is scaled_score.")
    if len(project.table):
        sample = training_sample(project.table, policy.front.dataset)
        share = sample.fired(knock_out, policy).mean()
        if share > LARGE_SHARE:
            doubts.append(f"It stops {percent(share)} of the training rows.")
        elif not share and not doubts:
            doubts.append("It stops no training row, so its effect cannot be measured.")
    return doubts + code_remarks(formula_of(knock_out)) + namesake_remarks(knock_out)


def _same_condition(knock_out: KnockOut, policy: Policy) -> KnockOut | None:
    others = (other for other in policy.knock_outs if other.id != knock_out.id)
    return next((k for k in others if formula_of(k).tree == formula_of(knock_out).tree), None)
