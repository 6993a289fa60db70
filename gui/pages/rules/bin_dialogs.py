"""Ask how a bin is to be merged, split or moved."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QWidget

from rulegrove.gui.pages.policy.condition_editor import TickList
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.text import button, chooser, fill, heading, label
from rulegrove.models.errors import InputError
from rulegrove.models.search.scorecard import BinnedColumn
from rulegrove.models.settings.scorecard import Binning
from rulegrove.models.table import number_label
from rulegrove.services.data.typed_values import typed_number
from rulegrove.services.methods.scorecard import editing


class BinDialog(QDialog):
    """`binning` holds the answer. One that cannot be used keeps the dialog open, and says why."""

    def __init__(self, parent: QWidget, column: BinnedColumn, texts: list[str], at: int) -> None:
        super().__init__(parent)
        self._column, self._texts, self._at = column, texts, at
        self._answer: Callable[[], Binning] = lambda: column.binning
        self.binning = column.binning
        self.problem = label()
        self.number: QLineEdit
        self.categories: TickList
        self.target: QComboBox

    def ask_merge(self) -> None:
        column, at = self._column, self._at
        self._offer(editing.merge_partners(column, at))
        self._answer = lambda: editing.merge(column, at, self.target.currentData())
        self._lay_out("Merge", label("Merge it with:"), self.target)

    def ask_split(self) -> None:
        column, at = self._column, self._at
        if not column.binning.groups:
            question = "Split at this value, which stays in the lower bin:"
            self._ask_number("Split", question, "", partial(editing.split_range, column, at))
            return
        self._list_categories()
        self._answer = lambda: editing.split_group(column, at, self.categories.ticked())
        self._lay_out("Split", label("Tick the categories of the new bin:"), self.categories)

    def ask_move(self) -> None:
        column, at, cuts = self._column, self._at, self._column.binning.cuts
        if cuts:
            edge = min(at, len(cuts) - 1)
            question = "Move its upper boundary to:" if edge == at else "Move its boundary to:"
            move = partial(editing.move_cut, column, edge)
            self._ask_number("Move", question, number_label(cuts[edge]), move)
            return
        self._list_categories()
        self._offer([other for other in range(column.binning.n_bins) if other != at])
        self._answer = lambda: editing.move_categories(
            column, at, self.categories.ticked(), self.target.currentData()
        )
        ticks = (label("Tick the categories to move:"), self.categories)
        self._lay_out("Move", *ticks, label("Move them to:"), self.target)

    def accept(self) -> None:
        try:
            self.binning = self._answer()
        except InputError as error:
            self.problem.setText(str(error))
        else:
            super().accept()

    def _ask_number(
        self, verb: str, question: str, start: str, edit: Callable[[float], Binning]
    ) -> None:
        self.number = QLineEdit(start)
        self.number.setAccessibleName(question)
        self._answer = lambda: edit(typed_number(self.number.text(), self._column.column))
        self._lay_out(verb, label(question), self.number)

    def _offer(self, positions: list[int]) -> None:
        self.target = chooser(characters=40)
        self.target.setAccessibleName("Other bin")
        fill(self.target, {position: self._texts[position] for position in positions}, self._at + 1)

    def _list_categories(self) -> None:
        self.categories = TickList("Categories", lines=5)
        self.categories.show_labels(self._column.binning.groups[self._at], ())

    def _lay_out(self, verb: str, *parts: QWidget) -> None:
        self.setWindowTitle(verb)
        confirm = button(verb, self.accept, primary=True)
        confirm.setDefault(True)
        buttons = row(None, button("Cancel", self.reject), confirm)
        lay_out(self, heading(self._texts[self._at]), *parts, self.problem, buttons, margin=12)
        self.setMinimumWidth(460)
