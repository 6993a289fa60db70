"""Say in which direction a number column may move the risk."""

from PySide6.QtWidgets import QDialog, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.table_model import Field
from rulegrove.gui.widgets.text import button, label
from rulegrove.models.rule_settings import Direction
from rulegrove.models.table import Kind
from rulegrove.services.data.preparing.roles import input_columns

DIRECTIONS = {
    None: "may do either",
    Direction.RAISES_RISK: "never lowers the risk",
    Direction.LOWERS_RISK: "never raises the risk",
}


class DirectionsDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Directions")
        table, settings = session.project.table, session.project.settings
        in_use = set(input_columns(table, settings.data))
        self._names = [c.name for c in table.columns if c.kind is Kind.NUMBER and c.name in in_use]
        self.directions = dict(settings.rules.directions)
        self.table = Table(session, "Directions", "No number column is in use.")
        use = button("Use these directions", self.accept, primary=True)
        buttons = row(None, button("Cancel", self.reject), use)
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
