"""The look of the policy's workbook, on screen and on paper."""

import math
from collections.abc import Sequence

from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from rulegrove.models.errors import InputError
from rulegrove.services.data.writing.workbooks import MAX_CELL_LENGTH
from rulegrove.services.policy.exporting.stamp import Stamp
from rulegrove.services.presenting.fields import (
    Field,
    ratio,
    small_percent,
    unstacked,
    whole_percent,
)
from rulegrove.services.presenting.text import display_width
from rulegrove.services.runtime.phrases import figure, percent, whole

NUMBER_FORMATS = {
    whole: "#,##0",
    percent: "0.0%",
    small_percent: "0.0%",
    whole_percent: "0%",
    ratio: "0.00",
    figure: "0.000",
}
MIN_WIDTH, MAX_WIDTH = 11, 60
WRAPPED = {"text_wrap": True, "valign": "top"}
TITLE = {**WRAPPED, "bold": True, "bg_color": "#E3ECE6", "bottom": 1}
SIGNERS = ("Prepared by", "Model validation", "Policy owner", "Credit committee")
TO_FILL_IN = {"Name": 28, "Decision": 20, "Date": 14, "Signature": 30, "Remarks": 40}


def add_sheet(book: Workbook, name: str, fields: Sequence[Field], stamp: Stamp) -> None:
    sheet, bold = printable_sheet(book, name, stamp), book.add_format(TITLE)
    for column, field in enumerate(unstacked(fields)):
        number_format = NUMBER_FORMATS.get(field.format, "General")
        side = "general" if field.is_number else "left"
        style = book.add_format({**WRAPPED, "num_format": number_format, "align": side})
        lines = (line for row in range(len(field.array)) for line in field.text(row).split("\n"))
        width = max(MIN_WIDTH, 2 + max(map(display_width, lines)))
        sheet.set_column(column, column, min(width, MAX_WIDTH))
        sheet.write_string(0, column, field.name, bold)
        for row, cell in enumerate(field.values):
            write_cell(sheet, row + 1, column, cell, style, fields[0].text(row))
    sheet.freeze_panes(1, 1)
    sheet.repeat_rows(0)


def write_cell(
    sheet: Worksheet, row: int, column: int, cell: str | float | None, style: Format, name: str
) -> None:
    """`name` says which row it is, should the text be too long."""
    # write_string, because plain write would turn text that starts with = into a formula.
    if isinstance(cell, str):
        if len(cell) > MAX_CELL_LENGTH:
            raise InputError(f"{name} is too long for a cell of Excel. Export JSON.")
        sheet.write_string(row, column, cell, style)
    elif cell is not None and math.isfinite(cell):
        sheet.write_number(row, column, cell, style)
    else:
        sheet.write_blank(row, column, None, style)


def add_sign_off(book: Workbook, stamp: Stamp) -> None:
    sheet, bold = printable_sheet(book, "Sign-off", stamp), book.add_format({"bold": True})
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


def printable_sheet(book: Workbook, name: str, stamp: Stamp) -> Worksheet:
    sheet = book.add_worksheet(name)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.set_footer(f"&LFingerprint {stamp.fingerprint}&C&A&R{stamp.exported}, page &P of &N")
    return sheet
