"""Cases whose real outcomes were fed back."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Frame, require
from rulegrove.models.messages import Message
from rulegrove.models.saved_text import Text

# The columns of `Batch.cases`.
KEY = "key"  # Text that is the same whenever the same case comes again.
BAD = "bad"  # 1, 0, or NaN while the outcome is unknown.
MONTH = "month"  # Such as 2011-03; empty without a date.
ROW = "row"  # The case's row in the project's own table, or -1.

BY_IDENTIFIER = Message.BY_IDENTIFIER()
MAX_WINDOW = 480


@dataclass(frozen=True, eq=False)
class Batch:
    """One file of outcomes as it was read. It never changes; later batches overrule it."""

    name: str
    checksum: str  # SHA-256 of the file's bytes.
    recognised_by: Text  # What tells its cases apart.
    cases: Frame
    frame: Frame  # Row for row, the applicants' values under the project's column names.

    def __post_init__(self) -> None:
        require(list(self.cases.columns) == [KEY, BAD, MONTH, ROW], "the columns of live cases")
        require(len(self.cases) == len(self.frame), "values for every live case")

    @property
    def has_identifiers(self) -> bool:
        return Message.BY_IDENTIFIER.is_in(self.recognised_by)

    def without_rows(self) -> "Batch":
        # No mere slices: they would keep every customer's key and labels behind the scenes.
        return replace(self, cases=self.cases.take([]), frame=pd.DataFrame())


@dataclass(frozen=True, slots=True)
class PerformanceWindow:
    """A loan's outcome is judged once it is so many months old."""

    months: int
    as_of: str = ""  # The month in which the outcomes were taken; empty to have it worked out.

    def __post_init__(self) -> None:
        require(0 <= self.months <= MAX_WINDOW, f"a window of 0 to {MAX_WINDOW} months")
        require(re.fullmatch(r"([12]\d{3}-(0[1-9]|1[0-2]))?", self.as_of), "a month as 2024-06")

    @property
    def last_mature(self) -> str:
        return str(np.datetime64(self.as_of) - self.months)


@dataclass(frozen=True, eq=False)
class LiveRecord:
    batches: tuple[Batch, ...] = ()  # Withdrawn ones stay, because replay may need them.
    counted: tuple[int, ...] = ()  # The batches that count, oldest first.
    learnt_from: tuple[int, ...] = ()  # The batches that an update has trained on.
    window: PerformanceWindow | None = None

    def __post_init__(self) -> None:
        require(
            {*self.counted, *self.learnt_from} <= set(range(len(self.batches))), "known batches"
        )

    def without_rows(self) -> "LiveRecord":
        return replace(self, batches=tuple(batch.without_rows() for batch in self.batches))
