"""The look of the policy's workbook, on screen and on paper."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from rulegrove.models.errors import InputError
from rulegrove.services.data.writing.workbooks import MAX_CELL_LENGTH
from rulegrove.services.policy.exporting.stamp import Stamp

Row = Sequence[str | float | None]
COUNT, SHARE = "#,##0", "0.0%"
WRAPPED = {"text_wrap": True, "valign": "top"}
TITLE = {**WRAPPED, "bold": True, "bg_color": "#E3ECE6", "bottom": 1}
SIGNERS = ("Prepared by", "Model validation", "Policy owner", "Credit committee")
TO_FILL_IN = {"Name": 28, "Decision": 20, "Date": 14, "Signature": 30, "Remarks": 40}


@dataclass(frozen=True, slots=True)
class Heading:
    title: str
    width: int
    number_format: str = "General"


@dataclass(frozen=True, slots=True)
class Sheet:
    name: str
    headings: Sequence[Heading]
    rows: Sequence[Row]


def add_sheet(book: Workbook, content: Sheet, stamp: Stamp) -> None:
    sheet, bold = _printable(book, content.name, stamp), book.add_format(TITLE)
    for column, heading in enumerate(content.headings):
        side = "left" if heading.width > 20 else "general"
        style = book.add_format({**WRAPPED, "num_format": heading.number_format, "align": side})
        sheet.set_column(column, column, heading.width)
        sheet.write_string(0, column, heading.title, bold)
        for line, row in enumerate(content.rows, start=1):
            # write_string, because plain write would turn text that starts with = into a formula.
            if isinstance(cell := row[column], str):
                if len(cell) > MAX_CELL_LENGTH:
                    raise InputError(f"{row[0]} is too long for a cell of Excel. Export JSON.")
                sheet.write_string(line, column, cell, style)
            elif cell is not None and math.isfinite(cell):
                sheet.write_number(line, column, cell, style)
    sheet.freeze_panes(1, 1)
    sheet.repeat_rows(0)


def add_sign_off(book: Workbook, stamp: Stamp) -> None:
    sheet, bold = _printable(book, "Sign-off", stamp), book.add_format({"bold": True})
    title, box = book.add_format(TITLE), book.add_format({**WRAPPED, "border": 1})
    sheet.write_string(0, 0, "Sign-off of the policy with this fingerprint", bold)
    for line, (item, value) in enumerate(stamp.facts.items(), start=2):
        sheet.write_string(line, 0, item)
        sheet.write_string(line, 1, value)
    top = len(stamp.facts) + 3
    for column, (heading, width) in enumerate({"Role": 20, **TO_FILL_IN}.items()):
        sheet.set_column(column, column, width)
        sheet.write_string(top, column, heading, title)
    for line, signer in enumerate(SIGNERS, start=top + 1):
        sheet.set_row(line, 42)
        sheet.write_row(line, 0, [signer, *[None] * len(TO_FILL_IN)], box)


def _printable(book: Workbook, name: str, stamp: Stamp) -> Worksheet:
    sheet = book.add_worksheet(name)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.set_footer(f"&LFingerprint {stamp.fingerprint}&C&A&R{stamp.exported}, page &P of &N")
    return sheet
