"""Rows as lines of CSV, quickly, and with no cell that a spreadsheet would run."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulegrove.models.arrays import Mask
from rulegrove.services.data.patterns import distinct_rows
from rulegrove.services.data.reading.values.cells import STORED, may_contain
from rulegrove.services.data.reading.with_schema import Chunk

FORMULA_SIGNS = b"=@\t\r+-"
STARTS_FORMULA = np.isin(np.arange(256), list(FORMULA_SIGNS))  # By a cell's first byte.
# A signed number or a lone sign is harmless, and stays as it is.
HARMLESS = r"^(?:[+\-]+|[+\-]\s?\p{Sc}?[0-9.,' ]+([eE][+\-]?[0-9]+)?\s?[%\p{Sc}]?)$"
QUOTED_SIGNS = '",;\t\r\n'
CHANGING_SIGNS = f";\t\r{STORED}".encode()  # Of those that a plain line can have.
TEXT = pa.large_string()
ROWS_PER_BUFFER = 5_000  # Longer writes cost the system more, in fresh memory.


def csv_lines(cells: Sequence[pa.Array]) -> Iterator[pa.Buffer]:
    """From cells that are ready to be written.

    pandas would take minutes for millions of rows, and Arrow's writer quotes every text.
    """
    *columns, last = cells
    columns.append(_changed(last, lambda text: _joined(text, "\n")))
    for rows in pa.table(columns, [""] * len(columns)).to_batches(ROWS_PER_BUFFER):
        parts = (column.cast(TEXT) for column in rows.columns)
        lines = pc.binary_join_element_wise(*parts, pa.scalar(",", TEXT))
        ends = _offsets(lines)
        yield lines.buffers()[2][ends[0] : ends[-1]]


def csv_cells(frame: pd.DataFrame) -> list[pa.Array]:
    """Ready to be written. One array may hold the cells of several columns."""
    columns: list[pa.Array] = []
    for is_text, found in groupby((values for _, values in frame.items()), _is_text):
        run = list(found)
        columns += map(_text_cells, run) if is_text else [_repeating_cells(run)]
    return columns


def unchanged_lines(chunk: Chunk) -> list[pa.Array]:
    """Its own lines, which save `csv_cells` the work. Empty if any cell may have to change."""

    def has_any(signs: bytes) -> bool:
        return any(sign in block for block in chunk.text for sign in signs)

    parts = (part for column in chunk.columns.values() for part in column.chunks)
    if not chunk.text or has_any(CHANGING_SIGNS):
        return []
    if has_any(FORMULA_SIGNS) and any(_are_formulas(part).any() for part in parts):
        return []
    return [pa.chunked_array([*map(_lines, chunk.text)])]


def _lines(block: bytes) -> pa.Array:
    ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
    offsets = np.concatenate([[0], ends - np.arange(len(ends))])
    buffers = pa.py_buffer(offsets), pa.py_buffer(block.replace(b"\n", b""))
    return pa.LargeStringArray.from_buffers(len(ends), *buffers)


def defused_text(cells: pa.Array) -> pa.Array:
    """With an apostrophe before whatever a spreadsheet would take for a formula."""
    cells = cells.cast(TEXT)
    risky = _are_formulas(cells)
    return pc.if_else(risky, _joined("'", cells), cells) if risky.any() else cells


def _are_formulas(cells: pa.Array) -> Mask:
    offsets, content = _offsets(cells), np.frombuffer(cells.buffers()[2] or b" ", np.uint8)
    starts, ends = offsets[:-1], offsets[1:]
    risky: Mask = STARTS_FORMULA.take(content.take(starts, mode="clip")) & (starts < ends)
    if risky.any():
        is_harmless = pc.match_substring_regex(cells.filter(risky), HARMLESS).fill_null(True)
        risky[risky] = ~is_harmless.to_numpy(zero_copy_only=False)
    return risky


def _is_text(values: pd.Series) -> bool:
    return bool(values.dtype == "str")


def _text_cells(values: pd.Series) -> pa.Array:
    cells = pa.array(values.array)
    return _written(cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells)


def _repeating_cells(columns: Sequence[pd.Series]) -> pa.Array:
    """Scores and reasons repeat, so each distinct run of them is written out once."""
    coded = [
        (values.cat.codes.to_numpy(), values.cat.categories)
        if isinstance(values.dtype, pd.CategoricalDtype)
        else pd.factorize(values)
        for values in columns
    ]
    # A missing value has the code -1.
    digits = ((codes + np.int32(1), len(distinct) + 1) for codes, distinct in coded)
    examples, kinds = distinct_rows(digits, len(columns[0]))
    cells = (
        _written(pa.array(distinct))
        .cast(TEXT)
        .take(pa.array(codes[examples], mask=codes[examples] < 0))
        for codes, distinct in coded
    )
    runs = pc.binary_join_element_wise(*cells, pa.scalar(",", TEXT), null_handling="replace")
    return pa.DictionaryArray.from_arrays(kinds, runs, safe=False)


def _changed(cells: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Cells that repeat are changed once."""
    if not pa.types.is_dictionary(cells.type):
        return change(cells)
    return pa.DictionaryArray.from_arrays(cells.indices, change(cells.dictionary), safe=False)


def _written(values: pa.Array) -> pa.Array:
    cells = values.cast(TEXT)
    cells = defused_text(cells.fill_null("") if cells.null_count else cells)
    if not may_contain(cells, QUOTED_SIGNS):
        return cells
    return _changed(pc.dictionary_encode(cells), _quoted)


def _quoted(cells: pa.Array) -> pa.Array:
    enclosed = _joined('"', pc.replace_substring(cells, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(cells, f"[{QUOTED_SIGNS}]"), enclosed, cells)


def _joined(*parts: pa.Array | str) -> pa.Array:
    given = (pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, ""))
    return pc.binary_join_element_wise(*given)


def _offsets(cells: pa.Array) -> np.ndarray:
    """Where each cell starts among the array's bytes, and where the last one ends."""
    width = np.int64 if cells.type == TEXT else np.int32
    return np.frombuffer(cells.buffers()[1], width)[cells.offset :][: len(cells) + 1]
