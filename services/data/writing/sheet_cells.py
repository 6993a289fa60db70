"""A later file's cells as a sheet should hold them: numbers as numbers, and none too long."""

import pandas as pd
import pyarrow as pa

from rulegrove.models.table import Kind
from rulegrove.services.data.reading.values.cells import distinct_cells
from rulegrove.services.data.reading.values.numbers import read_numbers
from rulegrove.services.data.reading.with_schema import Chunk
from rulegrove.services.data.writing.workbooks import MAX_CELL_LENGTH

# No leading zero and at most 15 digits: a sheet would spoil a code or an account number.
WHOLE = r"-?(0|[1-9][0-9]{0,14})"
DIGITS = r"-?(0|[1-9][0-9]{0,14}|[1-9][0-9]{0,2}([., '][0-9]{3}){1,4})([.,][0-9]+)?"


def sheet_cells(chunk: Chunk) -> tuple[pd.DataFrame, dict[str, int]]:
    """Also, for each column with cells that had to be cut, their number."""
    cells, cut = {}, {}
    for name in chunk.raw:
        text = chunk.raw[name]
        if too_long := int((text.str.len() > MAX_CELL_LENGTH).sum()):
            text, cut[name] = text.str.slice(stop=MAX_CELL_LENGTH), too_long
        cells[name] = _typed(text, chunk, name)
    return pd.DataFrame(cells), cut


def _typed(text: pd.Series, chunk: Chunk, name: str) -> pd.Series:
    column, is_empty = chunk.known.get(name), text == ""
    if column and column.kind is Kind.NUMBER:
        # As it was scored. A unit, or a cell that is no number, stays as it was written.
        numbers = chunk.frame[column.name]
        is_number = is_empty | (text.str.fullmatch(DIGITS) & numbers.notna())
        return numbers if is_number.all() else numbers.astype(object).where(is_number, text)
    if not (is_empty | text.str.fullmatch(WHOLE if column else DIGITS)).all():
        return text
    distinct = distinct_cells(pa.array(text, pa.string()))
    numbers = pd.Series(read_numbers(distinct).by_mark[chunk.decimal][distinct.codes])
    return numbers if (is_empty | numbers.notna()).all() else text
