"""One condition of a rule: a column, and the numbers or labels that pass."""

import math
from collections.abc import Iterable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QLineEdit, QListView, QListWidget, QListWidgetItem

from rulegrove.gui.widgets.layouts import column, lay_out, row
from rulegrove.gui.widgets.text import button, chooser, fill, label, tooltip
from rulegrove.models.bins import Bins, CategoryBins, NumberBins
from rulegrove.models.dictionary import RAW_NAMES, Dictionary
from rulegrove.models.rules import CategorySet, Condition, Interval
from rulegrove.models.table import category_key, number_label
from rulegrove.services.policy.adjusting.conditions import typed_bounds
from rulegrove.services.rules.wording import describe_blank

TICKED, CLEAR = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class TickList(QListWidget):
    """Labels with tick boxes, side by side."""

    def __init__(self, name: str, lines: int = 3) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setSpacing(2)
        self.setFixedHeight(lines * (self.fontMetrics().height() + 8) + 6)

    def show_labels(self, labels: Iterable[str], ticked: Iterable[str]) -> None:
        keys = {category_key(text) for text in ticked}
        self.blockSignals(True)
        self.clear()
        for text in labels:
            item = QListWidgetItem(text, self)
            item.setCheckState(TICKED if category_key(text) in keys else CLEAR)
        self.blockSignals(False)

    def ticked(self) -> tuple[str, ...]:
        items = (self.item(position) for position in range(self.count()))
        return tuple(item.text() for item in items if item.checkState() == TICKED)


class ConditionEditor(QFrame):
    changed = Signal()
    removed = Signal()

    def __init__(
        self,
        offered: dict[str, Bins],
        condition: Condition | str,
        dictionary: Dictionary = RAW_NAMES,
    ) -> None:
        """Starts from a condition, or empty on the named column."""
        super().__init__()
        self.setObjectName("card")
        self._offered, self._original, self._dictionary = offered, condition, dictionary
        self._codes: tuple[float, ...] = ()
        self.column = chooser("The outcome and protected columns are never offered.", 22)
        self.column.setAccessibleName("Column")
        self.test = chooser(characters=11)
        self.test.setAccessibleName("Test")
        self.above, self.up_to = (QLineEdit(placeholderText="no limit") for _ in range(2))
        for box, name in ((self.above, "Above"), (self.up_to, "At most")):
            box.setAccessibleName(name)
            box.setFixedWidth(84)
            box.textChanged.connect(self.changed)
        self.missing = QCheckBox("or missing")
        self.missing.setToolTip(tooltip("Whether a row with an empty cell here passes."))
        self.labels, self.codes = TickList("Labels"), TickList("Special codes", lines=1)
        words = [label(text, wraps=False) for text in ("above", "and at most")]
        self._bounds = row(words[0], self.above, words[1], self.up_to)
        self._special = row(label("Special codes that pass", wraps=False), (self.codes, 1))
        self.remove_button = button("Remove", self.removed.emit, "Remove this condition.")
        top = row(self.column, self.test, self._bounds, self.missing, None, self.remove_button)
        lay_out(self, column(top, self.labels, self._special), margin=6)
        name = condition if isinstance(condition, str) else condition.column
        ordered = sorted(offered, key=lambda offer: category_key(dictionary.name(offer)))
        fill(self.column, {offer: dictionary.name(offer) for offer in ordered}, name)
        self._show(None if isinstance(condition, str) else condition)
        self.column.currentIndexChanged.connect(lambda: self._show(None))
        self.test.currentIndexChanged.connect(self._follow_test)
        self.missing.toggled.connect(self.changed)
        self.labels.itemChanged.connect(self.changed)
        self.codes.itemChanged.connect(self.changed)

    def condition(self) -> Condition:
        """Raises InputError for a threshold that is no number."""
        name, missing = self.column.currentData(), self.missing.isChecked()
        if isinstance(self._offered[name], CategoryBins):
            labels = self.labels.ticked()
            if isinstance(self._original, CategorySet) and set(self._original.labels) == set(
                labels
            ):
                labels = self._original.labels
            return CategorySet(name, labels, missing, negated=self.test.currentData())
        has_numbers = self.test.currentData()
        texts = (self.above.text(), self.up_to.text()) if has_numbers else ("", "")
        low, high = typed_bounds(name, *texts)
        passing = {float(text) for text in self.codes.ticked()}
        inside = {code for code in self._codes if has_numbers and low < code <= high}
        named = self._original.also if isinstance(self._original, Interval) else ()
        also = tuple(code for code in self._codes if code in passing - inside.difference(named))
        never = tuple(code for code in self._codes if code in inside - passing)
        return Interval(name, low, high, missing, has_numbers, also, never)

    def _show(self, condition: Condition | None) -> None:
        bins = self._offered[self.column.currentData()]
        self.blockSignals(True)
        if isinstance(bins, NumberBins):
            given = condition if isinstance(condition, Interval) else None
            self._show_numbers(bins, given or Interval(bins.column, never=bins.special_codes))
        else:
            listed = (
                condition if isinstance(condition, CategorySet) else CategorySet(bins.column, ())
            )
            fill(self.test, {False: "is one of", True: "is none of"}, listed.negated)
            known = {category_key(text): text for text in (*bins.labels, *listed.labels)}
            self.labels.show_labels(sorted(known.values(), key=category_key), listed.labels)
            self._codes = ()
        self.missing.setText(f"or {describe_blank(bins.column, self._dictionary)}")
        self.missing.setChecked(condition is not None and condition.includes_missing)
        self.blockSignals(False)
        self._follow_test()

    def _show_numbers(self, bins: NumberBins, interval: Interval) -> None:
        fill(self.test, {True: "is a number", False: "is no number"}, interval.includes_numbers)
        for box, bound in ((self.above, interval.low), (self.up_to, interval.high)):
            box.setText(number_label(bound) if math.isfinite(bound) else "")
            if bins.cuts:
                usual = f"{number_label(bins.cuts[0])} to {number_label(bins.cuts[-1])}"
                box.setToolTip(tooltip(f"The forest's thresholds run from {usual}."))
        self._codes = tuple(dict.fromkeys((*bins.special_codes, *interval.also, *interval.never)))
        inside = [c for c in self._codes if interval.low < c <= interval.high]
        passing = {*interval.also, *(inside if interval.includes_numbers else ())}
        self.codes.show_labels(
            map(number_label, self._codes), map(number_label, passing - set(interval.never))
        )

    def _follow_test(self) -> None:
        is_number = isinstance(self._offered[self.column.currentData()], NumberBins)
        self._bounds.setVisible(is_number and self.test.currentData())
        self.labels.setVisible(not is_number)
        self._special.setVisible(bool(self._codes))
        if is_number and not self.test.currentData() and not self._codes:
            self.missing.setChecked(True)  # Nothing else could pass.
        self.changed.emit()
