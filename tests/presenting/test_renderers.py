"""One description of a table, as each renderer shows it."""

import io
import math
from datetime import date

import xlsxwriter
from python_calamine import CalamineWorkbook

from rulegrove.gui.widgets.table_model import FieldsModel
from rulegrove.services.policy.exporting.stamp import Stamp
from rulegrove.services.presenting.decisions import decision_field
from rulegrove.services.presenting.fields import Field
from rulegrove.services.presenting.report.templates import render
from rulegrove.services.presenting.text import text_table
from rulegrove.services.presenting.workbook.sheets import add_sheet
from rulegrove.services.runtime.phrases import percent, whole

COVERAGE = Field("Coverage", [0.125, math.nan], percent)
TABLE = [
    Field("Purpose", ["=<b>car</b>", "房屋装修"], wraps=True),
    decision_field("Decision", ["decline", "approve"]),
    Field("Rows", [1250, 0], whole, part="test", below=COVERAGE),
]


def test_text_gives_a_chinese_character_two_places():
    assert text_table(TABLE, 80).splitlines() == [
        "Purpose      Decision     Rows,",
        "                       coverage",
        "                         (test)",
        "-----------  --------  --------",
        "=<b>car</b>  Decline      1,250",
        "                          12.5%",
        "房屋装修     Approve          0",
        "                              –",
    ]


def test_text_wraps_to_the_width_and_keeps_every_word_whole():
    rule = "months_since_the_last_delinquency > 12 AND " * 4 + "purpose is debt-consolidation"
    lines = text_table([Field("IF", [rule], wraps=True), Field("N", [7])], 50).splitlines()
    assert max(map(len, lines)) <= 50
    assert [word for line in lines[2:] for word in line.split() if word != "7"] == rule.split()


def test_the_window_marks_decisions_and_exports_plain_values(qapp):
    model = FieldsModel()
    model.show(TABLE, None)
    assert [model.cell_text(0, column) for column in (1, 2)] == ["✕ Decline", "1,250\n12.5%"]
    exported = model.frame(model.order)
    assert list(exported) == ["Purpose", "Decision", "Rows (test)", "Coverage (test)"]
    assert exported.iloc[0].tolist() == ["=<b>car</b>", "decline", 1250, 0.125]


def test_a_sheet_holds_one_value_to_a_cell():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        add_sheet(book, "Table", TABLE, Stamp("", None, date.today(), ""))
    content.seek(0)
    assert CalamineWorkbook.from_filelike(content).get_sheet_by_index(0).to_python() == [
        ["Purpose", "Decision", "Rows (test)", "Coverage (test)"],
        ["=<b>car</b>", "decline", 1250, 0.125],
        ["房屋装修", "approve", 0, ""],
    ]


def test_the_report_escapes_cells_and_headings():
    table = [*TABLE, Field("<i>\nx", ["a\n<b>", ""], below=Field("", ["<u>", ""]))]
    html = render(
        "report.html", subject="", made="", summary=[table], appendix=[], body=[], for_browser=True
    )
    assert not any(tag in html for tag in ("<b>", "<i>", "<u>"))
    assert "a<br>&lt;b&gt;" in html and '1,250<br><span class="second">12.5%</span>' in html
