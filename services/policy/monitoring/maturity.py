"""Whether live loans are old enough for their outcomes to be believed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.policy.edits import CountBatch
from rulegrove.models.policy.policy import Policy
from rulegrove.services.data.metrics import share
from rulegrove.services.policy.monitoring.scored import ScoredCases

MONTHS_TO_MATURE = 12
MAX_IMMATURE_SHARE = 0.2


@dataclass(frozen=True, slots=True)
class Maturity:
    young: float  # The share of loans with an outcome that were too young when it was imported.
    unfinished: float  # The share of approved cases that have no outcome.

    @property
    def are_young(self) -> bool:
        return self.young > MAX_IMMATURE_SHARE

    @property
    def are_unfinished(self) -> bool:
        return self.unfinished > MAX_IMMATURE_SHARE

    @property
    def warnings(self) -> list[str]:
        young = (
            f"Immature loans: {self.young:.0%} of those with an outcome were under "
            f"{MONTHS_TO_MATURE} months old when it was imported. Defaults take time, so their bad "
            "rate will still rise."
        )
        unfinished = (
            f"Immature loans: {self.unfinished:.0%} of the approved cases have no outcome yet. "
            "Loans that end early are not typical, so the bad rate may change either way."
        )
        return [young] * self.are_young + [unfinished] * self.are_unfinished


def maturity(policy: Policy, cases: ScoredCases, months: pd.Series) -> Maturity:
    """Age is counted to the latest import, so that the answer does not change as time passes."""
    imports = [
        change.time for change in policy.log if isinstance(change.edit, CountBatch)
        if change.edit.counts
    ]  # fmt: skip
    young = np.zeros(len(cases), dtype=bool)
    if imports:
        last_mature = np.datetime64(f"{imports[-1]:%Y-%m}") - MONTHS_TO_MATURE
        young = (months > str(last_mature)).to_numpy()
    unknown = np.isnan(cases.outcome)
    return Maturity(
        share(young, cases.weights, ~unknown), share(unknown, cases.weights, cases.approved)
    )
