"""What a bank decided by before: past decisions or an existing score, in a column of its data."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.table import Kind, as_categories, category_key
from rulegrove.services.data.column_names import name_words
from rulegrove.services.data.metrics import total
from rulegrove.services.data.preparing.lender_opinion import is_instalment, lender_opinions
from rulegrove.services.data.reading.stacking import stacked
from rulegrove.services.policy.adjusting.editing import policy_of
from rulegrove.services.policy.adjusting.existing_scores import existing_scores, ranking
from rulegrove.services.policy.adjusting.samples import Sample, training_sample
from rulegrove.services.policy.deciding.decisions import DECISIONS, DECLINE, REFER
from rulegrove.services.runtime.phrases import quoted

MAX_DECISION_VALUES = 20
MIN_REFUSALS, MAX_REFUSALS_WITH_OUTCOME = 20, 0.05
_APPROVALS = r"approv|accept|grant|booked|genehmigt|bewilligt|通过|批准"
_REFUSALS = r"declin|reject|refus|denied|abgelehnt|拒绝"
_DECISIONS = rf"{_APPROVALS}|{_REFUSALS}|decision|underwrit|entscheid|审批"
_YES = {"yes", "y", "true", "1"}


@dataclass(frozen=True, slots=True)
class PastDecisions:
    column: str
    approving: tuple[str, ...]  # The values that mean approved.


@dataclass(frozen=True, slots=True)
class ExistingScore:
    column: str
    training: Sample  # Its rows say which end is risky.
    settings: DataSettings

    @classmethod
    def of(cls, column: str, project: Project) -> "ExistingScore":
        training = training_sample(project.table, policy_of(project).front.dataset)
        return cls(column, training, project.settings.data)

    def risks(self, sample: Sample) -> Numbers:
        """Higher for riskier, and NaN without a score."""
        known = self.training.frame[[self.column]]
        both = stacked([known, sample.values(self.column).to_frame()])
        risks, _ = ranking(self.column, replace(self.training, frame=both), self.settings)
        return risks[len(known) :]


Incumbent = PastDecisions | ExistingScore


def incumbent_in(name: str, project: Project) -> Incumbent:
    if (column := project.table.find_column(name)) is None:
        raise InputError(f"There is no column {quoted(name)}.")
    if column.name == project.settings.data.target:
        raise InputError(f"{quoted(column.name)} is the outcome, and no decision or score.")
    if column.name not in decision_columns(project):
        return ExistingScore.of(column.name, project)
    return PastDecisions(column.name, approving_values(column.name, project))


def score_columns(project: Project) -> list[str]:
    """Those marked as existing scores, then those that are named like the bank's own grades."""
    usable = [c.name for c in project.table.columns if c.kind in (Kind.NUMBER, Kind.CATEGORY)]
    named = (name for name in lender_opinions(usable) if not is_instalment(name))
    return list(dict.fromkeys([*existing_scores(project), *named]))


def decision_columns(project: Project) -> list[str]:
    """Those whose name or values speak of decisions, or that say who never had an outcome."""
    table, found = project.table, []
    for column in table.columns:
        name, has_few = column.name, 2 <= column.distinct <= MAX_DECISION_VALUES
        if has_few and column.kind is not Kind.DATE and name != project.settings.data.target:
            labels = table.frame[name].cat.categories if column.kind is Kind.CATEGORY else ()
            words = [*name_words(name), *map(category_key, labels)]
            if any(re.match(_DECISIONS, word) for word in words) or _refusing(name, project):
                found.append(name)
    return found


def approving_values(name: str, project: Project) -> tuple[str, ...]:
    """A first guess at the values that mean approved."""
    labels = [str(label) for label in as_categories(project.table.frame[name]).categories]
    if worded := tuple(label for label in labels if re.match(_APPROVALS, category_key(label))):
        return worded
    refusing = _refusing(name, project) or [
        label for label in labels if re.match(_REFUSALS, category_key(label))
    ]
    if refusing:
        return tuple(
            x for x in labels if x not in refusing and not category_key(x).startswith(REFER)
        )
    means_refused = any(re.match(_REFUSALS, word) for word in name_words(name))
    return tuple(label for label in labels if (category_key(label) in _YES) != means_refused)


def _refusing(name: str, project: Project) -> list[str]:
    """The values that have no outcomes, if they account for most rows that lack one."""
    target = project.table.frame.get(project.settings.data.target)
    if target is None or (is_unknown := target.isna().to_numpy()).sum() < MIN_REFUSALS:
        return []
    values = pd.Series(is_unknown).groupby(as_categories(project.table.frame[name]), observed=True)
    unknown, rows = values.sum(), values.size()
    refusing = unknown[unknown >= (1 - MAX_REFUSALS_WITH_OUTCOME) * rows]
    return list(map(str, refusing.index)) if refusing.sum() > is_unknown.sum() / 2 else []


def past_decisions(values: pd.Series, approving: Collection[str]) -> pd.Categorical:
    """Any other value declined, unless it says "refer". A missing value is no decision."""
    labels, approved = as_categories(values), {category_key(label) for label in approving}
    keys = [category_key(label) for label in labels.categories]
    codes = [0 if key in approved else 1 if key.startswith(REFER) else 2 for key in keys]
    return pd.Categorical.from_codes(np.array([*codes, -1])[labels.codes], DECISIONS)


def approving_as_many(risks: Numbers, decisions: pd.Categorical, sample: Sample) -> pd.Categorical:
    """The safest by `risks`, as many as `decisions` approve. Equal scores stay together."""
    is_scored, codes = ~np.isnan(risks), np.full(len(risks), -1)
    if is_scored.any():
        places = np.unique(risks[is_scored], return_inverse=True)[1]
        sizes = np.bincount(places, None if sample.weights is None else sample.weights[is_scored])
        wanted = total(is_scored & (decisions.codes == 0), sample.weights)
        n_approved = np.abs(np.append(0, sizes.cumsum()) - wanted).argmin()
        codes[is_scored] = np.where(places < n_approved, 0, DECISIONS.index(DECLINE))
    return pd.Categorical.from_codes(codes, DECISIONS)
