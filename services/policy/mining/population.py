"""The rows among which rules are mined and measured."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from sqlglot import exp

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.policy.edits import SetKnockOut
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.mining import APPROVED, DECLINED, EVERYONE, POPULATIONS, MiningRequest
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.table import Kind
from rulegrove.services.policy.adjusting.conditions import barred
from rulegrove.services.policy.adjusting.curves import amount_column
from rulegrove.services.policy.adjusting.knock_out_codes import bound_in
from rulegrove.services.policy.adjusting.result_checks import check_results
from rulegrove.services.policy.adjusting.samples import Sample, training_sample
from rulegrove.services.policy.deciding import decisions
from rulegrove.services.policy.deciding.knock_outs import formula_of


def rows_among(request: MiningRequest, project: Project, policy: Policy, sample: Sample) -> Mask:
    if request.among == EVERYONE:
        return np.ones(len(sample), dtype=bool)
    if request.among == APPROVED:
        return np.asarray(sample.decisions(policy) == decisions.APPROVE)
    if request.among == DECLINED:  # A knock-out is the bank's firm word, and not for review.
        by_score = sample.decisions(replace(policy, knock_outs=())) == decisions.DECLINE
        return np.asarray(by_score & (sample.forced(policy) == 0))
    return sample.fired(_as_knock_out(request.among, project, policy), policy)


def scope_of(request: MiningRequest, project: Project, policy: Policy) -> str:
    """The formula that mined rules are to keep to, since they were tried on no other rows.

    Empty where that would change nothing, or where it cannot be asked of a new applicant.
    """
    if request.among in POPULATIONS:
        return ""
    scope = _as_knock_out(request.among, project, policy)
    formula = formula_of(scope)
    dates = {column.name for column in project.table.columns if column.kind is Kind.DATE}
    if any(name in dates or barred(name, project, policy) for name in formula.columns):
        return ""
    if training_sample(project.table, policy.front.dataset).fired(scope, policy).all():
        return ""
    return f"({request.among})" if isinstance(formula.tree, exp.Or) else request.among


def _as_knock_out(condition: str, project: Project, policy: Policy) -> KnockOut:
    """So that it can also test the policy's score or grade."""
    knock_out = bound_in(KnockOut("", condition, "decline"), project, policy)
    check_results(policy, replace(policy, knock_outs=(knock_out,)), SetKnockOut(knock_out))
    return knock_out


def without_knock_outs(policy: Policy, formulas: Collection[str]) -> Policy:
    """As it would be had these not been adopted."""
    others = tuple(k for k in policy.knock_outs if k.formula not in formulas)
    return replace(policy, knock_outs=others)


def amounts_of(project: Project) -> Numbers | None:
    """For every row of the table. A blank amount counts as 0, as in the profit."""
    name = amount_column(project)
    return None if name is None else np.nan_to_num(project.table.frame[name].to_numpy()).clip(0)
