"""The safe defaults in a scorecard: for categories without evidence, for blanks and for age."""

import math

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.bins import Bins, CategoryBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.rules import CategorySet
from rulegrove.models.search.scorecard import BinnedColumn
from rulegrove.models.settings.rules import Direction, RuleSettings
from rulegrove.models.settings.scorecard import Binning
from rulegrove.services.methods.scorecard.binning import Outcomes
from rulegrove.services.rules.category_evidence import proven_risky


def unproven_categories(fine: Bins, values: pd.Series, outcomes: Outcomes) -> frozenset[str]:
    """Those that may not lose points by name. In an order, its neighbours speak for a category."""
    if not isinstance(fine, CategoryBins):
        return frozenset()
    unordered = {name for group in fine.groups[fine.n_ordered :] for name in group}
    return frozenset(unordered - proven_risky(values, outcomes.bad, outcomes.weights))


def with_unproven_apart(
    binning: Binning, values: pd.Series, outcomes: Outcomes, unproven: frozenset[str]
) -> Binning:
    """They leave the bins that are riskier than the average, and form one of their own."""
    if len(binning.groups) < 2:
        return binning
    average = np.average(outcomes.bad, weights=outcomes.weights)
    safe, risky, apart = [], [], list[str]()
    for group in binning.groups:
        if outcomes.counted(CategorySet("", group), values).bad_rate <= average:
            safe.append(group)
        else:
            risky.append(tuple(name for name in group if name not in unproven))
            apart += [name for name in group if name in unproven]
    groups = tuple(filter(None, (*safe, tuple(apart), *risky)))
    return binning.changed(groups=groups) if apart else binning


def safe_risks(
    column: BinnedColumn, unproven: frozenset[str], dataset: Dataset, settings: RuleSettings
) -> Numbers:
    """Each bin's risk, which is minus its weight of evidence unless a safe default forbids that."""
    risks, n_bins = -column.woe, column.binning.n_bins
    for position, group in enumerate(column.binning.groups):
        if unproven.issuperset(group):
            risks[position] = min(risks[position], 0)
    direction = dataset.directions(settings).get(column.column)
    if direction and column.binning.cuts and column.column not in settings.scorecard.bins:
        # The bad rates keep the direction, but the smoothing of a pure bin might not.
        accumulate = np.maximum if direction is Direction.RAISES_RISK else np.minimum
        risks[:n_bins] = accumulate.accumulate(risks[:n_bins])
    return with_blank_unrewarded(risks, column, dataset)


def with_blank_unrewarded(
    risks: Numbers, column: BinnedColumn, dataset: Dataset, whole: bool = False
) -> Numbers:
    """A blank's bin gets at least the average of the others. `whole` rounds that up."""
    if None not in column.apart or not dataset.guards_blank(column.column):
        return risks
    blank = column.binning.n_bins + column.apart.index(None)
    sizes = np.array([each.goods + each.bads for each in column.bins])
    sizes[blank] = 0
    average = float(sizes @ risks / sizes.sum()) if sizes.any() else 0.0
    raised = risks.copy()
    raised[blank] = max(risks[blank], math.ceil(average - 1e-9) if whole else average)
    return raised
