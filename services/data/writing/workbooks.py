"""Tables as the sheets of an Excel workbook."""

import re
import traceback
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rulegrove.models.errors import InputError
from rulegrove.services.runtime.files import replacing, working_folder
from rulegrove.services.runtime.phrases import quoted
from rulegrove.services.runtime.progress import Progress

if TYPE_CHECKING:
    from xlsxwriter import Workbook
    from xlsxwriter.worksheet import Worksheet

MAX_SHEET_ROWS = 1_048_575
MAX_CELL_LENGTH = 32_767
OPTIONS = {
    "strings_to_formulas": False,
    "strings_to_urls": False,
    "constant_memory": True,
    "default_date_format": "yyyy-mm-dd",
    "use_zip64": True,  # Used only for a sheet that unpacks to more than 2 GB.
}


def write_workbook(
    sheets: Mapping[str, pd.DataFrame], path: Path, progress: Progress | None = None
) -> None:
    from xlsxwriter import Workbook  # Late, so that writing CSV starts sooner.
    from xlsxwriter.exceptions import FileCreateError

    check_sheet_rows(max(map(len, sheets.values()), default=0))
    # XlsxWriter keeps the rows in working files, which must not land in the system's folder.
    with replacing(path) as temporary, working_folder(temporary.parent) as folder:
        packed = BytesIO()  # In memory, so that closing it cannot fail on a full disk.
        book = Workbook(packed, OPTIONS | {"tmpdir": str(folder)})
        try:
            for name, frame in sheets.items():
                sheet = book.add_worksheet(re.sub(r"[\[\]:*?/\\']", " ", name)[:31])
                _fill(book, sheet, frame, progress or Progress())
            book.close()
            temporary.write_bytes(packed.getbuffer())
        except FileCreateError as error:
            cause = error.args[0]
            traceback.clear_frames(cause.__traceback__)  # Lets go of the ZIP file that it began.
            raise cause from None
        finally:
            for sheet in book.worksheets():
                with suppress(OSError):  # Windows cannot remove a file that is open.
                    sheet.row_data_fh.close()


def check_sheet_rows(rows: int) -> None:
    if rows > MAX_SHEET_ROWS:
        raise InputError(f"A sheet holds at most {MAX_SHEET_ROWS:,} rows. Export to CSV instead.")


def _fill(book: "Workbook", sheet: "Worksheet", frame: pd.DataFrame, progress: Progress) -> None:
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    # Even without strings_to_formulas, write() would make "{=...}" an array formula.
    sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell))
    for position, (name, values) in enumerate(frame.head(200).items()):
        longest = max(len(str(text)) for text in [name, *values])
        sheet.set_column(position, position, min(longest + 2, 70), wrapped)
    sheet.write_row(0, 0, [str(name) for name in frame.columns], book.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    for row, cells in enumerate(frame.itertuples(index=False, name=None), start=1):
        if row % 200 == 0:
            progress.report("Writing the workbook", row, len(frame))
        for position, cell in enumerate(cells):
            if isinstance(cell, str) and len(cell) > MAX_CELL_LENGTH:
                raise InputError(
                    f"Row {row:,} of {quoted(str(frame.columns[position]))} is longer than the "
                    f"{MAX_CELL_LENGTH:,} characters that an Excel cell holds. Export to CSV."
                )
            if isinstance(cell, float) and np.isinf(cell):
                sheet.write_string(row, position, str(cell))
            elif not pd.isna(cell):
                sheet.write(row, position, cell.item() if isinstance(cell, np.generic) else cell)
