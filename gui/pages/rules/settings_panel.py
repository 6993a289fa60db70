"""What the user asks of the search."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from gui.session import Session
from gui.widgets.form import Folded, OptionsForm
from gui.widgets.layouts import lay_out
from gui.widgets.table import Table
from gui.widgets.table_model import Field
from gui.widgets.text import button, heading, label
from models.rule_settings import Direction, Method, RuleSettings
from models.table import Kind
from services.preparing.roles import input_columns

DIRECTIONS = {
    None: "may do either",
    Direction.RAISES_RISK: "never lowers the risk",
    Direction.LOWERS_RISK: "never raises the risk",
}


class RuleSettingsPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        defaults = RuleSettings()
        self.general = [OptionsForm(defaults, advanced) for advanced in (False, True)]
        self.by_method = {
            method: [OptionsForm(getattr(defaults, method), advanced) for advanced in (False, True)]
            for method in Method
        }
        for form in self.general:
            form.edited.connect(self._change)
        for method, forms in self.by_method.items():
            for form in forms:
                form.edited.connect(
                    lambda own, name=method.value: self._change(
                        self._settings.changed(**{name: own})
                    )
                )
        self.directions = button(
            "", self._ask_directions, "Demand, say, that more income never raises the risk."
        )
        basic, advanced = zip(self.general, *self.by_method.values(), strict=True)
        folded = Folded("Advanced", *advanced)
        lay_out(self, heading("Search"), *basic, self.directions, folded, None)

    @property
    def _settings(self) -> RuleSettings:
        return self._session.project.settings.rules

    def refresh(self) -> None:
        settings = self._settings
        for form in self.general:
            form.show_options(settings)
        for method, forms in self.by_method.items():
            for form in forms:
                form.show_options(getattr(settings, method))
                form.setVisible(method is settings.method and bool(form.editors))
        self.directions.setText(f"Directions ({len(settings.directions) or 'none'})…")

    def _change(self, settings: RuleSettings) -> None:
        self._session.change_settings(rules=settings)

    def _ask_directions(self) -> None:
        dialog = DirectionsDialog(self._session, self)
        if dialog.exec() == QDialog.DialogCode.Accepted:
            self._change(self._settings.changed(directions=dialog.directions))
        dialog.deleteLater()


class DirectionsDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Directions")
        table, settings = session.project.table, session.project.settings
        in_use = set(input_columns(table, settings.data))
        self._names = [c.name for c in table.columns if c.kind is Kind.NUMBER and c.name in in_use]
        self.directions = dict(settings.rules.directions)
        self.table = Table(session, "Directions", "No number column is in use.")
        answers = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(answers.Ok | answers.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        hint = label(
            "Say what a higher value may do, all else being equal. Every rule set that the search "
            "finds will obey it. Gaps and special codes are not affected."
        )
        lay_out(self, hint, self.table, buttons, margin=12)
        self.resize(620, 460)
        self._list()

    def _list(self) -> None:
        texts = [DIRECTIONS[self.directions.get(name)] for name in self._names]
        choices = list(DIRECTIONS.values())
        self.table.show_fields(
            [
                Field("Column", self._names, wraps=True),
                Field("A higher value", texts, on_edit=self._choose, choices=choices),
            ]
        )

    def _choose(self, position: int, text: str) -> None:
        direction = next(key for key, wording in DIRECTIONS.items() if wording == text)
        self.directions.pop(self._names[position], None)
        if direction:
            self.directions[self._names[position]] = direction
        self._list()
