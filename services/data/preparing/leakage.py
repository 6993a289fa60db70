"""Spot columns that were filled in after the outcome, and so would be unknown at the decision.

These are suspicions for the user to judge, and rest on training rows and on names alone.
"""

import re
from collections import Counter

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask
from rulegrove.models.dataset import Part
from rulegrove.models.messages import Message
from rulegrove.models.settings.pipeline import DataSettings, Role, Task
from rulegrove.models.table import Kind, Table, kind_of
from rulegrove.services.data.column_names import english_words
from rulegrove.services.data.derived import sources_of
from rulegrove.services.data.metrics import auc, auc_of_counts
from rulegrove.services.data.preparing.dataset import Selection, select
from rulegrove.services.data.preparing.profile import profile_column
from rulegrove.services.runtime.progress import Progress

MAX_ROWS = 20_000
LEAST_ROWS_OF_A_CLASS = 20
TELLING_AUC = 0.9  # The best honest application scores reach about 0.85.
TELLING_RATIO_AUC = 0.93
PURE = 0.97
TELLING_SHARE_OF_BAD = 0.2
RELATED = 0.9  # The rank correlation from which two amounts are compared with each other.
MAX_COMPARED_COLUMNS = 200
MAX_PAIRS = 500

LATER_EVENTS = {
    Message.NAMES_REPAYMENTS: r"\b(total|last|next|customer|amount) (principal )?"
    r"(pymnt|payments?|rec|repaid)\b"
    r"|\b(out|outstanding|remaining) (prncp|principal)\b|\b(pymnt|payment) plan\b",
    Message.NAMES_LOSS: r"recover(y|ies)|\b(collection|late) fees?\b|\bwrit(e|ten) ?off"
    r"|\b(gross|net|actual|realised|realized) (\w+ )?loss\b|\bfirst default"
    r"|\bcollections? (calls?|letters?|contacts?|visits?|attempts?|status|stage|agen\w+|costs?)\b"
    r"|\b(dunning|repossess\w*)\b|^charge ?off (amount|amt|date|flag)",
    Message.NAMES_RESTRUCTURING: r"\b(settlement|hardship|deferral|forbearance|accrued)\b",
    Message.NAMES_LATER_STATE: r"\bsince origination\b|\bon book\b|\bcurrent days\b"
    r"|\blast (fico|credit pull)\b",
    Message.NAMES_FUNDING: r"\b(funded|investors)\b|\binvestment from\b",
}


def find_leaks(
    table: Table, settings: DataSettings, progress: Progress, chosen: Selection | None = None
) -> dict[str, str]:
    """Column: why it is suspected. Covers the columns in use, for a bad-or-good outcome."""
    chosen = chosen or select(table, settings)
    if chosen.outcome.task is not Task.TWO_CLASSES:
        return {}
    rows = training_sample(chosen, MAX_ROWS)
    names = tuple(dict.fromkeys([*chosen.inputs, *sources_of(table, chosen.inputs)]))
    frame, bad = table.frame[list(names)].take(rows), chosen.outcome.values[rows] == 1
    found: dict[str, str] = {}
    if min(bad.sum(), (~bad).sum()) >= LEAST_ROWS_OF_A_CLASS:
        for done, name in enumerate(names):
            progress.report("Looking for leaks", done, len(names))
            if reason := _gives_away(frame[name], bad):
                found[name] = reason
        # A column made from a leak would cast suspicion on its other, innocent sources.
        raw = frame.drop(columns=[column.name for column in table.derived], errors="ignore")
        found = _telling_ratios(raw, bad, progress) | found
    found = telling_names(names) | found
    found = _relatives(names, found) | found
    for column in table.derived:
        for source in sources_of(table, [column.name]):
            is_cleared = source in settings.roles and settings.roles[source].is_input
            if source in found and not is_cleared:
                found.setdefault(column.name, Message.MADE_FROM_LEAK(column=source))
    return {name: found[name] for name in chosen.inputs if name in found}


def unconfirmed(leaks: dict[str, str], settings: DataSettings) -> dict[str, str]:
    """Without those that the user has chosen to use all the same."""
    return {name: reason for name, reason in leaks.items() if name not in settings.roles}


def with_role(settings: DataSettings, names: list[str], role: Role) -> DataSettings:
    reasons = {name: why for name, why in settings.leak_reasons.items() if name not in names}
    return settings.changed(roles=settings.roles | dict.fromkeys(names, role), leak_reasons=reasons)


def without_leaks(table: Table, settings: DataSettings) -> DataSettings:
    leaks = unconfirmed(find_leaks(table, settings, Progress()), settings)
    return with_leaks_set_aside(settings, leaks)


def with_leaks_set_aside(settings: DataSettings, leaks: dict[str, str]) -> DataSettings:
    ignoring = with_role(settings, list(leaks), Role.IGNORED)
    return ignoring.changed(leak_reasons=ignoring.leak_reasons | leaks)


def training_sample(chosen: Selection, most: int) -> Integers:
    """Evenly spaced among the training rows as they were before undersampling."""
    rows = np.flatnonzero(np.isin(chosen.parts, (Part.TRAINING, Part.UNDERSAMPLED)))
    return rows[:: -(-len(rows) // most)]


def _gives_away(values: pd.Series, bad: Mask) -> str:
    n_cuts = int(np.clip(len(values) // 50, 3, 30))
    profile = profile_column(values, bad.astype(float), n_cuts=n_cuts)
    bads, rows = profile.outcome_sums, profile.rows
    assert bads is not None
    order = np.argsort(bads / rows)
    area = auc_of_counts((rows - bads)[order], bads[order])
    pure = (bads >= PURE * rows) & (rows >= 5)
    share = bads[pure].sum() / bads.sum()
    present = values.notna().to_numpy()
    for reason, marked in (
        (Message.BAD_WHERE_FILLED, present),
        (Message.BAD_WHERE_EMPTY, ~present),
    ):
        if (marked & bad).sum() >= max(TELLING_SHARE_OF_BAD * bad.sum(), PURE * marked.sum()):
            return reason(share=f"{bad[marked].mean():.0%}")
    if share >= TELLING_SHARE_OF_BAD:
        return Message.VALUES_ONLY_BAD(share=f"{share:.0%}")
    return Message.TELLS_ALONE(auc=f"{area:.2f}") if area >= TELLING_AUC else ""


def _telling_ratios(frame: pd.DataFrame, bad: Mask, progress: Progress) -> dict[str, str]:
    """Principal repaid says little alone, but everything beside the amount that was lent."""
    names = [name for name, values in frame.items() if kind_of(values) is Kind.NUMBER]
    amounts = frame[names[:MAX_COMPARED_COLUMNS]].fillna(0.0)
    amounts = amounts.loc[:, (amounts[~bad] > 0).mean() > 0.9]
    related = np.triu(amounts[~bad].head(2000).rank().corr().to_numpy() >= RELATED, 1)
    found: dict[str, str] = {}
    for pair in np.argwhere(related)[:MAX_PAIRS]:
        progress.raise_if_cancelled()
        columns = [amounts.iloc[:, position] for position in pair]
        other, suspect = sorted(columns, key=lambda c: abs(auc(bad, c.to_numpy()) - 0.5))
        area = auc(bad, np.arctan2(suspect.to_numpy(), other.to_numpy()))
        if max(area, 1 - area) >= TELLING_RATIO_AUC:
            reason = Message.TELLS_AS_RATIO(
                column=str(other.name), auc=f"{max(area, 1 - area):.2f}"
            )
            found.setdefault(str(suspect.name), reason)
    return found


def telling_names(names: tuple[str, ...]) -> dict[str, str]:
    return {
        name: reason()
        for name in names
        for reason, pattern in LATER_EVENTS.items()
        if re.search(pattern, " ".join(english_words(name)))
    }


def _relatives(names: tuple[str, ...], found: dict[str, str]) -> dict[str, str]:
    """Columns from one source system often share a short prefix, and are filled in at one time."""
    prefixes = {name: name.partition("_")[0] for name in names if "_" in name[1:4]}
    sizes = Counter(prefixes.values())
    suspects = Counter(prefixes[name] for name in found if name in prefixes)
    return {
        name: Message.RELATIVES_SUSPECTED(prefix=prefix)
        for name, prefix in prefixes.items()
        if suspects[prefix] >= max(3, 0.7 * sizes[prefix])
    }
