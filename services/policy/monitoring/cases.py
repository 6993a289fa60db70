"""The batches that count, merged so that each case occurs once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.policy.live import BAD, KEY, MONTH, ROW, LiveRecord
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.table import Table
from rulegrove.services.data.formulas.evaluation import holds
from rulegrove.services.data.formulas.parsing import Formula, parse_condition
from rulegrove.services.data.preparing.population import outside_population
from rulegrove.services.data.preparing.weights import weight_column
from rulegrove.services.data.reading.stacking import stacked


@dataclass(frozen=True, eq=False)
class LiveCases:
    """A case keeps the batch it first came in, and takes its latest known outcome."""

    keys: pd.Index
    outcome: Numbers
    months: pd.Series
    project_rows: Integers
    batches: Integers
    sources: Integers  # The batch that its values come from.
    frame: pd.DataFrame
    left_out: int  # Cases that no batch gives all the columns asked for.

    def __len__(self) -> int:
        return len(self.outcome)


def live_cases(live: LiveRecord, columns: Sequence[str] = ()) -> LiveCases | None:
    """None if no case has these columns. A column that a file lacked is never read as empty."""
    batches = {n: live.batches[n] for n in live.counted if len(live.batches[n].cases)}
    complete = [n for n, batch in batches.items() if set(columns) <= set(batch.frame.columns)]
    if not complete:
        return None
    told = pd.concat([b.cases.assign(batch=n) for n, b in batches.items()], ignore_index=True)
    told[MONTH] = told[MONTH].where(told[MONTH] != "")
    # Both skip missing values, so an outcome that is unknown in a later file erases nothing.
    merged = told.groupby(KEY, sort=False).agg({BAD: "last", MONTH: "first", "batch": "first"})
    usable = told[told["batch"].isin(complete)]
    latest = ~usable[KEY].duplicated(keep="last").to_numpy()
    frame = stacked([batches[n].frame[list(columns)] for n in complete])[latest]
    chosen = merged.loc[usable[KEY][latest]]
    return LiveCases(
        chosen.index,
        chosen[BAD].to_numpy(),
        chosen[MONTH].fillna("").reset_index(drop=True),
        usable[ROW].to_numpy()[latest],
        chosen["batch"].to_numpy(),
        usable["batch"].to_numpy()[latest],
        frame.reset_index(drop=True),
        len(merged) - len(chosen),
    )


def shared_cases(live: LiveRecord, needed: Sequence[str]) -> LiveCases | None:
    """The cases that have the needed columns, with every other one that all of them have."""
    sources = [n for n in live.counted if set(needed) <= set(live.batches[n].frame)]
    if len(sources) > 1 and (cases := live_cases(live, needed)):  # One may be wholly overruled.
        sources = np.unique(cases.sources).tolist()
    if not sources:
        return None
    frames = [live.batches[n].frame for n in sources]
    return live_cases(live, [name for name in frames[0] if all(name in f for f in frames)])


def live_weights(frame: pd.DataFrame, settings: DataSettings) -> Numbers | None:
    """None unless the cases came with the project's weight column."""
    name = weight_column(settings)
    return frame[name].to_numpy() if name and name in frame else None


def population_formula(table: Table, dataset: Dataset) -> Formula | None:
    """It holds for the kind of applicant that the row filter kept out of development."""
    outside = dataset.outside or outside_population(table, dataset.settings)
    return parse_condition(outside, table) if outside else None


def in_population(table: Table, dataset: Dataset, cases: LiveCases) -> Mask:
    """All cases, if they lack a column that would tell."""
    outside = population_formula(table, dataset)
    if outside is None or not set(outside.columns) <= set(cases.frame):
        return np.ones(len(cases), dtype=bool)
    return ~holds(outside, cases.frame)
