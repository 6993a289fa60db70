"""Cases whose real outcomes were fed back."""

from dataclasses import dataclass, replace

import pandas as pd

from rulegrove.models.arrays import Frame, require
from rulegrove.models.messages import Message, Text

# The columns of `Batch.cases`.
KEY = "key"  # Text that is the same whenever the same case comes again.
BAD = "bad"  # 1, 0, or NaN while the outcome is unknown.
MONTH = "month"  # Such as 2011-03; empty without a date.
ROW = "row"  # The case's row in the project's own table, or -1.

BY_IDENTIFIER = Message.BY_IDENTIFIER()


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


@dataclass(frozen=True, eq=False)
class LiveRecord:
    batches: tuple[Batch, ...] = ()  # Withdrawn ones stay, because replay may need them.
    counted: tuple[int, ...] = ()  # The batches that count, oldest first.
    learnt_from: tuple[int, ...] = ()  # The batches that an update has trained on.

    def __post_init__(self) -> None:
        require(
            {*self.counted, *self.learnt_from} <= set(range(len(self.batches))), "known batches"
        )

    def without_rows(self) -> "LiveRecord":
        return replace(self, batches=tuple(batch.without_rows() for batch in self.batches))
