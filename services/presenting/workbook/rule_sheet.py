"""The rule sheet as the workbook's first sheet."""

import math
from collections.abc import Sequence

from xlsxwriter import Workbook

from rulegrove.services.policy.exporting.stamp import Stamp
from rulegrove.services.presenting.fields import Field, Tone
from rulegrove.services.presenting.sheet.table import RuleSheet
from rulegrove.services.presenting.text import FULL
from rulegrove.services.presenting.workbook.sheets import (
    NUMBER_FORMATS,
    TITLE,
    WRAPPED,
    printable_sheet,
    write_cell,
)

BAR_COLOURS = {
    Tone.BAD: "#E0701A",
    Tone.GOOD: "#3584D6",
    Tone.NEUTRAL: "#8B929C",
    Tone.HIGHLIGHT: "#1F8A7D",
}
BAR_STEPS, BAR_FONT_SIZE = 12, 6
BAND_WIDTH, TEXT_WIDTH, FIGURE_WIDTH, BAR_WIDTH = 44, 28, 10, 10
LETTERS_ACROSS, LINE_HEIGHT = 140, 15


def add_rule_sheet(book: Workbook, rules: RuleSheet, terms: Sequence[str], stamp: Stamp) -> None:
    sheet = printable_sheet(book, "Rule sheet", stamp)
    sheet.set_portrait()
    sheet.hide_gridlines(2)
    heads, top, column = rules.fields[0], len(terms) + 1, 0

    def write(row: int, column: int, cell: str | float, **look: object) -> None:
        border = {"top": 1, "top_color": "#B4BAC2"} if heads.starts_group(row) else {}
        style = book.add_format({**WRAPPED, **border, **look})
        write_cell(sheet, top + 1 + row, column, cell, style, heads.values[row])

    for place, field in enumerate(rules.fields):
        side = "right" if field.is_number else "left"
        sheet.write_string(top, column, field.heading, book.add_format({**TITLE, "align": side}))
        width = BAND_WIDTH if place == 1 else TEXT_WIDTH if field.wraps else FIGURE_WIDTH
        sheet.set_column(column, column, width)
        look = {"align": side, "bold": field.groups, "num_format": _number_format(field)}
        for row, value in enumerate(field.values):
            write(row, column, field.text(row) if field.groups else value, **look)
        column += 1
        if field.bars:
            sheet.write_blank(top, column, None, book.add_format(TITLE))
            sheet.set_column(column, column, BAR_WIDTH)
            for row, (length, tone) in enumerate(field.bars):
                bar = {"font_color": BAR_COLOURS[tone], "font_size": BAR_FONT_SIZE}
                write(row, column, FULL * round(BAR_STEPS * length), text_wrap=False, **bar)
            column += 1
    below, wrapped = top + len(rules.lines) + 2, book.add_format(WRAPPED)
    for row, text in (*enumerate(terms), *enumerate(rules.footnotes, start=below)):
        sheet.merge_range(row, 0, row, column - 1, "", wrapped)
        write_cell(sheet, row, 0, text, wrapped, "A sentence of the rule sheet")
        sheet.set_row(row, LINE_HEIGHT * math.ceil(len(text) / LETTERS_ACROSS))
    sheet.repeat_rows(top)


def _number_format(field: Field) -> str:
    return (
        "+General;-General;0"
        if field.id == "effect"
        else NUMBER_FORMATS.get(field.format, "General")
    )
