"""The rows that an update learns from: the training rows and the mature live cases."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.bins import NumberBins
from rulegrove.models.dataset import Dataset, Part
from rulegrove.models.errors import InputError
from rulegrove.models.metrics import Rows
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.rules import Interval
from rulegrove.models.settings.pipeline import MAX_FIXED_CUTS, DataSettings, Role, Settings
from rulegrove.models.settings.rules import Method
from rulegrove.models.table import Table, describe_columns
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.data.preparing.weights import weight_column
from rulegrove.services.data.reading.stacking import stacked
from rulegrove.services.methods.points.columns import search_columns
from rulegrove.services.methods.points.limits import limits_of
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.policy.deciding.knock_outs import knock_out_columns
from rulegrove.services.policy.monitoring.cases import (
    LiveCases,
    in_population,
    live_cases,
    live_weights,
    shared_cases,
)
from rulegrove.services.policy.monitoring.maturity import maturity
from rulegrove.services.policy.monitoring.periods import date_column, months_of
from rulegrove.services.policy.monitoring.scored import scored_cases
from rulegrove.services.runtime.progress import Progress

MIN_NEW_CASES = 20
RECENCY = "weight by recency"


@dataclass(frozen=True, eq=False)
class UpdateRows:
    table: Table
    dataset: Dataset
    is_live: Mask


def update_rows(
    table: Table, policy: Policy, settings: Settings, half_life: float, progress: Progress
) -> UpdateRows:
    """With a `half_life` in months, a loan counts half for each time that it is so much older."""
    joined, is_live, months = _joined_table(table, policy, settings.data)
    weight = weight_column(settings.data)
    if half_life:
        given = joined.frame[weight] if weight else 1.0
        frame = joined.frame.assign(
            **{weight or RECENCY: given * _recency(months, is_live, half_life)}
        )
        joined, weight = (
            replace(joined, frame=frame, columns=describe_columns(frame)),
            weight or RECENCY,
        )
    inputs = _inputs(policy, settings.data)
    roles = {c.name: Role.FEATURE if c.name in inputs else Role.IGNORED for c in joined.columns}
    del roles[str(settings.data.target)]
    roles |= dict.fromkeys(filter(None, [weight]), Role.WEIGHT)
    cuts = _present_cuts(table, policy, progress)
    data = settings.data.changed(
        bad=("1",),
        good=("0",),
        roles=roles,
        derived=(),
        where="",
        split="file" if joined.second_file_rows else "random",
        holdout=0,
        cuts={name: own for name, own in cuts.items() if own and name in joined.frame},
    )
    data = data.changed(weights_are="sampling") if half_life else data
    return UpdateRows(joined, prepare(joined, data, progress), is_live)


def _present_cuts(table: Table, policy: Policy, progress: Progress) -> dict[str, tuple[float, ...]]:
    """Those that the policy's search could choose from, and the thresholds of its rules."""
    front, rows = policy.front, policy.front.dataset.development_rows
    bins = front.dataset.bins
    if front.settings.method is Method.POINTS:
        min_rows = limits_of(front.dataset, front.settings, len(rows)).min_rows
        bins = tuple(c.bins for c in search_columns(table, front.dataset, rows, min_rows, progress))
    cuts = {own.column: list(own.cuts) for own in bins if isinstance(own, NumberBins)}
    for condition in (one for rule in policy.rule_set.active for one in rule.conditions):
        if isinstance(condition, Interval) and condition.column in cuts:
            cuts[condition.column][:0] = filter(np.isfinite, (condition.low, condition.high))
    return {
        name: tuple(sorted([*dict.fromkeys(own)][:MAX_FIXED_CUTS])) for name, own in cuts.items()
    }


def _recency(months: pd.Series, is_live: Mask, half_life: float) -> Numbers:
    """A loan without a date counts as the oldest one that has one."""
    if not half_life >= 1:
        raise InputError("A half-life is at least one month.")
    if not (months[is_live] != "").any():
        raise InputError("A half-life needs dates, and the live cases were imported without any.")
    dated = months.where(months != "", months[months != ""].min()).to_numpy(dtype="datetime64[M]")
    ages = (dated[is_live].max() - dated).astype(float).clip(0)
    return np.asarray(0.5 ** np.minimum(ages / half_life, 30))


def _inputs(policy: Policy, settings: DataSettings) -> list[str]:
    return [n for n in policy.front.dataset.columns if settings.roles.get(n) is not Role.PROTECTED]


def _joined_table(
    table: Table, policy: Policy, settings: DataSettings
) -> tuple[Table, Mask, pd.Series]:
    """Training rows, then live cases, and last the live cases that are held back.

    With it come which rows are live cases, and each row's month.

    The project's test rows stay held out, even if their outcomes were fed back.
    """
    dataset, live = policy.front.dataset, policy.live
    weight = weight_column(settings)
    wanted = [*_inputs(policy, settings), *knock_out_columns(policy.knock_outs), weight or ""]
    files = [live.batches[n].frame for n in live.counted]
    columns = [name for name in dict.fromkeys(wanted) if all(name in frame for frame in files)]
    cases = live_cases(live, columns) if columns and files else None
    if cases is None:
        raise InputError("Import outcomes first: an update learns from them.")
    parts = np.where(cases.project_rows < 0, Part.LEFT_OUT, dataset.parts[cases.project_rows])
    usable = ~np.isnan(cases.outcome) & (parts != Part.TEST) & _are_sound(table, policy, cases)
    if np.count_nonzero(usable) < MIN_NEW_CASES:
        raise InputError(
            f"An update needs at least {MIN_NEW_CASES} mature live cases with an outcome that are "
            f"not test rows, and there are {np.count_nonzero(usable)}. Import more outcomes, or "
            "set the performance window if these are final.",
            "--window MONTHS sets it.",
        )
    held = usable & (parts == Part.LEFT_OUT) & _drawn(cases.keys, settings.holdout)
    old = np.setdiff1d(dataset.development_rows, cases.project_rows[usable])
    new = np.concatenate([np.flatnonzero(usable & ~held), np.flatnonzero(held)])
    frame = stacked([table.frame[columns].take(old), cases.frame.take(new)])
    frame[settings.target] = np.concatenate([dataset.outcome[old], cases.outcome[new]])
    if weight and dataset.weights is not None:
        weights = live_weights(cases.frame, settings)
        weights = np.ones(len(cases)) if weights is None else weights
        frame[weight] = np.concatenate([dataset.weights[old], weights[new]])
    dates = date_column(Project(table, Settings(data=settings)))
    old_months = (
        months_of(table.frame[dates].take(old))
        if dates
        else pd.Series([""] * len(old), dtype="str")
    )
    months = pd.concat([old_months, cases.months.take(new)], ignore_index=True)
    joined = Table(table.name, frame, describe_columns(frame), second_file_rows=int(held.sum()))
    return joined, np.arange(len(frame)) >= len(old), months


def _are_sound(table: Table, policy: Policy, cases: LiveCases) -> Mask:
    """Mature, and of the policy's population. Young loans would teach it a wrong bad rate."""
    judged = shared_cases(policy.live, policy.rule_set.columns)
    if judged is None:
        return np.zeros(len(cases), dtype=bool)
    sample = Sample(Rows.LIVE, judged.frame, np.arange(len(judged)), judged.outcome)
    is_mature = maturity(policy, judged, scored_cases(sample.runnable(policy), sample)).is_mature
    return cases.keys.isin(
        judged.keys[is_mature & in_population(table, policy.front.dataset, judged)]
    )


def _drawn(keys: pd.Index, share: float) -> Mask:
    """By the key alone, so that a case held back once is held back from every update."""
    return np.asarray(pd.util.hash_array(keys.to_numpy(dtype=object)) % 1000 < 1000 * share)
