"""Which live loans are old enough for their outcomes to be believed."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask
from rulegrove.models.errors import InputError
from rulegrove.models.policy.edits import CountBatch
from rulegrove.models.policy.live import MAX_WINDOW, PerformanceWindow
from rulegrove.models.policy.policy import Policy
from rulegrove.services.data.metrics import share
from rulegrove.services.policy.monitoring.cases import LiveCases
from rulegrove.services.policy.monitoring.periods import MIN_CASES, NO_DATE, periods_of
from rulegrove.services.policy.monitoring.scored import ScoredCases

USUAL_MONTHS = 12
MAX_UNFINISHED = 0.2


@dataclass(frozen=True, eq=False)
class Maturity:
    window: PerformanceWindow  # As it was applied, so with its month.
    is_set: bool  # By the user, who thereby says that older loans have their final outcome.
    is_young: Mask  # Per case.
    is_unfinished: Mask  # Old enough, but of a period in which many loans have no outcome.

    @property
    def is_mature(self) -> Mask:
        return ~self.is_young & ~self.is_unfinished


def maturity(policy: Policy, cases: LiveCases, scored: ScoredCases) -> Maturity:
    periods = periods_of(policy.live, cases)[1]
    unfinished = {n: unfinished_share(scored.where(periods == n)) for n in periods.categories}
    running = [name for name, rate in unfinished.items() if rate > MAX_UNFINISHED]
    asked = policy.live.window or PerformanceWindow(USUAL_MONTHS)
    # Not today, or the answer would change as time passes.
    imports = [c.time for c in policy.log if isinstance(c.edit, CountBatch) and c.edit.counts]
    as_of = f"{imports[-1]:%Y-%m}"
    dated = periods.categories.drop(NO_DATE, errors="ignore")
    is_set = policy.live.window is not None
    if is_set and (cases.months != "").any() and unfinished[dated[-1]] > 0.5:
        # Most of the newest loans are still running, so the file is about as old as they are.
        as_of = min(as_of, cases.months.max())
    window = PerformanceWindow(asked.months, asked.as_of or as_of)
    is_young = (cases.months > window.last_mature).to_numpy()
    is_unfinished = pd.Series(periods).isin([] if is_set else running).to_numpy() & ~is_young
    return Maturity(window, is_set, is_young, is_unfinished)


def typed_window(months: int, as_of: str) -> PerformanceWindow:
    """A whole date stands for its month."""
    found = re.fullmatch(r"(\d{4})[-/.](\d\d?)([-/.]\d\d?)?", as_of.strip())
    try:
        return PerformanceWindow(months, f"{found[1]}-{found[2]:0>2}" if found else as_of.strip())
    except ValueError:
        raise InputError(
            f"A performance window takes 0 to {MAX_WINDOW} months, and the month of the outcomes "
            "written as 2024-06."
        ) from None


def unfinished_share(cases: ScoredCases) -> float:
    """The share of booked loans that have no outcome yet.

    It is measured on the safest, since riskier applicants may lack one for having been refused.
    """
    approved = cases.where(cases.approved)
    if not len(approved):
        return 0.0
    known = approved.known if len(approved.known) >= MIN_CASES / 10 else approved
    is_safe = approved.scores <= np.median(known.scores)
    return share(np.isnan(approved.outcome), approved.weights, is_safe)


def describe_immature(found: Maturity, cases: ScoredCases) -> list[str]:
    """Why some outcomes are not judged."""
    known, window, lines = ~np.isnan(cases.outcome), found.window, []
    if young := int(np.count_nonzero(found.is_young & known)):
        lines.append(
            f"Immature loans: {young:,} of the {known.sum():,} outcomes are set aside, as those "
            f"loans were under {window.months} months old in {window.as_of}, when the outcomes are "
            "taken to have been read. The performance window changes both."
        )
    if unfinished := int(np.count_nonzero(found.is_unfinished & known)):
        lines.append(
            f"Immature loans: {unfinished:,} of the {known.sum():,} outcomes are set aside, as "
            "over a fifth of their period's loans have none yet, and loans that end early are not "
            "typical. If outcomes are final from some age, set that as the performance window."
        )
    return lines
