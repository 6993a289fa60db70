"""Read a column of scores or grades as a ranking. Only training rows say which end is risky."""

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import Kind, kind_of
from rulegrove.services.data.metrics import auc
from rulegrove.services.data.preparing.ordered_categories import order_by_spelling
from rulegrove.services.data.preparing.roles import columns_with_role
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.teachers.score_column import codes_for_no_score, without_codes

# Letters may be mere codes, so an order that the user did not set must keep
# this share of the training Gini.
TRUE_ORDER_SHARE = 0.8
PRIOR_ROWS = 20  # A category's bad rate is pulled to the overall one as if by so many rows.


def existing_scores(project: Project) -> list[str]:
    by_role = columns_with_role(project.table, project.settings.data, Role.EXISTING_SCORE)
    named = project.comparison.columns if project.comparison else ()
    return list(dict.fromkeys([*by_role, *(name for name in named if name in project.table.frame)]))


def ranking(column: str, training: Sample, settings: DataSettings) -> tuple[Numbers, str]:
    """Per row of the table a score that is higher for riskier, or NaN; and how it was read."""
    values = training.frame[column]
    if kind_of(values) is Kind.DATE:
        raise InputError(Message.DATES_ARE_NO_SCORE(column=column))
    if kind_of(values) is Kind.NUMBER:
        codes = codes_for_no_score(values, settings, training.rows)
        scores = without_codes(values.to_numpy(), codes)
        if training_auc(scores, training) >= 0.5:
            return scores, Message.HIGHER_IS_RISKIER(column=column)
        return -scores, Message.HIGHER_IS_SAFER(column=column)
    categories = pd.Categorical(values).remove_unused_categories()
    by_rate = _bad_rates(categories, training)
    best_lead = training_auc(by_rate, training) - 0.5
    names = list(categories.categories)
    order = [
        n for n in settings.category_orders.get(column) or order_by_spelling(names) if n in names
    ]
    if len(order) == len(names):
        codes = categories.reorder_categories(order).codes
        scores = np.where(codes < 0, np.nan, codes.astype(float))
        lead = training_auc(scores, training) - 0.5
        if lead < 0:
            scores, order = -scores, order[::-1]
        if column in settings.category_orders or abs(lead) >= TRUE_ORDER_SHARE * best_lead:
            return scores, Message.READ_IN_ORDER(column=column, safest=order[0], riskiest=order[-1])
    return by_rate, Message.RANKED_BY_BAD_RATE(column=column)


def training_auc(scores: Numbers, training: Sample) -> float:
    own = scores[training.rows]
    known, weights = ~np.isnan(own), training.weights
    area = auc(training.bad[known], own[known], None if weights is None else weights[known])
    if np.isnan(area):
        raise InputError(Message.SCORE_OF_ONE_CLASS())
    return area


def _bad_rates(categories: pd.Categorical, training: Sample) -> Numbers:
    weights = np.ones(len(training)) if training.weights is None else training.weights
    codes, size = categories.codes[training.rows].astype(int) + 1, len(categories.categories) + 1
    prior = PRIOR_ROWS * np.average(training.bad, weights=weights)
    bads, totals = (np.bincount(codes, own, size) for own in (weights * training.bad, weights))
    rates = (bads + prior) / (totals + PRIOR_ROWS)
    rates[0] = np.nan
    return rates[categories.codes.astype(int) + 1]
