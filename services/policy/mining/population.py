"""The rows among which rules are mined and measured."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from sqlglot import exp

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.policy.mining import APPROVED, DECLINED, EVERYONE, POPULATIONS, MiningRequest
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.table import Kind
from rulegrove.services.data.formulas.evaluation import holds
from rulegrove.services.data.preparing.row_filter import parse_filter
from rulegrove.services.policy.adjusting.conditions import barred
from rulegrove.services.policy.adjusting.curves import amount_column
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.policy.deciding import decisions


def rows_among(request: MiningRequest, project: Project, policy: Policy, sample: Sample) -> Mask:
    if request.among == EVERYONE:
        return np.ones(len(sample), dtype=bool)
    if request.among == APPROVED:
        return np.asarray(sample.decisions(policy) == decisions.APPROVE)
    if request.among == DECLINED:  # A knock-out is the bank's firm word, and not for review.
        by_score = sample.decisions(replace(policy, knock_outs=())) == decisions.DECLINE
        return np.asarray(by_score & (sample.forced(policy) == 0))
    formula = parse_filter(request.among, project.table, project.settings.data)
    return holds(formula, project.table.frame)[sample.rows]


def scope_of(request: MiningRequest, project: Project, policy: Policy) -> str:
    """The formula that mined rules are to keep to, since they were tried on no other rows.

    Empty where that would change nothing, or where it cannot be asked of a new applicant.
    """
    if request.among in POPULATIONS:
        return ""
    formula = parse_filter(request.among, project.table, project.settings.data)
    dates = {column.name for column in project.table.columns if column.kind is Kind.DATE}
    if any(name in dates or barred(name, project, policy) for name in formula.columns):
        return ""
    if holds(formula, project.table.frame)[policy.front.dataset.development_rows].all():
        return ""
    return f"({request.among})" if isinstance(formula.tree, exp.Or) else request.among


def without_knock_outs(policy: Policy, formulas: Collection[str]) -> Policy:
    """As it would be had these not been adopted."""
    others = tuple(k for k in policy.knock_outs if k.formula not in formulas)
    return replace(policy, knock_outs=others)


def amounts_of(project: Project) -> Numbers | None:
    """For every row of the table. A blank amount counts as 0, as in the profit."""
    name = amount_column(project)
    return None if name is None else np.nan_to_num(project.table.frame[name].to_numpy()).clip(0)
