"""Which column feeds each input of an imported model, for the user to check and correct."""

from contextlib import suppress

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from rulegrove.gui.page import Derived
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, label, tooltip
from rulegrove.models.errors import InputError
from rulegrove.models.table import number_label
from rulegrove.models.teachers.tree_ensemble import ModelFile
from rulegrove.services.data.typed_values import typed_number
from rulegrove.services.presenting.fields import Field, Tone
from rulegrove.services.teachers.ensembles.early_stopping import chosen_trees, parse_tree_choice
from rulegrove.services.teachers.ensembles.matching import (
    Found,
    Match,
    describe_source,
    has_unnamed_inputs,
    mapping_in_order,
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
TREES_TIP = (
    "Training was best before the file's last tree. Type best for the trees up to there, all "
    "for every tree, or a number of trees."
)
IN_ORDER_TIP = "The first input is the first column, and so on, without the outcome."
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
        self.trees = QLineEdit(placeholderText="best, all or a number")
        self.trees.setMaximumWidth(170)
        self.trees.setToolTip(tooltip(TREES_TIP))
        self.trees.setAccessibleName("Trees that count")
        self.trees.editingFinished.connect(self._set_trees)
        self._trees_label = label("Trees that count:", wraps=False)
        self.in_order = button("Match in the columns' order", self._match_in_order, IN_ORDER_TIP)
        self.confirmed = QCheckBox("The data is as the model expects it")
        self.confirmed.clicked.connect(lambda is_on: self._change(inputs_confirmed=is_on))
        self.confirmed.hide()
        missing = label("The model reads this number as missing:", wraps=False)
        lay_out(
            self,
            row((self.summary, 1), self.in_order),
            (self.table, 1),
            label(HELP, muted=True),
            row(missing, self.missing, self._trees_label, self.trees, None),
            self.confirmed,
            margin=6,
        )
        self._file: ModelFile | None = None
        self._matching = Derived(session, "Matching inputs", self._show, lambda: None)

    def show_file(self, file: ModelFile) -> None:
        table, teacher = self._session.project.table, self._session.project.settings.teacher
        number = teacher.missing_value
        self.missing.setText("" if number is None else number_label(number))
        self._file, trees = file, file.ensemble
        self.trees.setText("" if teacher.model_trees == "auto" else str(teacher.model_trees))
        for widget in (self._trees_label, self.trees):
            widget.setVisible(trees.early_stop is not None or teacher.model_trees != "auto")
        self.in_order.setVisible(has_unnamed_inputs(trees))
        self.confirmed.setChecked(teacher.inputs_confirmed)
        with suppress(InputError):  # Training asks which trees count.
            trees = chosen_trees(trees, teacher)
        self._matching.request(
            (file, table, teacher),
            lambda _: match_inputs(trees, table, teacher),
            table.frame.size,
        )

    def _show(self, matches: list[Match]) -> None:
        by_name = {match.input.name: match for match in sorted(matches, key=lambda m: m.is_used)}
        self.matches = shown = sorted(
            by_name.values(), key=lambda m: (not m.problem, not m.is_used)
        )
        n_open = sum(bool(match.problem) for match in shown)
        self.summary.setText(
            f"Inputs that need your attention: {n_open:,} of {len(shown):,}."
            if n_open
            else "Every input that the model uses has a column. Check that it is the right one."
        )
        self.confirmed.setVisible(self.confirmed.isChecked() or any(m.is_doubt for m in matches))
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
        mapping = {key: to for key, to in project.settings.teacher.mapping.items() if key != name}
        try:
            mapping |= {name: parse_source(text, project.table)} if text.strip() else {}
        except InputError as error:
            self._session.worker.failed.emit(error)
            return
        teacher = project.settings.teacher.changed(mapping=mapping)
        self._session.change_settings("Match an input", teacher=teacher)

    def _set_missing(self) -> None:
        text = self.missing.text().strip()
        try:
            number = typed_number(text, "the number read as missing") if text else None
        except InputError as error:
            self.missing.clear()
            self._session.worker.failed.emit(error)
            return
        self._change(missing_value=number)

    def _set_trees(self) -> None:
        try:
            self._change(model_trees=parse_tree_choice(self.trees.text() or "auto"))
        except InputError as error:
            self.trees.clear()
            self._session.worker.failed.emit(error)

    def _match_in_order(self) -> None:
        project = self._session.project
        assert self._file is not None
        try:
            mapping = mapping_in_order(self._file.ensemble, project.table, project.settings.data)
        except InputError as error:
            self._session.worker.failed.emit(error)
            return
        self._change(mapping=mapping)

    def _change(self, **fields: object) -> None:
        teacher = self._session.project.settings.teacher
        self._session.change_settings(teacher=teacher.changed(**fields))
