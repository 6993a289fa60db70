"""Group dated cases into periods that hold enough of them to judge."""

import re

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers
from rulegrove.models.policy.live import LiveRecord
from rulegrove.models.policy.monitoring import Grouping
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import Role
from rulegrove.models.table import Kind
from rulegrove.services.data.column_names import english_words
from rulegrove.services.data.preparing.traits import is_birth_date
from rulegrove.services.policy.monitoring.cases import LiveCases

MIN_CASES = 200  # Chance alone gives ten bands a PSI of about 9 / cases.
MAX_PERIODS = 24
SHARE_IN_FULL_PERIODS = 0.8
NO_DATE = "no date"
ORIGINATION_WORDS = {"issue", "issued", "origination", "application", "applied", "opened"}
ORIGINATION_WORDS |= {"booked", "booking", "disbursal", "disbursed", "decision", "decided"}
CALENDAR = (Grouping.MONTH, Grouping.QUARTER, Grouping.HALF_YEAR, Grouping.YEAR)


def date_column(project: Project) -> str | None:
    """The date of the loan: the one that splits, or was marked, or is named so, or is alone."""
    table, settings = project.table, project.settings.data
    dates = [c.name for c in table.columns if c.kind is Kind.DATE and c.distinct]
    dates = [name for name in dates if not is_birth_date(name)]
    choices = (
        [name for name in dates if settings.split == "date" and name == settings.split_column],
        [name for name in dates if settings.roles.get(name) is Role.DATE],
        [name for name in dates if ORIGINATION_WORDS & set(english_words(name))],
        dates if len(dates) == 1 else [],
    )
    return next((names[0] for names in choices if names), None)


def months_of(dates: pd.Series) -> pd.Series:
    """Such as 2011-03; empty without a date."""
    months = np.datetime_as_string(dates.to_numpy().astype("datetime64[M]"))
    return pd.Series(np.where(dates.isna(), "", months), dtype="str")


def group_months(
    months: pd.Series,
    grouping: Grouping = Grouping.AUTOMATIC,
    min_cases: int = MIN_CASES,
    max_periods: int = MAX_PERIODS,
) -> tuple[Grouping, pd.Categorical]:
    """Each case's period, oldest first. Left to choose, it joins thin periods to neighbours."""
    dated = pd.Categorical(months.where(months != ""))
    cases = dated.value_counts()

    def totals(length: Grouping) -> pd.Series:
        return cases.groupby([_period_name(month, length) for month in cases.index]).sum()

    def has_enough(length: Grouping) -> bool:
        sizes = totals(length)
        in_full_periods = sizes[sizes >= min_cases].sum()
        return len(sizes) <= max_periods and in_full_periods >= SHARE_IN_FULL_PERIODS * sizes.sum()

    is_chosen_here = grouping is Grouping.AUTOMATIC
    if is_chosen_here:
        grouping = next(filter(has_enough, CALENDAR), Grouping.YEAR)
    sizes = totals(grouping)
    runs = _runs(sizes.to_numpy(), min_cases if is_chosen_here else 1)
    names = [" to ".join(dict.fromkeys(sizes.index[[run[0], run[-1]]])) for run in runs]
    place = {sizes.index[position]: n for n, run in enumerate(runs) for position in run}
    codes = [place[_period_name(month, grouping)] for month in dated.categories] + [len(names)]
    periods = pd.Categorical.from_codes(np.array(codes)[dated.codes], [*names, NO_DATE])
    return grouping, periods.remove_unused_categories()


def periods_of(
    live: LiveRecord, cases: LiveCases, grouping: Grouping = Grouping.AUTOMATIC
) -> tuple[Grouping, pd.Categorical]:
    """Cases without dates always come by batch."""
    if grouping is not Grouping.BATCH and (cases.months != "").any():
        return group_months(cases.months, grouping)
    names = [f"{n}. {batch.name}" for n, batch in enumerate(live.batches, start=1)]
    batches = pd.Categorical.from_codes(cases.batches, names)
    return Grouping.BATCH, batches.remove_unused_categories()


def first_of(name: str) -> str:
    """The first month, quarter or year in the name of a period that may join several."""
    found = re.search(r"\d+(-[QH]?\d+)?", name)
    return found[0] if found else name


def _period_name(month: str, length: Grouping) -> str:
    year, _, number = month.rpartition("-")
    return {
        Grouping.MONTH: month,
        Grouping.QUARTER: f"{year}-Q{(int(number) + 2) // 3}",
        Grouping.HALF_YEAR: f"{year}-H{(int(number) + 5) // 6}",
        Grouping.YEAR: year,
    }[length]


def _runs(sizes: Integers, min_cases: int) -> list[list[int]]:
    """Neighbouring positions, each run with at least so many cases if there are that many."""
    runs: list[list[int]] = []
    for position in range(len(sizes)):
        if runs and sizes[runs[-1]].sum() < min_cases:
            runs[-1].append(position)
        else:
            runs.append([position])
    if len(runs) > 1 and sizes[runs[-1]].sum() < min_cases:
        runs[-2:] = [runs[-2] + runs[-1]]
    return runs
