"""Spot columns that were filled in after the outcome, and so would be unknown at the decision.

The evidence is training rows and names alone. A column that is merely very strong may be honest.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.dataset import Part
from rulegrove.models.messages import Message
from rulegrove.models.settings.pipeline import DataSettings, Role, Task
from rulegrove.models.table import Kind, Table, kind_of
from rulegrove.services.data.derived import sources_of
from rulegrove.services.data.metrics import auc, auc_of_counts, share
from rulegrove.services.data.preparing.dataset import Selection, select
from rulegrove.services.data.preparing.later_events import telling_names
from rulegrove.services.data.preparing.leaking_values import Range
from rulegrove.services.data.preparing.profile import profile_column
from rulegrove.services.data.preparing.pure_groups import LARGE_ROWS, PureGroup, pure_groups
from rulegrove.services.runtime.progress import Progress

MAX_ROWS = 20_000
MIN_ROWS_OF_A_CLASS = 20
MIN_STRONG_TOGETHER = 5
TELLING_AUC = 0.9  # The best honest application scores reach about 0.85.
TELLING_RATIO_AUC = 0.93
PURE = 0.97
TELLING_SHARE_OF_BAD = 0.2
RELATED = 0.9  # The rank correlation from which two amounts are compared with each other.
MAX_COMPARED_COLUMNS = 200
MAX_PAIRS = 500

MERELY_STRONG = (
    Message.VALUES_ONLY_BAD,
    Message.TELLS_ALONE,
    Message.TELLS_AS_RATIO,
    Message.MADE_FROM_TELLING,
)


@dataclass(frozen=True, slots=True)
class Leak:
    reason: str
    ordinary: Range | None = None  # If only the values beyond this range leak.

    @property
    def is_evident(self) -> bool:
        return not any(message.is_in(self.reason) for message in MERELY_STRONG)


def find_leaks(
    table: Table, settings: DataSettings, progress: Progress, chosen: Selection | None = None
) -> dict[str, Leak]:
    """Among the columns in use. Without a bad-or-good outcome only their names can speak."""
    chosen = chosen or select(table, settings)
    names = tuple(dict.fromkeys([*chosen.inputs, *sources_of(table, chosen.inputs)]))
    found = _by_values(table, names, chosen, progress)
    for name, reason in telling_names(names).items():
        if name not in found or found[name].ordinary or not found[name].is_evident:
            found[name] = Leak(reason)
    found |= _relatives(names, found)
    for column in table.derived:
        for source in sources_of(table, [column.name]):
            is_cleared = source in settings.roles and settings.roles[source].is_input
            if source in found and not is_cleared and not found[source].ordinary:
                is_evident = found[source].is_evident
                message = Message.MADE_FROM_LEAK if is_evident else Message.MADE_FROM_TELLING
                found.setdefault(column.name, Leak(message(column=source)))
    return {name: found[name] for name in chosen.inputs if name in found}


def unconfirmed(leaks: dict[str, Leak], settings: DataSettings) -> dict[str, Leak]:
    """Without those that the user has chosen to use all the same."""
    return {name: leak for name, leak in leaks.items() if name not in settings.roles}


def with_role(settings: DataSettings, names: list[str], role: Role) -> DataSettings:
    reasons = {name: why for name, why in settings.leak_reasons.items() if name not in names}
    return settings.changed(roles=settings.roles | dict.fromkeys(names, role), leak_reasons=reasons)


def with_leaks_set_aside(settings: DataSettings, leaks: dict[str, Leak]) -> DataSettings:
    whole = {name: leak.reason for name, leak in leaks.items() if not leak.ordinary}
    ranges = {name: leak.ordinary for name, leak in leaks.items() if leak.ordinary}
    return with_role(settings, list(whole), Role.IGNORED).changed(
        leak_reasons=settings.leak_reasons | whole,
        ordinary_ranges=settings.ordinary_ranges | ranges,
    )


def training_sample(chosen: Selection, most: int) -> Integers:
    """Evenly spaced among the training rows as they were before undersampling."""
    rows = np.flatnonzero(np.isin(chosen.parts, (Part.TRAINING, Part.UNDERSAMPLED)))
    return rows[:: -(-len(rows) // most)]


def _by_values(
    table: Table, names: tuple[str, ...], chosen: Selection, progress: Progress
) -> dict[str, Leak]:
    if chosen.outcome.task is not Task.TWO_CLASSES:
        return {}
    rows = training_sample(chosen, MAX_ROWS)
    frame, bad = table.frame[list(names)].take(rows), chosen.outcome.values[rows] == 1
    given = chosen.weights_of(rows)
    weights = np.ones(len(rows)) if given is None else given.astype(float)
    loans = weights if chosen.weights_are_counts else np.ones(len(rows))
    if min(loans @ bad, loans @ ~bad) < MIN_ROWS_OF_A_CLASS:
        return {}
    found: dict[str, Leak] = {}
    for done, name in enumerate(names):
        progress.report("Looking for leaks", done, len(names))
        if leak := _gives_away(frame[name], bad, weights, loans):
            found[name] = leak
    if len(found) >= MIN_STRONG_TOGETHER and len(found) > len(names) / 2:
        # Where most columns nearly give the outcome, it is simply an easy one to tell.
        strong = [name for name, leak in found.items() if not leak.is_evident]
        return {} if len(strong) > len(found) / 2 else found
    # A column made from a leak would cast suspicion on its other, innocent sources.
    raw = frame.drop(columns=[column.name for column in table.derived], errors="ignore")
    return _telling_ratios(raw, bad, weights, progress) | found


def _gives_away(values: pd.Series, bad: Mask, weights: Numbers, loans: Numbers) -> Leak | None:
    present, n_bad = values.notna().to_numpy(), weights @ bad
    for message, marked in (
        (Message.BAD_WHERE_FILLED, present),
        (Message.BAD_WHERE_EMPTY, ~present),
    ):
        if weights @ (marked & bad) >= max(TELLING_SHARE_OF_BAD * n_bad, PURE * weights @ marked):
            return Leak(message(share=f"{share(bad, weights, marked):.0%}"))
    if groups := pure_groups(values, bad, weights, loans):
        return _leak_of(groups, can_lose_rows=bool((loans == 1).all()))
    n_cuts = int(np.clip(len(values) // 50, 3, 30))
    profile = profile_column(values, bad.astype(float), n_cuts=n_cuts, weights=weights)
    bads, sizes = profile.outcome_sums, profile.sizes
    assert bads is not None
    pure = (bads >= PURE * sizes) & (profile.rows >= 5)
    order = np.argsort(bads / sizes)
    if (area := auc_of_counts((sizes - bads)[order], bads[order])) >= TELLING_AUC:
        return Leak(Message.TELLS_ALONE(auc=f"{area:.2f}"))
    marked_share = bads[pure].sum() / bads.sum()
    if marked_share >= TELLING_SHARE_OF_BAD and profile.rows[pure].sum() >= LARGE_ROWS:
        return Leak(Message.VALUES_ONLY_BAD(share=f"{marked_share:.0%}"))
    return None


def _leak_of(groups: list[PureGroup], can_lose_rows: bool) -> Leak:
    first = next((group for group in groups if not group.ordinary), groups[0])
    message = Message.GROUP_ALL_BAD if first.is_bad else Message.GROUP_ALL_GOOD
    reason = message(values=first.values, share=f"{first.purity:.0%}")
    if not (first.ordinary and can_lose_rows):
        return Leak(reason)
    ranges = [group.ordinary for group in groups if group.ordinary]
    low, high = (next((r[end] for r in ranges if r[end] is not None), None) for end in (0, 1))
    return Leak(reason, (low, high))


def _telling_ratios(
    frame: pd.DataFrame, bad: Mask, weights: Numbers, progress: Progress
) -> dict[str, Leak]:
    """Principal repaid says little alone, but everything beside the amount that was lent."""
    names = [name for name, values in frame.items() if kind_of(values) is Kind.NUMBER]
    amounts = frame[names[:MAX_COMPARED_COLUMNS]].fillna(0.0)
    amounts = amounts.loc[:, (amounts[~bad] > 0).mean() > 0.9]
    related = np.triu(amounts[~bad].head(2000).rank().corr().to_numpy() >= RELATED, 1)
    found: dict[str, Leak] = {}
    for pair in np.argwhere(related)[:MAX_PAIRS]:
        progress.raise_if_cancelled()
        columns = [amounts.iloc[:, position] for position in pair]
        other, suspect = sorted(columns, key=lambda c: abs(auc(bad, c.to_numpy()) - 0.5))
        area = auc(bad, np.arctan2(suspect.to_numpy(), other.to_numpy()), weights)
        if max(area, 1 - area) >= TELLING_RATIO_AUC:
            reason = Message.TELLS_AS_RATIO(
                column=str(other.name), auc=f"{max(area, 1 - area):.2f}"
            )
            found.setdefault(str(suspect.name), Leak(reason))
    return found


def _relatives(names: tuple[str, ...], found: dict[str, Leak]) -> dict[str, Leak]:
    """Columns from one source system often share a short prefix, and are filled in at one time."""
    prefixes = {name: name.partition("_")[0] for name in names if "_" in name[1:4]}
    sizes = Counter(prefixes.values())
    evident = [name for name, leak in found.items() if leak.is_evident]
    suspects = Counter(prefixes[name] for name in evident if name in prefixes)
    return {
        name: Leak(Message.RELATIVES_SUSPECTED(prefix=prefix))
        for name, prefix in prefixes.items()
        if suspects[prefix] >= max(3, 0.7 * sizes[prefix]) and name not in evident
    }
