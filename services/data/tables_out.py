"""Write tables for spreadsheets, in which users' text must stay text."""

import codecs
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from rulegrove.models.errors import InputError
from rulegrove.models.table import Kind, kind_of
from rulegrove.services.runtime.files import replacing
from rulegrove.services.runtime.progress import Progress

MAX_SHEET_ROWS = 1_048_575
ROWS_PER_WRITE = 5_000
# What a spreadsheet would run. A signed number or a lone sign is harmless, and stays as it is.
FORMULA_START = r"[=@\t\r+\-]"
HARMLESS = r"[+\-]+|[+\-]\s?\p{Sc}?[0-9.,' ]+([eE][+\-]?[0-9]+)?\s?[%\p{Sc}]?"
# No leading zero and at most 15 digits: a sheet would spoil a code or an account number.
PLAIN_NUMBER = r"(-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?)?"


def defused(values: pd.Series) -> pd.Series:
    """Text with an apostrophe before whatever a spreadsheet would take for a formula."""
    if kind_of(values) is Kind.DATE or pd.api.types.is_numeric_dtype(values.dtype):
        return values
    text = values.astype("str")
    risky = text.str.match(FORMULA_START)
    if risky.any():
        risky &= ~text.str.fullmatch(HARMLESS)
    return text.mask(risky, "'" + text) if risky.any() else text


def delimited(frame: pd.DataFrame, separator: str = ",", header: bool = True) -> str:
    """CSV, or with a tab what the clipboard takes."""
    safe = pd.DataFrame({i: defused(frame.iloc[:, i]) for i in range(frame.shape[1])})
    safe.columns = defused(pd.Series(frame.columns, dtype="str"))
    return str(safe.to_csv(sep=separator, index=False, header=header, lineterminator="\n"))


def write_table(frame: pd.DataFrame, path: Path, progress: Progress | None = None) -> None:
    """A workbook if the name ends in .xlsx, else CSV."""
    progress = progress or Progress()
    if path.suffix.lower() == ".xlsx":
        write_workbook({"Table": frame}, path, progress)
        return
    # The byte-order mark makes Excel read the file as UTF-8.
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8-sig", newline="") as out:
        for start in range(0, max(len(frame), 1), ROWS_PER_WRITE):
            progress.report("Writing the table", start, len(frame))
            out.write(delimited(frame.iloc[start : start + ROWS_PER_WRITE], header=start == 0))


def write_workbook(
    sheets: Mapping[str, pd.DataFrame], path: Path, progress: Progress | None = None
) -> None:
    _check_sheet_rows(max(map(len, sheets.values()), default=0))
    options = {
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "constant_memory": True,
        "default_date_format": "yyyy-mm-dd",
    }
    with (
        replacing(path) as temporary,
        temporary.open("wb") as out,
        xlsxwriter.Workbook(out, options) as book,
    ):
        for name, frame in sheets.items():
            sheet = book.add_worksheet(re.sub(r"[\[\]:*?/\\']", " ", name)[:31])
            _fill(book, sheet, frame, progress or Progress())


@contextmanager
def table_writer(path: Path, progress: Progress) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Yield a function that appends rows of text and numbers: to CSV, in constant memory.

    If the name ends in .xlsx they are collected for a workbook.
    """
    if path.suffix.lower() == ".xlsx":
        parts: list[pd.DataFrame] = []

        def collect(frame: pd.DataFrame) -> None:
            parts.append(frame)
            _check_sheet_rows(sum(map(len, parts)))

        yield collect
        write_table(pd.concat(parts, ignore_index=True).apply(_as_numbers), path, progress)
        return
    with replacing(path) as temporary, temporary.open("wb") as out:

        def append(frame: pd.DataFrame) -> None:
            if not out.tell():
                out.write(codecs.BOM_UTF8 + delimited(frame.head(0)).encode())
            out.write(_csv_lines(frame))

        yield append


def _csv_lines(frame: pd.DataFrame) -> pa.Buffer:
    """pandas would take minutes for millions of rows, and Arrow's writer quotes every text."""
    comma, quote, nothing, end = (
        pa.scalar(mark, pa.large_string()) for mark in (",", '"', "", "\n")
    )
    columns = []
    for _, values in frame.items():
        cells = pa.table({"cells": defused(values)})[0].combine_chunks()
        cells = cells.cast(pa.large_string()).fill_null("")
        needs_quotes = pc.match_substring_regex(cells, '[",;\t\r\n]')
        if needs_quotes.true_count:
            doubled = pc.replace_substring(cells, '"', '""')
            enclosed = pc.binary_join_element_wise(quote, doubled, quote, nothing)
            cells = pc.if_else(needs_quotes, enclosed, cells)
        columns.append(cells)
    columns[-1] = pc.binary_join_element_wise(columns[-1], end, nothing)
    lines = pc.binary_join_element_wise(*columns, comma)
    return pc.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), nothing)[
        0
    ].as_buffer()


def _as_numbers(values: pd.Series) -> pd.Series:
    if values.dtype == "str" and values.str.fullmatch(PLAIN_NUMBER).all():
        return values.replace("", None).astype(float)
    return values


def _check_sheet_rows(rows: int) -> None:
    if rows > MAX_SHEET_ROWS:
        raise InputError(f"A sheet holds at most {MAX_SHEET_ROWS:,} rows. Export to CSV instead.")


def _fill(
    book: xlsxwriter.Workbook,
    sheet: xlsxwriter.worksheet.Worksheet,
    frame: pd.DataFrame,
    progress: Progress,
) -> None:
    # Even without strings_to_formulas, write() would make "{=...}" an array formula.
    sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell))
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    for position, (name, values) in enumerate(frame.head(200).items()):
        longest = max(len(str(text)) for text in [name, *values])
        sheet.set_column(position, position, min(longest + 2, 70), wrapped)
    sheet.write_row(0, 0, [str(name) for name in frame.columns], book.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    for row, cells in enumerate(frame.itertuples(index=False, name=None), start=1):
        if row % 200 == 0:
            progress.report("Writing the workbook", row, len(frame))
        for position, cell in enumerate(cells):
            if isinstance(cell, float) and np.isinf(cell):
                sheet.write_string(row, position, str(cell))
            elif not pd.isna(cell):
                sheet.write(row, position, cell.item() if isinstance(cell, np.generic) else cell)
