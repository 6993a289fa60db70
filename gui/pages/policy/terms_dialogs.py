"""Set the bank's score scale, and what a loan earns or loses."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from rulegrove.gui.pages.policy.controller import PolicyController
from rulegrove.gui.widgets.fields import DoubleSpinBox
from rulegrove.gui.widgets.form import add_row, form_layout
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.text import button, label
from rulegrove.models.policy.edits import Edit, SetEconomics, SetScale
from rulegrove.models.policy.scale import MAX_POINTS, ODDS_RANGE, PDO_RANGE, Economics, Scale
from rulegrove.services.policy.adjusting.curves import amount_column
from rulegrove.services.runtime.phrases import quoted


class TermsDialog(QDialog):
    def __init__(
        self, controller: PolicyController, parent: QWidget, title: str, meaning: str, removal: Edit
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        self._controller = controller
        fields = QWidget()
        self._form = form_layout(fields)
        self.ok_button = button("Apply", self.accept, primary=True)
        self.ok_button.setDefault(True)
        self.remove_button = button("Remove", lambda: self._commit(removal))
        buttons = row(self.remove_button, None, button("Cancel", self.reject), self.ok_button)
        lay_out(self, label(meaning), fields, None, buttons, margin=12)
        self.setMinimumWidth(440)

    def _box(
        self, name: str, value: float, limits: tuple[float, float], decimals: int
    ) -> DoubleSpinBox:
        box = DoubleSpinBox()
        box.setDecimals(decimals if value == round(value, decimals) else 3)
        box.setRange(
            max(limits[0], 10 ** -box.decimals()) if limits[0] > 0 else limits[0], limits[1]
        )
        box.setValue(value)
        add_row(self._form, name, box, "")
        return box

    def _commit(self, edit: Edit | None) -> None:
        if edit is None or self._controller.edit(edit):
            super().accept()


class ScaleDialog(TermsDialog):
    def __init__(self, controller: PolicyController, parent: QWidget) -> None:
        meaning = (
            "Show scores on the bank's usual scale, where higher is safer. No decision changes. "
            "Scored files and exports gain the column scaled_score."
        )
        super().__init__(controller, parent, "Score scale", meaning, SetScale(None))
        self._present = controller.policy.scale
        scale = self._present or Scale()
        self.points = self._box("This score", scale.points, (-MAX_POINTS, MAX_POINTS), 0)
        self.odds = self._box("Stands for odds of (good to 1 bad)", scale.odds, ODDS_RANGE, 1)
        self.pdo = self._box("Points to double the odds (PDO)", scale.pdo, PDO_RANGE, 0)
        self.remove_button.setVisible(self._present is not None)

    def accept(self) -> None:
        scale = Scale(self.points.value(), self.odds.value(), self.pdo.value())
        self._commit(None if scale == self._present else SetScale(scale))


class EconomicsDialog(TermsDialog):
    def __init__(self, controller: PolicyController, parent: QWidget) -> None:
        amount = amount_column(controller.session.project)
        meaning = "Both are shares of the amount lent, over the whole life of a loan. " + (
            f"The amounts are those in {quoted(amount)}."
            if amount
            else "No column has the role Amount on the Data page, so all loans count alike."
        )
        super().__init__(controller, parent, "Expected profit", meaning, SetEconomics(None))
        self._present = controller.policy.economics
        start = self._present or Economics(0.6, 0.15)
        loss, margin = (round(100 * s, 6) for s in (start.loss_given_default, start.margin))
        self.margin = self._box("Margin on a good loan (%)", margin, (0, 100), 1)
        self.loss = self._box("Loss given default (%)", loss, (0, 100), 1)
        self.remove_button.setVisible(self._present is not None)

    def accept(self) -> None:
        economics = Economics(*(round(box.value() / 100, 6) for box in (self.loss, self.margin)))
        self._commit(None if economics == self._present else SetEconomics(economics))
