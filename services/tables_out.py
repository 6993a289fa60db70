"""Write tables for spreadsheets, in which users' text must stay text."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter

from models.errors import InputError
from models.table import Kind, kind_of
from services.files import replacing
from services.progress import Progress

MAX_SHEET_ROWS = 1_048_575
ROWS_PER_WRITE = 5_000
# What a spreadsheet would run. A signed number or a lone sign is harmless, and stays as it is.
FORMULA_START = r"[=@\t\r+\-]"
HARMLESS = r"[+\-]+|[+\-]\s?\p{Sc}?[0-9.,' ]+([eE][+\-]?[0-9]+)?\s?[%\p{Sc}]?"


def defused(values: pd.Series) -> pd.Series:
    """Text with an apostrophe before whatever a spreadsheet would take for a formula."""
    if kind_of(values) is Kind.DATE or pd.api.types.is_numeric_dtype(values.dtype):
        return values
    text = values.astype("str")
    risky = text.str.match(FORMULA_START) & ~text.str.fullmatch(HARMLESS)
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
    if any(len(frame) > MAX_SHEET_ROWS for frame in sheets.values()):
        raise InputError(f"A sheet holds at most {MAX_SHEET_ROWS:,} rows. Export to CSV instead.")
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
