"""Write a knock-out, or change one, and see at once whom it would stop."""

from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCompleter, QDialog, QLineEdit, QWidget

from rulegrove.gui.pages.policy.controller import PolicyController
from rulegrove.gui.widgets.decisions import marked
from rulegrove.gui.widgets.form import add_row, form_layout
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.text import button, chooser, fill, heading, label
from rulegrove.models.errors import InputError
from rulegrove.models.policy.edits import SetKnockOut
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.table import Kind, category_key
from rulegrove.services.policy.adjusting.knock_out_checks import (
    MAX_CODE,
    MAX_WORDING,
    check_knock_out,
    comparison,
    free_knock_out_id,
    knock_out_doubts,
    testable_columns,
)
from rulegrove.services.policy.adjusting.knock_out_codes import bound_in
from rulegrove.services.policy.adjusting.waterfall import describe_trial
from rulegrove.services.policy.deciding.knock_outs import RESULT_WORDS, describe_knock_out
from rulegrove.services.policy.deciding.results import (
    BEFORE_DECIDING,
    PROBABILITY,
    RISK_GRADE,
    SCORE,
    result_name,
    results_of,
)

TYPING_PAUSE_MS = 250
MISSING = "IS NULL"
ORDERED = {">": "is above", ">=": "is at least", "<": "is below", "<=": "is at most"}
ANY = {"=": "is", "<>": "is not", MISSING: "is missing"}
HELP = (
    "Choose above, or type: dti > 35 AND grade IN ('F', 'G'). To give a segment its own cut-off, "
    "add a condition on the score. A comparison with a missing value is false, so write "
    "IS NULL to catch one."
)


class KnockOutDialog(QDialog):
    def __init__(
        self, controller: PolicyController, knock_out: KnockOut | None, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._controller, self._project = controller, controller.session.project
        self._policy = controller.policy
        self._start = start = knock_out or KnockOut(free_knock_out_id(self._policy), "", "decline")
        self._built = ""  # The end of the formula, as the choosers last wrote it.
        self.setWindowTitle(f"Edit knock-out {start.id}" if knock_out else "New knock-out")
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._preview)

        self.column = chooser("The outcome and protected columns are never offered.", 28)
        self.test = chooser(characters=11)
        self.value = QLineEdit(placeholderText="Value")
        self.more_button = button("And…", self._start_another, "Add a second condition.")
        names = {
            n: self._project.dictionary.name(n)
            for n in testable_columns(self._project, self._policy)
        }
        ordered = dict(sorted(names.items(), key=lambda pair: category_key(pair[1])))
        shown = (n for n in results_of(self._policy) if n != SCORE or not controller.units.scale)
        self._results = {result_name(n, self._project.table): n for n in shown}
        results = {written: RESULT_WORDS[n].capitalize() for written, n in self._results.items()}
        fill(self.column, {None: "Choose a column", **results, **ordered})
        self.formula = QLineEdit(start.formula)
        self.decision = chooser()
        fill(self.decision, {name: marked(name) for name in ("decline", "refer")}, start.decision)
        usual = "Optional. Empty: that of its column, on the Reasons tab"
        self.wording = QLineEdit(start.reason, placeholderText=usual, maxLength=MAX_WORDING)
        self.code = QLineEdit(start.code, placeholderText=usual, maxLength=MAX_CODE)
        self.why = QLineEdit(controller.reason.text(), placeholderText="Optional")
        fields = QWidget()
        form = form_layout(fields)
        choosers = row((self.column, 2), self.test, (self.value, 1), self.more_button)
        add_row(form, "If", choosers, "These write the condition below.")
        add_row(form, "Condition", self.formula, HELP)
        form.addRow("", label(HELP, muted=True))
        add_row(form, "Then", row(self.decision, None), "Whatever the cut-offs.")
        add_row(form, "Tell the applicant", self.wording, "The first reason in the letter.")
        add_row(form, "Reason code", self.code, "For the scored file and the exports.")
        add_row(form, "Reason for change", self.why, "Goes into the change log.")
        self.text, self.figures, self.problem = heading(), label(), Banner()
        self.ok_button = button("Save knock-out", self.accept, primary=True)
        self.ok_button.setDefault(True)
        buttons = row(None, button("Cancel", self.reject), self.ok_button)
        lay_out(self, fields, self.text, self.figures, self.problem, None, buttons, margin=12)

        self.column.currentIndexChanged.connect(self._follow_column)
        self.test.currentIndexChanged.connect(self._write)
        self.value.textChanged.connect(self._write)
        for signal in (self.formula.textChanged, self.decision.currentIndexChanged):
            signal.connect(lambda: self._pause.start())
        self._follow_column()
        self.resize(800, 440)
        self._preview()

    def accept(self) -> None:
        if not self.formula.text().strip():
            self.problem.show_message("Choose a column and a value, or type a condition.")
        elif knock_out := self._preview():
            self._controller.reason.setText(self.why.text())
            if knock_out == self._start or self._controller.edit(SetKnockOut(knock_out)):
                super().accept()

    def _follow_column(self) -> None:
        table, name = self._project.table, self.column.currentData()
        column = table.find_column(name) if name else None
        kind = (
            column.kind if column else BEFORE_DECIDING.get(self._results.get(name, ""), Kind.NUMBER)
        )
        fill(self.test, ORDERED | ANY if kind in (Kind.NUMBER, Kind.DATE) else ANY)
        known = list(table.frame[name].cat.categories) if column and kind is Kind.CATEGORY else []
        if self._results.get(name) == RISK_GRADE and self._policy.grades:
            known = list(self._policy.grades.names)
        completer = QCompleter(known, self.value)
        completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.value.setCompleter(completer)
        example = known[0] if known else "2024-01-31" if kind is Kind.DATE else ""
        if self._results.get(name) == PROBABILITY:
            example = "20%"
        self.value.setPlaceholderText(f"Such as {example}" if example else "Value")
        self.value.clear()
        self._write()

    def _write(self) -> None:
        """Replace what the choosers wrote last, and keep whatever was typed before it."""
        name, test, value = self.column.currentData(), self.test.currentData(), self.value.text()
        self.value.setEnabled(test != MISSING)
        text = self.formula.text().rstrip().removesuffix(self._built).rstrip()
        self._built = ""
        if name and (test == MISSING or value.strip()):
            own = comparison(name, test, "" if test == MISSING else value, self._project.table)
            is_open = not text or text.upper().endswith((" AND", " OR", "("))
            self._built = own if is_open else f"AND {own}"
        self.formula.setText(f"{text} {self._built}".strip())
        self.more_button.setEnabled(bool(self._built))

    def _start_another(self) -> None:
        self._built = ""
        self.column.setCurrentIndex(0)
        self.column.setFocus()

    def _preview(self) -> KnockOut | None:
        """Show the knock-out as it stands, and return it unless something is wrong with it."""
        project, policy, sample = self._project, self._policy, self._controller.sample
        for shown in (self.text, self.figures):
            shown.clear()
        self.problem.show_message("")
        if not self.formula.text().strip():
            return None
        typed = replace(
            self._start,
            formula=self.formula.text(),
            decision=self.decision.currentData(),
            reason=self.wording.text().strip(),
            code=self.code.text().strip(),
        )
        try:
            knock_out = bound_in(typed, project, policy)
            check_knock_out(knock_out, project, policy)
        except InputError as error:
            self.problem.show_message(str(error))
            return None
        condition = describe_knock_out(knock_out, project.dictionary)
        self.text.setText(f"IF {condition} THEN {marked(knock_out.decision)}")
        if sample is not None and sample.can_run(knock_out):
            self.figures.setText(describe_trial(knock_out, policy, sample))
        self.problem.show_message(" ".join(knock_out_doubts(knock_out, project, policy)))
        return knock_out
