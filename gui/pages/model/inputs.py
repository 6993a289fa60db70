"""Which column feeds each input of an imported model, for the user to check and correct."""

from PySide6.QtWidgets import QLineEdit, QWidget

from rulegrove.gui.page import Derived
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import label, tooltip
from rulegrove.models.errors import InputError
from rulegrove.models.table import number_label
from rulegrove.models.teachers.tree_ensemble import ModelFile
from rulegrove.services.data.typed_values import typed_number
from rulegrove.services.presenting.fields import Field, Tone
from rulegrove.services.teachers.ensembles.matching import (
    Found,
    Match,
    describe_source,
    match_inputs,
    parse_source,
)

HELP = (
    "To correct a match, double-click it and type the column. For a one-hot input type "
    "column=category, and for categories coded 0, 1, 2 type column=first|second|third."
)
MISSING_TIP = (
    "If the model was trained with a number such as -999 for missing, its file does not say so."
)
STATES = {
    Found.BY_NAME: "Matched by name",
    Found.BY_USER: "Set by you",
    Found.ABSENT_CATEGORY: "No row has this category",
}


class InputsView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.matches: list[Match] = []
        self.summary = label()
        self.table = Table(session, "Inputs of the model")
        self.missing = QLineEdit(placeholderText="none")
        self.missing.setMaximumWidth(90)
        self.missing.setToolTip(tooltip(MISSING_TIP))
        self.missing.setAccessibleName("Number read as missing")
        self.missing.editingFinished.connect(self._set_missing)
        below = row(
            label("The model reads this number as missing:", wraps=False), self.missing, None
        )
        lay_out(self, self.summary, (self.table, 1), label(HELP, muted=True), below, margin=6)
        self._matching = Derived(session, "Matching inputs", self._show, lambda: None)

    def show_file(self, file: ModelFile) -> None:
        table, teacher = self._session.project.table, self._session.project.settings.teacher
        number = teacher.missing_value
        self.missing.setText("" if number is None else number_label(number))
        self._matching.request(
            (file, table, teacher),
            lambda _: match_inputs(file.ensemble, table, teacher),
            table.frame.size,
        )

    def _show(self, matches: list[Match]) -> None:
        by_name = {match.input.name: match for match in sorted(matches, key=lambda m: m.is_used)}
        self.matches = shown = sorted(
            by_name.values(), key=lambda m: (not m.problem, not m.is_used)
        )
        n_open = sum(bool(match.problem) for match in shown)
        self.summary.setText(
            f"Inputs that still need a column: {n_open:,} of {len(shown):,}."
            if n_open
            else "Every input that the model uses has a column. Check that it is the right one."
        )
        tones = [Tone.WARNING if match.problem else None for match in shown]
        states = [m.problem or (STATES[m.found] if m.is_used else "No tree uses it") for m in shown]
        sources = [describe_source(match.source) for match in shown]
        self.table.show_fields(
            [
                Field("Model input", [match.input.name for match in shown], wraps=True),
                Field("Read from", sources, tip=HELP, wraps=True, on_edit=self._correct),
                Field("State", states, wraps=True, tones=tones),
            ]
        )

    def _correct(self, position: int, text: str) -> None:
        """An empty text goes back to matching by name."""
        project, name = self._session.project, self.matches[position].input.name
        if text == describe_source(self.matches[position].source):
            return
        mapping = {key: own for key, own in project.settings.teacher.mapping.items() if key != name}
        try:
            mapping |= {name: parse_source(text, project.table)} if text.strip() else {}
        except InputError as error:
            self._session.worker.failed.emit(error)
            return
        teacher = project.settings.teacher.changed(mapping=mapping)
        self._session.change_settings("Match an input", teacher=teacher)

    def _set_missing(self) -> None:
        teacher, text = self._session.project.settings.teacher, self.missing.text().strip()
        try:
            number = typed_number(text, "the number read as missing") if text else None
        except InputError as error:
            self.missing.clear()
            self._session.worker.failed.emit(error)
            return
        self._session.change_settings(teacher=teacher.changed(missing_value=number))
