"""What the user should know before trusting rules from a table: one list for every command."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from rulegrove.models.arrays import Integers, Mask
from rulegrove.models.dataset import Part
from rulegrove.models.settings.pipeline import DataSettings, Task
from rulegrove.models.table import Table, number_label
from rulegrove.services.data.preparing.blanks import means_never
from rulegrove.services.data.preparing.dataset import Selection
from rulegrove.services.data.preparing.later_events import telling_names
from rulegrove.services.data.preparing.leakage import Leak, unconfirmed
from rulegrove.services.data.preparing.lender_opinion import opinions_in_use
from rulegrove.services.data.preparing.repeats import first_rows
from rulegrove.services.data.preparing.roles import input_columns, protected_trait
from rulegrove.services.data.preparing.special_codes import SpecialCodes, special_codes
from rulegrove.services.data.preparing.traits import AgeScale, traits_of
from rulegrove.services.data.preparing.weights import weight_column
from rulegrove.services.runtime.phrases import listing, quoted
from rulegrove.services.runtime.progress import Progress

SAMPLED_ROWS = 20_000
NOTABLE_SHARE = 0.01


class Topic(StrEnum):
    LEAK = "leak"
    REPEATS = "repeats"
    PROTECTED = "protected"
    AGE = "age"
    NEVER = "never"
    COUNTS = "counts"
    SPECIAL_CODES = "special_codes"
    UNORDERED = "unordered"
    LENDER_OPINION = "lender_opinion"


ABOUT_RISK = (Topic.AGE, Topic.NEVER)  # Their safeguards hold only for bad and good.


@dataclass(frozen=True, slots=True)
class Remark:
    topic: Topic
    column: str | None  # None if it is about rows.
    text: str  # A whole sentence.
    brief: str = ""  # For a table's row, which names the column already.


@dataclass(frozen=True, eq=False)
class Findings:
    special_codes: dict[str, SpecialCodes]
    remarks: tuple[Remark, ...]


def examine(
    table: Table, settings: DataSettings, chosen: Selection | None, progress: Progress
) -> Findings:
    """Without a selection there is no outcome, and only names and values can speak."""
    inputs = chosen.inputs if chosen else tuple(input_columns(table, settings))
    rows = np.flatnonzero(chosen.parts == Part.TRAINING) if chosen else np.arange(len(table))
    progress.report("Looking for special codes")
    codes = special_codes(table, settings, inputs, rows)
    progress.report("Looking for repeated applicants")
    firsts = first_rows(table, settings, progress)
    is_summed_up = chosen is not None and chosen.weights_are_counts
    has_risk = chosen is None or chosen.outcome.task is Task.TWO_CLASSES
    remarks = [
        *([] if chosen else _telling_names(inputs, settings)),
        *([_counts(settings)] if is_summed_up else _repeats(firsts, settings, chosen)),
        *(remark for name in inputs for remark in _personal(table, name, settings)),
        *(_never(c.name) for c in table.columns if c.name in inputs and means_never(c, settings)),
        *map(_opinion, opinions_in_use(table, settings)),
        *(_special(name, each.found) for name, each in codes.items() if each.found),
    ]
    if chosen and chosen.outcome.task is Task.TWO_CLASSES and not is_summed_up:
        rows = rows[np.unique(firsts[rows], return_index=True)[1]]  # Repeats add no evidence.
        rows = rows[:: -(-len(rows) // SAMPLED_ROWS)]
        bad = chosen.outcome.values[rows] == 1
        remarks += [
            _unordered(name)
            for name, each in codes.items()
            if _has_no_order(table.frame[name].take(rows), bad, each.all)
        ]
    return Findings(codes, tuple(r for r in remarks if has_risk or r.topic not in ABOUT_RISK))


def leak_remarks(leaks: dict[str, Leak]) -> list[Remark]:
    """For those that are set aside, wholly or in part."""
    remarks = []
    for name, leak in leaks.items():
        lost = "those rows are left out" if leak.ordinary else "it is set aside"
        text = f"{quoted(name)} is a suspected leak, as {leak.reason}; {lost}."
        remarks.append(Remark(Topic.LEAK, name, text, f"Suspected leak: {leak.reason}; {lost}"))
    return remarks


def _telling_names(inputs: tuple[str, ...], settings: DataSettings) -> list[Remark]:
    leaks = {name: Leak(reason) for name, reason in telling_names(inputs).items()}
    return leak_remarks(unconfirmed(leaks, settings))


def _personal(table: Table, name: str, settings: DataSettings) -> Iterator[Remark]:
    if not settings.safeguards:
        return
    if trait := protected_trait(table, name):
        text = f"{quoted(name)} looks like {trait}, which the law protects, and rules may use it."
        yield Remark(Topic.PROTECTED, name, text, f"Looks like {trait}, which the law protects")
    elif traits_of(table, name).age in (AgeScale.HIGHER_IS_OLDER, AgeScale.HIGHER_IS_YOUNGER):
        rule = "being older may only lower the risk, unless it is given a direction"
        yield Remark(Topic.AGE, name, f"{quoted(name)} tells age: {rule}.", f"Age: {rule}")


def _never(name: str) -> Remark:
    text = f'A blank in {quoted(name)} is read as "never", and so may lower the risk.'
    return Remark(Topic.NEVER, name, text)


def _counts(settings: DataSettings) -> Remark:
    name = str(weight_column(settings))
    text = f"{quoted(name)} is read as counts of loans. Rows with the same values stay together."
    return Remark(Topic.COUNTS, name, text)


def _opinion(name: str) -> Remark:
    text = f"{quoted(name)} looks like the lender's own opinion, which rules would only repeat."
    brief = "Looks like the lender's own opinion: consider the role existing score"
    return Remark(Topic.LENDER_OPINION, name, text, brief)


def _special(name: str, codes: tuple[float, ...]) -> Remark:
    shown = listing([number_label(code) for code in codes])
    text = f"{quoted(name)} seems to have special codes, which are kept apart: {shown}."
    return Remark(Topic.SPECIAL_CODES, name, text, "Special codes found: check them")


def _unordered(name: str) -> Remark:
    text = f"{quoted(name)} may hold codes, not amounts: its bad rate jumps from value to value."
    return Remark(
        Topic.UNORDERED, name, text, "May hold codes: open the file with it as a category"
    )


def _repeats(firsts: Integers, settings: DataSettings, chosen: Selection | None) -> list[Remark]:
    used: Integers = np.flatnonzero(chosen.parts) if chosen else np.arange(len(firsts))
    repeated = len(used) - len(np.unique(firsts[used]))
    if not repeated:
        return []
    is_common = repeated >= NOTABLE_SHARE * len(used)
    text = f"Rows that repeat an applicant or copy another row: {repeated:,} of {len(used):,}."
    if chosen and (test := firsts[chosen.parts == Part.TEST]).size:
        trained = firsts[np.isin(chosen.parts, (Part.TRAINING, Part.UNDERSAMPLED))]
        if seen := int(np.isin(test, trained).sum()):
            is_common = seen >= NOTABLE_SHARE * len(test) or settings.split == "file"
            text = (
                "Test rows that repeat a training row or its identifier: "
                f"{seen:,} of {len(test):,}. They make the test figures look too good."
            )
        elif settings.split == "random" and settings.keep_repeats_together:
            text += " Each applicant's rows stay on one side of the split."
    return [Remark(Topic.REPEATS, None, text)] if is_common else []


def _has_no_order(values: pd.Series, bad: Mask, codes: tuple[float, ...]) -> bool:
    """The bad rate differs between values beyond doubt, and neighbours are no more alike."""
    numbers = values.to_numpy()
    known = np.isfinite(numbers) & ~np.isin(numbers, codes)
    distinct, places, rows = np.unique(numbers[known], return_inverse=True, return_counts=True)
    common = rows >= 20
    if common.sum() < 8 or common.mean() < 0.8 or (distinct != distinct.round()).any():
        return False
    if (rate := bad[known].mean()) in (0, 1):
        return False
    excess = (np.bincount(places, bad[known]) / rows - rate)[common]
    spread = np.sum(rows[common] * excess**2) / (rate * (1 - rate))
    # Von Neumann's ratio is near 2 for values in a random order, and near 0 for a smooth curve.
    ratio = np.mean(np.diff(excess) ** 2) / max(excess.var(), 1e-12)
    return bool(chdtrc(len(excess) - 1, spread) < 1e-6 and ratio > 1.25)
