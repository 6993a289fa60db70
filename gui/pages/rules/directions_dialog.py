"""See in which direction each column moves the risk, overrule it, and fix where rules may cut."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QWidget

from rulegrove.gui.pages.rules.order_dialog import OrderDialog
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, label
from rulegrove.models.errors import InputError
from rulegrove.models.search.evidence import Trend
from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.settings.rules import Direction
from rulegrove.models.table import number_label
from rulegrove.services.presenting.fields import Field
from rulegrove.services.rules import shaping
from rulegrove.services.rules.shaping import ColumnShape, Way

WAYS = {
    Way.AS_FOUND: "as the data shows",
    Way.RAISES: "never lowers the risk",
    Way.LOWERS: "never raises the risk",
    Way.TURNS: "may turn once",
}
FOUND = {
    None: "",
    Trend.RISES: "↗ risk rises",
    Trend.FALLS: "↘ risk falls",
    Trend.PEAK: "∩ rises, then falls",
    Trend.VALLEY: "∪ falls, then rises",
    Trend.NONE: "no clear effect",
}
FOUND_TIP = "What the last Points search found in the training rows, as the value rises."
CUTS_TIP = "For a number: the only thresholds that rules may use, such as 12, 24, 36."


class DirectionsDialog(QDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Directions and cut points")
        self._project, self.settings = session.project, session.project.settings
        self._shapes: list[ColumnShape] = []
        self._selected: int | None = None
        self.table = Table(session, "Directions", "No column is in use.")
        self.table.row_selected.connect(self._select)
        self.problem = Banner()
        self.order_button = button("Order categories…", self.ask_order, "Select such a column.")
        self.order_button.setEnabled(False)
        use = button("Use these", self.accept, primary=True)
        buttons = row(self.order_button, None, button("Cancel", self.reject), use)
        self._ways = {way: self._worded(text) for way, text in WAYS.items()}
        hint = label(
            f"A column moves the {self._worded('risk')} the way that its own rows show, unless "
            "strong evidence says otherwise. Click a cell to overrule that, or to fix the "
            "thresholds. Every rule set will obey. Missing values and special codes stand outside "
            "the order."
        )
        lay_out(self, hint, self.problem, (self.table, 1), buttons, margin=12)
        self.resize(1000, 600)
        self._list()

    @property
    def directions(self) -> dict[str, Direction]:
        return self.settings.rules.directions

    def ask_order(self) -> None:
        if self._selected is not None:
            shape = self._shapes[self._selected]
            dialog = OrderDialog(shape.categories, shape.order, self)
            if dialog.exec() == QDialog.DialogCode.Accepted:
                self._change(lambda: shaping.with_order(self.settings, shape, dialog.order))
            dialog.deleteLater()

    def _list(self) -> None:
        shapes = self._shapes = shaping.column_shapes(self._project, self.settings)
        data, names = self.settings.data, [shape.column for shape in shapes]
        steps = [number_label(data.rounding[n]) if n in data.rounding else "" for n in names]
        ways = [self._worded(_way_text(shape)) for shape in shapes]
        found = [self._worded(FOUND[shape.found]) for shape in shapes]
        cuts = [self._cuts_text(shape) for shape in shapes]
        self.table.show_fields(
            [
                Field("Column", list(map(self._project.dictionary.name, names)), wraps=True),
                Field("Found", found, tip=FOUND_TIP),
                Field("A higher value", ways, on_edit=self._choose, choices=[*self._ways.values()]),
                Field("Cut points, or order", cuts, tip=CUTS_TIP, wraps=True, on_edit=self._cut),
                Field(
                    "Round to", steps, tip="Thresholds are multiples of it.", on_edit=self._round
                ),
            ]
        )
        self.table.select_row(self._selected)

    def _worded(self, text: str) -> str:
        return text if self.settings.data.bad else text.replace("risk", "prediction")

    def _cuts_text(self, shape: ColumnShape) -> str:
        cuts = self.settings.data.cuts.get(shape.column, ())
        return ", ".join(map(number_label, cuts)) if shape.is_number else " → ".join(shape.order)

    def _select(self, position: int) -> None:
        self._selected = position
        self.order_button.setEnabled(len(self._shapes[position].categories) > 1)

    def _choose(self, position: int, text: str) -> None:
        way = next(way for way, wording in self._ways.items() if wording == text)
        self._change(lambda: shaping.with_way(self.settings, self._shapes[position], way))

    def _cut(self, position: int, text: str) -> None:
        self._change(lambda: shaping.with_cuts(self.settings, self._number(position), text))

    def _round(self, position: int, text: str) -> None:
        self._change(lambda: shaping.with_rounding(self.settings, self._number(position), text))

    def _number(self, position: int) -> str:
        if not self._shapes[position].is_number:
            raise InputError("Only numbers have cut points. For this column, use Order categories.")
        return self._shapes[position].column

    def _change(self, changed: Callable[[], Settings]) -> None:
        try:
            self.settings = changed()
        except InputError as error:
            self.problem.show_message(str(error))
        else:
            self.problem.show_message("")
        self._list()


def _way_text(shape: ColumnShape) -> str:
    if not (shape.is_number or shape.order):
        return "no order"
    return (
        "older is never riskier" if shape.is_age and shape.way is Way.AS_FOUND else WAYS[shape.way]
    )
