"""Build a rule, or change one, and see at once what it would do."""

from dataclasses import replace

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QFrame, QLineEdit, QScrollArea, QWidget

from rulegrove.gui.pages.policy.condition_editor import ConditionEditor
from rulegrove.gui.pages.policy.controller import PolicyController
from rulegrove.gui.widgets.fields import DoubleSpinBox
from rulegrove.gui.widgets.form import add_row, form_layout
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.text import button, chooser, fill, heading, label
from rulegrove.models.errors import InputError
from rulegrove.models.policy.edits import AddRule, ChangeRule
from rulegrove.models.rules import Combination, Condition, Rule
from rulegrove.services.policy.adjusting.conditions import MOST_POINTS, check_rule, offered_columns
from rulegrove.services.policy.adjusting.editing import free_rule_id
from rulegrove.services.policy.adjusting.impact import try_rule
from rulegrove.services.policy.deciding.sentences import takes_wording
from rulegrove.services.rules.wording import describe_rule
from rulegrove.services.runtime.phrases import figure, percent, quoted

TYPING_PAUSE_MS = 120
OWN_WORDING = "Optional. Empty: the wording of its columns, on the Reasons tab"
NO_WORDING = "This rule can be missed in several ways, so its columns are worded on the Reasons tab"


class RuleDialog(QDialog):
    def __init__(self, controller: PolicyController, rule: Rule | None, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._controller, self._original, self._policy = controller, rule, controller.policy
        self._units, self._dictionary = controller.units, controller.session.project.dictionary
        self._offered = offered_columns(controller.session.project, self._policy)
        self._is_points = self._policy.rule_set.combination is Combination.POINTS
        self._id = rule.id if rule else free_rule_id(self._policy)
        self.setWindowTitle(f"Edit rule {self._id}" if rule else f"New rule {self._id}")
        self.editors: list[ConditionEditor] = []
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self._preview)

        conditions = QWidget()
        self._list = lay_out(conditions, None)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setWidget(conditions)
        self.more_button = button("Add a condition", self._add_free_column, "All must hold.")
        self.text, self.metrics, self.problem = heading(), label(), Banner()
        self.ok_button = button("Save rule", self.accept, primary=True)
        self.ok_button.setDefault(True)
        lay_out(
            self,
            heading("If all of these hold"),
            (scroll, 1),
            row(self.more_button, None),
            self._consequences(rule),
            self.text,
            self.metrics,
            self.problem,
            row(None, button("Cancel", self.reject), self.ok_button),
            margin=12,
        )
        for condition in rule.conditions if rule else ():
            if condition.column in self._offered:
                self._add(condition)
        if not self.editors:
            self._add_free_column()
        self.resize(900, min(660, self.screen().availableSize().height() - 70))
        self._preview()

    def accept(self) -> None:
        if rule := self._preview():
            self._controller.reason.setText(self.why.text())
            edit = ChangeRule(rule) if self._original else AddRule(rule)
            if rule == self._original or self._controller.edit(edit):
                super().accept()

    def _consequences(self, rule: Rule | None) -> QWidget:
        box = QWidget()
        form = form_layout(box)
        units = self._units
        step = abs(units.points(1))
        self.points = DoubleSpinBox(decimals=0 if step == round(step) else 2, singleStep=step)
        self.points.setRange(-MOST_POINTS * step, MOST_POINTS * step)
        self.points.setValue(units.points(rule.weight if rule else 10))
        self.vote = chooser()
        fill(self.vote, {True: "Bad", False: "Good"}, rule.predicts_bad if rule else True)
        if self._is_points:
            hint = label(
                f"Above 0 is safer, below 0 riskier. {units.scale.pdo:g} double the odds."
                if units.scale
                else "Above 0 is riskier, below 0 safer. 20 double the odds.",
                muted=True,
            )
            tip = "A refit keeps points that you set, unless you tell it otherwise."
            add_row(form, "Then add points", row(self.points, (hint, 1)), tip)
        else:
            add_row(form, "Then vote", row(self.vote, None), "The class that it votes for.")
        self.wording = QLineEdit(rule.reason if rule else "")
        add_row(
            form,
            "Tell the applicant",
            self.wording,
            "Given in place of the column's own wording when this rule costs points. For a safe "
            "rule that is when it is not met.",
        )
        self.why = QLineEdit(self._controller.reason.text(), placeholderText="Optional")
        add_row(form, "Reason for change", self.why, "Goes into the change log.")
        self.points.valueChanged.connect(self._changed)
        self.vote.currentIndexChanged.connect(self._changed)
        return box

    def _add_free_column(self) -> None:
        used = {editor.column.currentData() for editor in self.editors}
        if free := [name for name in self._offered if name not in used]:
            self._add(free[0])

    def _add(self, condition: Condition | str) -> None:
        editor = ConditionEditor(self._offered, condition, self._dictionary)
        editor.changed.connect(self._changed)
        editor.removed.connect(lambda: self._remove(editor))
        self._list.insertWidget(len(self.editors), editor)
        self.editors.append(editor)
        self._changed()

    def _remove(self, editor: ConditionEditor) -> None:
        self.editors.remove(editor)
        editor.hide()
        editor.deleteLater()
        self._changed()

    def _changed(self) -> None:
        self._pause.start()

    def _rule(self) -> Rule:
        conditions = tuple(editor.condition() for editor in self.editors)
        columns = [condition.column for condition in conditions]
        if not conditions:
            raise InputError("A rule needs at least one condition.")
        if twice := next((name for name in columns if columns.count(name) > 1), None):
            raise InputError(f"{quoted(twice)} has two conditions. Put both into one.")
        rule = self._original or Rule(self._id, conditions, True)
        if set(conditions) != set(rule.conditions):
            rule = replace(rule, conditions=conditions, source_tree=None)
        rule = replace(rule, reason=self.wording.text().strip())
        if not self._is_points:
            return replace(rule, predicts_bad=self.vote.currentData())
        points = self._units.weight(self.points.value())
        return replace(
            rule, weight=points, predicts_bad=points > 0 if points else rule.predicts_bad
        )

    def _preview(self) -> Rule | None:
        """Show the rule as it stands, and return it unless something is wrong with it."""
        rule_set, sample = self._policy.rule_set, self._controller.sample
        self.more_button.setEnabled(len(self.editors) < len(self._offered))
        try:
            rule = self._rule()
            check_rule(rule, self._controller.session.project, self._policy)
        except InputError as error:
            self.problem.show_message(str(error))
            self.text.clear()
            self.metrics.clear()
            return None
        self.problem.show_message("")
        effect = self._units.describe_effect(rule)
        self.text.setText(f"IF {describe_rule(rule, self._dictionary)} THEN {effect}")
        self.wording.setEnabled(takes_wording(rule))
        self.wording.setPlaceholderText(OWN_WORDING if takes_wording(rule) else NO_WORDING)
        if sample is None or any(c.column not in sample.frame for c in rule.conditions):
            self.metrics.setText("There are no rows with these columns to try it on.")
            return rule
        trial = try_rule(rule_set, rule, sample)
        self.metrics.setText(
            f"It matches {trial.matched.rows:,} of the {len(sample):,} "
            f"{sample.part.noun} ({percent(trial.matched.share)}), with a bad rate "
            f"of {percent(trial.matched.bad_rate)} against {percent(trial.bad_rate)} in all. "
            f"AUC {figure(trial.auc_before)} now, {figure(trial.auc_after)} after saving."
        )
        if trial.is_contrary:
            self.problem.show_message(
                "These rows are safer than average, which is the opposite of what the rule says. "
                "You can still save it."
                if rule.predicts_bad
                else "These rows are riskier than average, which is the opposite of what the rule "
                "says. You can still save it."
            )
        return rule
