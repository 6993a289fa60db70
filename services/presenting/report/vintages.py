"""The sample in time: its dates, how the policy does by vintage, and the shift to the test rows."""

import math
from collections.abc import Iterator

import pandas as pd

from rulegrove.models.metrics import Rows
from rulegrove.services.policy.monitoring.drift import PSI_SHIFT, PSI_WATCH, describe_psi, score_psi
from rulegrove.services.policy.monitoring.periods import (
    MIN_CASES,
    date_column,
    group_months,
    months_of,
)
from rulegrove.services.policy.monitoring.scored import MIN_OF_A_CLASS, ScoredCases
from rulegrove.services.presenting.fields import Field, Fields
from rulegrove.services.presenting.report.blocks import Block, Text, small
from rulegrove.services.presenting.report.evidence import Evidence
from rulegrove.services.runtime.phrases import NO_FIGURE, figure, percent, quoted, whole

MAX_VINTAGES = 10  # Of the training rows, and again of the test rows.


def sample_dates(evidence: Evidence) -> dict[Rows, pd.Series]:
    """For the training and the test rows; empty without a date column or customer data."""
    name = date_column(evidence.project)
    return {part: s.values(name) for part, s in evidence.samples.items()} if name else {}


def describe_dates(dates: pd.Series) -> str:
    return f"{dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}" if dates.count() else NO_FIGURE


def describe_split(evidence: Evidence) -> str:
    """The share that the test rows really have. Rows of one date stay together, which moves it."""
    used = evidence.front.dataset.settings
    rows = {part: own.classification.confusion.rows for part, own in evidence.metrics.items()}
    rows |= {part: metrics.rows for part, metrics in evidence.predictions.items()}
    if rows and Rows.TEST not in rows:
        return "none"
    size = (
        f"{rows[Rows.TEST]:,} rows ({percent(rows[Rows.TEST] / sum(rows.values()))})"
        if rows
        else "rows"
    )
    if used.split == "file":
        return f"{size} from a second file"
    if used.split == "random":
        return f"{size} drawn at random"
    dates = sample_dates(evidence).get(Rows.TEST)
    first = used.test_from or (None if dates is None else dates.min())
    if first is None:
        return f"out of time: the latest {size}, by {used.split_column}"
    return f"out of time: {size} from {first:%Y-%m-%d}, by {used.split_column}"


def vintages(evidence: Evidence) -> Iterator[Block]:
    scored, dates = evidence.scored, sample_dates(evidence)
    if not scored:
        return
    if Rows.TEST in scored:
        value = score_psi(scored[Rows.TRAINING], scored[Rows.TEST])
        yield Text(
            f"The score's PSI from the training (development) rows to the test rows is "
            f"{figure(value)}: {describe_psi(value, len(scored[Rows.TEST]))}."
        )
    if not dates:
        return
    found = []
    for part, cases in scored.items():
        periods = group_months(months_of(dates[part]), max_periods=MAX_VINTAGES)[1]
        found += [(name, part, cases.where(periods == name)) for name in periods.categories]
    yield _vintage_fields(found, scored[Rows.TRAINING])
    yield small(
        f"Vintages are by {quoted(str(dates[Rows.TRAINING].name))}, and as short as gives each "
        f"{MIN_CASES} rows. Gini needs {MIN_OF_A_CLASS} bad and {MIN_OF_A_CLASS} good ones, and "
        f"flatters on training rows. A PSI above {PSI_WATCH} is worth watching, and one above "
        f"{PSI_SHIFT} is a shift."
    )


def _vintage_fields(found: list[tuple[str, Rows, ScoredCases]], training: ScoredCases) -> Fields:
    names, parts, cases = zip(*found, strict=True)
    ginis = [c.gini()[0] if c.has_enough_outcomes else math.nan for c in cases]
    shifts = [score_psi(training, c) if len(c) >= MIN_CASES else math.nan for c in cases]
    return [
        Field("Vintage", names),
        Field("Part", [part.phrase for part in parts]),
        Field("Rows", list(map(len, cases)), whole),
        Field("Approved", [c.approval_rate for c in cases], percent),
        Field("Bad rate", [c.bad_rate for c in cases], percent),
        Field("Predicted", [c.expected_bad_rate for c in cases], percent),
        Field("Bad rate\nof the approved", [c.where(c.approved).bad_rate for c in cases], percent),
        Field("Gini", ginis, figure),
        Field("PSI", shifts, figure),
    ]
