"""The rows of data, without the empty rows, totals and remarks that stand among them."""

import re
from collections.abc import Generator
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegrove.models.arrays import Mask
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.services.data.reading import limits
from rulegrove.services.data.reading.files.source import Batch, Source
from rulegrove.services.data.reading.layout import Layout, no_rows
from rulegrove.services.data.reading.values.cells import mask, tidy
from rulegrove.services.data.reading.wording import SHOWN, cure, excerpt, listed
from rulegrove.services.runtime.phrases import counted
from rulegrove.services.runtime.progress import Progress

_TOTAL = (
    r"(?:grand |sub-?)?totals?|totale|sum|summe|gesamt|gesamtsumme|gesamtergebnis"
    r"|average|mean|count|合计|总计|小计|итого"
)
_REMARK = re.compile(
    rf"(?i)(?:{_TOTAL}|source|notes?|generated|exported|printed|created|end of|page)\b"
    r"|\(?\d+ (?:rows?|records?)\b|[`*\x1a]|#\D|[-=_]{3}"
)
_LABEL_COLUMNS = 3  # The word "Total" stands in one of the first columns.


class Body:
    def __init__(self, source: Source, layout: Layout) -> None:
        self._source = source
        self.layout = layout
        self.is_finished = False
        self._rows = 0
        self._empty = 0
        self._skipped: list[str] = []
        self._skipped_count = 0

    def batches(
        self, progress: Progress, activity: str = "Reading"
    ) -> Generator[Batch, None, None]:
        name, layout = self._source.name, self.layout
        written = self._source.batches(layout.skip, len(layout.header), layout.lengths)
        for batch, following in pairwise(chain(written, [None])):
            assert batch is not None
            progress.report(f"{activity} {name}", round(100 * batch.done), 100)
            self.is_finished = following is None
            keep = self._data_rows(batch, self.is_finished)
            self._rows += int(keep.sum())
            limits.check_rows(name, max(self._rows, self._empty // 2))
            if keep.all():
                yield batch
            elif keep.any():
                columns = [column.filter(keep) for column in batch.columns]
                yield Batch(columns, batch.rows[keep], batch.done)
        if not self._rows:
            raise no_rows(name)

    def notes(self) -> list[str]:
        notes: list[str] = []
        if self._empty and self._source.names is None:
            notes.append(Message.SKIPPED_EMPTY(rows=self._empty))
        if self._skipped:
            notes.append(Message.SKIPPED_TOTALS(rows=listed(self._skipped, self._skipped_count)))
        return notes

    def _data_rows(self, batch: Batch, is_last: bool) -> Mask:
        if self._source.names is not None and self._source.separator is None:
            return np.ones(len(batch.rows), bool)
        filled = _filled_cells(batch.columns)
        keep = filled > 0
        misfits = [place for place, row in batch.misfits.items() if any(map(tidy, row))]
        keep[misfits] = True
        self._empty += int((~keep).sum())
        labelled = self._labelled(batch)
        ordinary = (filled > 1) & ~labelled
        ordinary[misfits] = False
        last = np.flatnonzero(ordinary).max(initial=-1) if is_last else len(keep)
        suspect = keep & (labelled | ((filled == 1) & (len(batch.columns) > 1)))
        suspect[misfits] = True
        places = np.flatnonzero(suspect)
        rows = zip(*(column.take(places).to_pylist() for column in batch.columns), strict=True)
        for place, written in zip(places.tolist(), rows, strict=True):
            row = [tidy(cell) for cell in batch.misfits.get(place, written)]
            if not any(row):
                keep[place] = False
                continue
            ends_table = place > last and self._stands_alone(batch, row)
            set_off = place > last >= 0 and not filled[last:place].all()
            if place in batch.misfits and self._source.separator == " " and set_off:
                row = [" ".join(row)]  # The words of a remark are not cells.
            if self._source.names is None and self._is_no_data(row, ends_table, set_off):
                keep[place] = False
                self._skipped_count += 1
                if len(self._skipped) < SHOWN:
                    text = excerpt(" ".join(row))
                    self._skipped.append(Message.ROW_WITH_TEXT(row=batch.rows[place], text=text))
            elif place in batch.misfits:
                raise self._ragged(int(batch.rows[place]), len(batch.misfits[place]))
        return keep

    def _labelled(self, batch: Batch) -> Mask:
        """The rows that may be totals or the header again."""
        found = np.zeros(len(batch.rows), bool)
        for name, column in zip(self.layout.header[:_LABEL_COLUMNS], batch.columns, strict=False):
            # One search of all the cells' bytes is far quicker than one for each cell.
            content = pa.array([bytes(column.buffers()[2] or b"")]).view(pa.string())
            if pc.match_substring_regex(content, f"(?i){_TOTAL}")[0].as_py():
                found |= mask(pc.match_substring_regex(column, rf"(?i)^ *(?:{_TOTAL})(?:[^a-z]|$)"))
            if name:
                found |= mask(pc.equal(column, name))
        return found

    def _stands_alone(self, batch: Batch, row: list[str]) -> bool:
        """Whether other rows came before, none of them with this one's first label."""
        column, label = next((i, cell) for i, cell in enumerate(row) if cell)
        if column >= len(batch.columns) or self._rows + len(batch.rows) < 3:
            return False
        return bool(mask(pc.equal(batch.columns[column], label)).sum() <= 1)

    def _is_no_data(self, row: list[str], ends_table: bool, set_off: bool) -> bool:
        layout = self.layout
        if tuple(row[: len(layout.header)]) == layout.header:
            return True
        cells = {column: cell for column, cell in enumerate(row) if cell}
        column, label = next(iter(cells.items()))
        among_values = column < len(layout.header) and layout.holds_values[column]
        if len(cells) == 1 and len(layout.header) > 1:
            prose = len(re.findall(r"[^\W\d]{2,}", label)) > 1
            return bool(_REMARK.match(label) or (prose and (among_values or set_off)))
        if not re.match(rf"(?i)(?:{_TOTAL})\b", label):
            return False
        if among_values:
            return True
        # Total can be a firm or a label, but then the row has its other labels too.
        labels = {i for i, values in enumerate(layout.holds_values) if not values}
        labels -= {column, *layout.spare}
        bare = re.fullmatch(rf"(?i)(?:{_TOTAL}):?", label)
        signs = bool(bare) + ends_table + bool(labels)
        return signs >= 2 and not labels & cells.keys()

    def _ragged(self, row: int, cells: int) -> InputError:
        width = len(self.layout.header)
        cause = (
            "A separator within a value needs quotation marks: mend that row."
            if cells > width
            else "The file may be cut short: mend that row."
        )
        return InputError(
            f"Row {row:,} of {self._source.name} has {counted(cells, 'cell')} where the table has "
            f"{width:,}. {cause} {cure('separator')}"
        )


def refuse_too_many_rows(source: Source, layout: Layout, progress: Progress) -> None:
    """Before memory is spent on a file, or any of it is scored."""
    if source.may_pass_row_limit(progress):
        for _ in Body(source, layout).batches(progress, "Counting the rows of"):
            pass


def _filled_cells(columns: list[pa.Array]) -> np.ndarray:
    """How many cells of each row hold more than a ruled line, counted no further than two."""
    blank = " \t\r\n" + "-–—=_" * (len(columns) > 1)
    filled = np.zeros(len(columns[0]), np.int16)
    for column in columns:
        filled += mask(pc.not_equal(pc.utf8_trim(column, blank), ""))
        if filled.min() >= 2:
            break
    return np.minimum(filled, 2)
