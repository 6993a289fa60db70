"""Who fares differently under two policies, and how protected groups fare under one."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask
from rulegrove.models.messages import Message
from rulegrove.models.policy.policy import Decider
from rulegrove.models.policy.scale import Scale
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import Role
from rulegrove.models.table import Kind, as_categories, kind_of, number_label
from rulegrove.services.data.metrics import auc, total
from rulegrove.services.data.preparing.outcome import TWO_CLASSES
from rulegrove.services.data.preparing.roles import assign_roles
from rulegrove.services.data.preparing.traits import traits_of
from rulegrove.services.policy.adjusting.curves import Group, group_of
from rulegrove.services.policy.adjusting.incumbents import (
    ExistingScore,
    Incumbent,
    PastDecisions,
    approving_as_many,
    past_decisions,
)
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.policy.deciding.decisions import APPROVE, DECISIONS, DECLINE, REFER
from rulegrove.services.policy.deciding.score_units import ScoreUnits

MAX_NUMBER_GROUPS = 8
MAX_CATEGORY_GROUPS = 100
FOUR_FIFTHS = 0.8
MIN_COMPARED_ROWS = 30
_NEWLY = {
    APPROVE: Message.NEWLY_APPROVED,
    REFER: Message.NEWLY_REFERRED,
    DECLINE: Message.NEWLY_DECLINED,
}
_STILL = {
    APPROVE: Message.STILL_APPROVED,
    REFER: Message.STILL_REFERRED,
    DECLINE: Message.STILL_DECLINED,
}


@dataclass(frozen=True, eq=False)
class Swap:
    group: Group
    rows: Integers  # Positions in the sample.


@dataclass(frozen=True, slots=True)
class GroupApproval:
    name: str
    rows: int
    approved: Group  # Its share is of this group's rows.
    ratio: float  # Its approval rate over the highest of any group that is not tiny.

    @property
    def is_tiny(self) -> bool:
        return self.rows < MIN_COMPARED_ROWS

    @property
    def is_below(self) -> bool:
        """Exactly four fifths is not below, however the division rounds."""
        return self.ratio < FOUR_FIFTHS - 1e-9 and not self.is_tiny


@dataclass(frozen=True, eq=False)
class Comparison:
    """Pairs are (before, after)."""

    swaps: list[Swap]
    approved: tuple[Group, Group]
    auc: tuple[float, float] | None  # None against past decisions, which have no score.
    rows: pd.DataFrame  # The sample's rows, led by both decisions and the outcome.


def compare(
    before: Decider | Incumbent, after: Decider, sample: Sample, scale: Scale | None = None
) -> Comparison:
    scores, now, old_scores = sample.scores(after.rule_set), sample.decisions(after), None
    if isinstance(before, PastDecisions):
        then = past_decisions(sample.values(before.column), before.approving)
    elif isinstance(before, ExistingScore):
        old_scores = before.risks(sample)
        then = approving_as_many(old_scores, now, sample)
    else:
        old_scores, then = sample.scores(before.rule_set), sample.decisions(before)
    areas = None
    if old_scores is not None:
        known = sample.known & ~np.isnan(old_scores)
        bad, weights = sample.bad[known], None if sample.weights is None else sample.weights[known]
        areas = (auc(bad, old_scores[known], weights), auc(bad, scores[known], weights))
    both = then.codes >= 0  # Shares are fair only among the rows that both sides decide.
    whole = total(both, sample.weights) or 1
    old, new = (group_of(APPROVE, both & (d.codes == 0), sample, whole) for d in (then, now))
    shown = ScoreUnits.on(after.rule_set, scale).value(scores)
    rows = swap_rows(sample, {"Before": then, "After": now, "Score": shown}, after.rule_set.columns)
    return Comparison(swap_set(then, now, sample), (old, new), areas, rows)


def swap_rows(sample: Sample, lead: Mapping[str, object], columns: Iterable[str]) -> pd.DataFrame:
    """Each row's number, the `lead` columns, its outcome, who it is, and its values."""
    outcome = pd.Categorical.from_codes(np.where(sample.known, sample.bad, -1), TWO_CLASSES)
    names = [
        name for name in dict.fromkeys((*sample.identifiers, *columns)) if name in sample.frame
    ]
    values = sample.frame[names].take(sample.rows).reset_index(drop=True)
    first = pd.DataFrame({"Row": sample.rows + 1, **lead, "Outcome": outcome})
    return pd.concat([first, values], axis=1)


def swap_set(before: pd.Categorical, now: pd.Categorical, sample: Sample) -> list[Swap]:
    """Every row is in one group: newly or still approved, referred or declined."""
    had_one = before.codes >= 0
    groups: dict[str, Mask] = {}
    for names, moved in ((_NEWLY, True), (_STILL, False)):
        for code, decision in enumerate(DECISIONS):
            fits = had_one & (now.codes == code) & ((before.codes != code) == moved)
            groups[names[decision]()] = fits
    if not had_one.all():
        groups["No past decision"] = ~had_one
    return [
        Swap(group_of(name, chosen, sample, len(sample)), np.flatnonzero(chosen))
        for name, chosen in groups.items()
    ]


def protected_columns(project: Project) -> list[str]:
    """Also those that the user lets rules use, whose groups matter all the more."""
    table, settings = project.table, project.settings.data
    return [
        name
        for name, given in assign_roles(table, settings).items()
        if given.role is Role.PROTECTED
        or (given.role.is_input and traits_of(table, name).protected)
    ]


def approval_by_group(
    decisions: pd.Categorical, sample: Sample, column: str
) -> list[GroupApproval]:
    approved, found = np.asarray(decisions == APPROVE), []
    for name, members in group_members(sample, column).items():
        if rows := int(np.count_nonzero(members)):
            whole = rows if sample.weights is None else float(sample.weights[members].sum())
            found.append((rows, group_of(name, members & approved, sample, whole or 1)))
    large = [pair for pair in found if pair[0] >= MIN_COMPARED_ROWS] or found
    best = max(group.share for _, group in large)
    return [GroupApproval(g.name, n, g, g.share / best if best else math.nan) for n, g in found]


def group_members(sample: Sample, column: str) -> dict[str, Mask]:
    groups = _groups_of(sample.values(column))
    names = {code: str(name) for code, name in enumerate(groups.categories)} | {-1: "(missing)"}
    return {name: groups.codes == code for code, name in names.items()}


def _groups_of(values: pd.Series) -> pd.Categorical:
    """Labels as they are, and many-valued columns in fifths."""
    kind = kind_of(values)
    if kind is Kind.DATE:
        values = values.dt.year.astype(float)
    elif kind is not Kind.NUMBER and values.nunique() > MAX_CATEGORY_GROUPS:
        commonest = values.value_counts().index[:MAX_CATEGORY_GROUPS]
        return pd.Categorical(
            values.astype("str").where(values.isin(commonest) | values.isna(), "(other)")
        )
    if kind_of(values) is not Kind.NUMBER or values.nunique() <= MAX_NUMBER_GROUPS:
        return as_categories(values)
    cuts = np.unique(np.quantile(values[np.isfinite(values)], [0.2, 0.4, 0.6, 0.8], method="lower"))
    words = [number_label(cut) for cut in cuts]
    between = [f"above {low}, up to {high}" for low, high in pairwise(words)]
    names = [f"up to {words[0]}", *between, f"above {words[-1]}"]
    return pd.Categorical(
        pd.cut(values, [-math.inf, *cuts, math.inf], labels=names, include_lowest=True)
    )
