"""What was understood of a file, and the means to correct it."""

from functools import partial
from itertools import islice, zip_longest
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QFrame,
    QGridLayout,
    QPlainTextEdit,
    QTabWidget,
    QWidget,
)

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row, split
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, chooser, fill, heading, label
from rulegrove.gui.worker import Job
from rulegrove.models.errors import InputError
from rulegrove.models.table import Kind, ReadOptions
from rulegrove.services.data.reading.limits import MAX_COLUMNS
from rulegrove.services.data.reading.tables import Preview, preview
from rulegrove.services.data.reading.values.conventions import Question
from rulegrove.services.presenting.fields import Field, frame_fields
from rulegrove.services.runtime.phrases import counted

SHOWN_ROWS = 200
CONTROLS = {
    "sheet": ("&Sheet", "The sheet of a workbook, or the file within an archive."),
    "encoding": ("&Encoding", "Change this if accents or other scripts look garbled."),
    "separator": ("Se&parator", "The character between the cells of a row."),
    "header_row": ("&Header row", "The row with the column names. Rows above it are skipped."),
    "decimal": ("&Decimal mark", "Decides what a number like 1,234 or 1.234 means."),
    "date_order": ("Da&te order", "Decides what a date like 03/04/2017 means."),
}
CHOICES: dict[str, dict[object, str]] = {
    "encoding": {
        "utf-8": "UTF-8",
        "utf-16": "UTF-16",
        "utf-16-le": "UTF-16 without a mark",
        "cp1252": "Western",
        "cp1250": "Central European",
        "cp1251": "Cyrillic",
        "cp1253": "Greek",
        "cp1254": "Turkish",
        "cp1256": "Arabic",
        "gb18030": "Chinese, GBK",
        "big5": "Chinese, Big5",
        "cp932": "Japanese",
        "cp949": "Korean",
    },
    "separator": {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Spaces"},
    "decimal": {".": "Point: 1,234.5", ",": "Comma: 1.234,5"},
    "date_order": {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"},
}


class ImportDialog(QDialog):
    """`options` holds only what the user chose: the rest is judged anew on the whole file."""

    def __init__(self, session: Session, path: Path, options: ReadOptions, parent: QWidget) -> None:
        super().__init__(parent)
        self.options = options
        self._session, self._path = session, path
        self._job: Job | None = None
        self._shown = Preview((), None, options, ())
        self.setWindowTitle("Import preview")

        self.controls = {name: chooser(tip, 16) for name, (_, tip) in CONTROLS.items()}
        self.problem = Banner()
        self.questions = {
            option: _QuestionBar(self) for option in ("decimal", "date_order", "day_count")
        }
        self.columns = Table(session, "Columns", "No columns")
        self.rows = Table(session, "Rows as understood", "No rows")
        self.raw = Table(session, "The file as it stands", "Nothing could be read")
        self.tabs = QTabWidget()
        self.tabs.addTab(self.rows, "As &understood")
        self.tabs.addTab(self.raw, "As in the &file")
        self.tabs.currentChanged.connect(self._fill_tab)
        self.notes = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.notes.setAccessibleName("What was skipped or assumed")
        self.notes.setFixedHeight(5 * self.fontMetrics().height() + 12)
        self.summary = label(muted=True)
        self.open_button = button("Open", self.accept, primary=True)
        self.open_button.setDefault(True)
        lay_out(
            self,
            heading(path.name, 1.2),
            self._control_grid(),
            self.problem,
            *self.questions.values(),
            (split((self.columns, 3), (self.tabs, 7), across=True), 1),
            self.notes,
            row((self.summary, 1), button("Cancel", self.reject), self.open_button),
            margin=12,
        )
        room = self.screen().availableSize()
        self.resize(min(1150, room.width() - 40), min(680, room.height() - 70))
        self._show(self._shown)
        self._read()

    def choose(self, option: str, value: object) -> None:
        changes = {option: value}
        if option not in self.questions:
            changes["kinds"] = {}  # The columns may now have other names.
        if option == "sheet":
            changes["header_row"] = None
        if value != getattr(self.options, option):
            self.options = self.options.changed(**changes)
            self._read()

    def done(self, result: int) -> None:
        if self._job:
            self._job.drop()
        super().done(result)

    def _control_grid(self) -> QWidget:
        box = QWidget()
        grid = QGridLayout(box)
        grid.setContentsMargins(0, 0, 0, 4)
        for place, (option, control) in enumerate(self.controls.items()):
            title = label(CONTROLS[option][0], wraps=False)
            title.setBuddy(control)
            grid.addWidget(title, place // 3, place % 3 * 2, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(control, place // 3, place % 3 * 2 + 1)
            grid.setColumnStretch(place % 3 * 2 + 1, 1)
            control.currentIndexChanged.connect(partial(self._on_control, option, control))
        return box

    def _on_control(self, option: str, control: QComboBox, _index: int) -> None:
        self.choose(option, control.currentData())

    def _choose_kind(self, name: str, kind: str) -> None:
        self.options = self.options.changed(kinds={**self.options.kinds, name: Kind(kind)})
        self._read()

    def _read(self) -> None:
        if self._job:
            self._job.drop()
        self.summary.setText("Reading…")
        self.open_button.setEnabled(False)
        path, options = self._path, self.options
        self._job = self._session.run(
            f"Previewing {path.name}",
            lambda _: preview(path, options),
            self._show,
            on_failed=self._show_failure,
            on_cancelled=self.reject,
        )

    def _show_failure(self, error: Exception) -> None:
        # The sheets stay on offer, since another one may be the cure.
        problem = str(error) if isinstance(error, InputError) else "This file could not be read."
        self._show(Preview((), None, self.options, self._shown.sheets, problem=problem))
        if not isinstance(error, InputError):
            self._session.worker.failed.emit(error)

    def _show(self, shown: Preview) -> None:
        self._shown, table = shown, shown.table
        self._session.worker.turns.paint_later(self)
        self._fill_controls()
        self.problem.show_message(shown.problem)
        for option, bar in self.questions.items():
            bar.ask(next((q for q in shown.questions if q.option == option), None))
        self.open_button.setEnabled(table is not None)
        self.notes.setPlainText("\n".join(f"• {note}" for note in table.notes) if table else "")
        self.notes.setVisible(bool(table and table.notes))
        self.columns.show_fields(self._column_fields())
        self.summary.setText(self._summary())
        if shown.problem or not self.tabs.isTabEnabled(0):
            self.tabs.setTabEnabled(0, not shown.problem)
            self.tabs.setCurrentIndex(1 if shown.problem else 0)
        self._fill_tab()

    def _fill_tab(self) -> None:
        """Only the one on show, as a wide file's are slow to fill."""
        table, raw = self._shown.table, self._shown.raw
        if self.tabs.currentWidget() is self.rows:
            self.rows.show_fields(frame_fields(table.frame[:SHOWN_ROWS]) if table else [])
            return
        cells = enumerate(islice(zip_longest(*raw, fillvalue=""), MAX_COLUMNS), start=1)
        numbered = [Field(str(place), list(values)) for place, values in cells]
        self.raw.show_fields([Field("Row", range(1, len(raw) + 1), str), *numbered])

    def _summary(self) -> str:
        if (table := self._shown.table) is None:
            return ""
        rows, columns = counted(len(table), "row"), counted(len(table.columns), "column")
        if self._shown.is_whole_file:
            return f"{rows} and {columns}."
        return f"{columns}, judged by the first {rows}. Opening judges them by the whole file."

    def _column_fields(self) -> list[Field]:
        if (table := self._shown.table) is None:
            return []
        names = [c.name for c in table.columns]
        return [
            Field("Column", names, wraps=True),
            Field(
                "Kind",
                [str(c.kind) for c in table.columns],
                tip="Click to change. Rules can use numbers and categories, not dates or text.",
                on_edit=lambda place, kind: self._choose_kind(names[place], kind),
                choices=[str(kind) for kind in Kind],
            ),
            Field(
                "Missing",
                [c.missing / len(table) for c in table.columns],
                "{:.0%}".format,
                "The share of the previewed rows that are empty or unreadable.",
            ),
        ]

    def _fill_controls(self) -> None:
        shown = self._shown
        rows: dict[object, str] = {n: f"Row {n}" for n in range(1, len(shown.raw) + 1)}
        offered: dict[str, dict[object, str]] = {
            **CHOICES,
            "sheet": {sheet: sheet for sheet in shown.sheets},
            "header_row": {0: "No header", **rows},
        }
        for option, control in self.controls.items():
            given, found = getattr(self.options, option), getattr(shown.options, option)
            choices = dict(offered[option])
            if given is not None:
                choices.setdefault(given, str(given))
            automatic = "Automatic"
            if given is None and found is not None:
                automatic += f" ({choices.get(found, found)})"
            fill(control, {None: automatic} | choices, given)
            # What a format fixes, such as a workbook's separator, is understood as None.
            is_open = option in self.questions or found is not None or shown.table is None
            control.setEnabled(len(choices) > 1 and is_open)


class _QuestionBar(QFrame):
    """One open question, with a button for each answer."""

    def __init__(self, dialog: ImportDialog) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setProperty("warning", True)
        self._dialog = dialog
        self._question: Question | None = None
        self.label = label()
        self.answers = [button("", partial(self._answer, place)) for place in range(3)]
        lay_out(self, (self.label, 1), *self.answers, across=True).setContentsMargins(10, 4, 6, 4)

    def ask(self, question: Question | None) -> None:
        self._question = question
        self.setVisible(question is not None)
        if question:
            assumed = question.answers[question.assumed]
            self.label.setText(f"{question.text} Which is it? For now it is read as {assumed}.")
            meanings = list(question.answers.values())
            for place, answer in enumerate(self.answers):
                answer.setVisible(place < len(meanings))
                answer.setText("".join(meanings[place : place + 1]))

    def _answer(self, place: int) -> None:
        assert self._question is not None
        self._dialog.choose(self._question.option, list(self._question.answers)[place])
