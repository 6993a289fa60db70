"""Write tables for spreadsheets, in which users' text must stay text."""

from pathlib import Path

import pandas as pd
import pyarrow as pa

from rulegrove.models.table import Kind, kind_of
from rulegrove.services.data.writing.csv_lines import defused_text
from rulegrove.services.data.writing.workbooks import write_workbook
from rulegrove.services.runtime.files import replacing
from rulegrove.services.runtime.progress import Progress

ROWS_PER_WRITE = 5_000


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def defused(values: pd.Series) -> pd.Series:
    """Text with an apostrophe before whatever a spreadsheet would take for a formula."""
    if kind_of(values) is Kind.DATE or pd.api.types.is_numeric_dtype(values.dtype):
        return values
    text = pa.table({"cells": values.astype("str")})[0].combine_chunks()
    return pd.Series(pd.array(defused_text(text), dtype="str"), values.index)


def delimited(frame: pd.DataFrame, separator: str = ",", header: bool = True) -> str:
    """CSV, or with a tab what the clipboard takes."""
    safe = pd.DataFrame({i: defused(frame.iloc[:, i]) for i in range(frame.shape[1])})
    safe.columns = defused(pd.Series(frame.columns, dtype="str"))
    return str(safe.to_csv(sep=separator, index=False, header=header, lineterminator="\n"))


def write_table(frame: pd.DataFrame, path: Path, progress: Progress | None = None) -> None:
    """A workbook if the name ends in .xlsx, else CSV."""
    progress = progress or Progress()
    if is_workbook(path):
        write_workbook({"Table": frame}, path, progress)
        return
    # The byte-order mark makes Excel read the file as UTF-8.
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8-sig", newline="") as out:
        for start in range(0, max(len(frame), 1), ROWS_PER_WRITE):
            progress.report("Writing the table", start, len(frame))
            out.write(delimited(frame.iloc[start : start + ROWS_PER_WRITE], header=start == 0))
