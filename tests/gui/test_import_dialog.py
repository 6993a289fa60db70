import pandas as pd
import pytest

from rulegrove.gui.import_dialog import ImportDialog
from rulegrove.models.table import Kind, ReadOptions
from rulegrove.services.data.reading.tables import read_table

LOANS = "Loan book\namount;opened;branch\n1,234;03/04/2017;1\n5,678;05/06/2017;2\n"


@pytest.fixture
def show(app, tmp_path):
    def show(content, name="loans.csv"):
        if content is not None:
            (tmp_path / name).write_bytes(content)
        dialog = ImportDialog(app.session, tmp_path / name, ReadOptions(), app.window)
        dialog.show()
        app.settle()
        return dialog

    return show


def pick(app, dialog, option, text):
    control = dialog.controls[option]
    assert control.isEnabled() and control.findText(text) >= 0
    control.setCurrentText(text)
    app.settle()


def test_what_was_understood_is_shown_but_not_pinned(app, show):
    dialog = show(LOANS.encode())
    assert dialog.controls["separator"].currentText() == "Automatic (Semicolon)"
    assert dialog.controls["header_row"].currentText() == "Automatic (Row 2)"
    assert not dialog.controls["sheet"].isEnabled()
    assert "Loan book" in dialog.notes.toPlainText()
    dialog.tabs.setCurrentWidget(dialog.raw)
    assert dialog.raw.rows.cell_text(0, 1) == "Loan book"
    assert dialog.summary.text() == "2 rows and 3 columns."
    app.click(dialog.open_button)
    assert (dialog.result(), dialog.options) == (1, ReadOptions())


def test_answers_and_kinds_reach_the_table(app, show, tmp_path):
    dialog = show(LOANS.encode())
    for option, meaning in (("decimal", "1234"), ("date_order", "4 March 2017")):
        bar = dialog.questions[option]
        app.click(next(answer for answer in bar.answers if answer.text() == meaning))
        assert not bar.isVisible()
    dialog.columns.rows.setData(dialog.columns.rows.index(2, 1), "category")
    app.settle()
    assert dialog.columns.rows.cell_text(2, 1) == Kind.CATEGORY
    first = read_table(tmp_path / "loans.csv", dialog.options).frame.iloc[0]
    assert first.tolist() == [1234, pd.Timestamp("2017-03-04"), "1"]


def test_a_wrong_choice_is_explained_and_can_be_taken_back(app, show):
    dialog = show("город,долг\nОмск,5\nТверь,7\n".encode("cp1251"))
    pick(app, dialog, "encoding", "UTF-8")
    assert "utf-8" in dialog.problem.label.text()
    assert not dialog.open_button.isEnabled()
    pick(app, dialog, "encoding", "Cyrillic")
    assert dialog.rows.isVisible() and dialog.rows.rows.cell_text(0, 0) == "Омск"
    pick(app, dialog, "header_row", "No header")
    assert dialog.columns.rows.cell_text(0, 0) == "column 1"


def test_another_sheet_can_be_chosen(app, show, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="xlsxwriter") as book:
        for sheet in ("old", "new"):
            pd.DataFrame({sheet: [1, 2], "x": [3, 4]}).to_excel(book, sheet_name=sheet, index=False)
    dialog = show(None, "book.xlsx")
    assert not dialog.controls["separator"].isEnabled()
    pick(app, dialog, "sheet", "new")
    assert (dialog.columns.rows.cell_text(0, 0), dialog.options.sheet) == ("new", "new")


def test_closing_drops_a_preview_that_is_still_running(app, show):
    dialog = show(LOANS.encode())
    dialog.choose("header_row", 0)
    dialog.reject()
    app.settle()
    assert dialog.columns.rows.cell_text(0, 0) == "amount"
