"""Headline figures, each with what it is and which rows it comes from."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.text import heading, label, tooltip
from rulegrove.services.presenting.cards import Card


class Cards(QWidget):
    def __init__(self, per_row: int = 4) -> None:
        super().__init__()
        self.cards: tuple[Card, ...] = ()
        self._per_row = per_row
        self._views: list[_CardView] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(6)

    def show_cards(self, cards: Sequence[Card]) -> None:
        self.cards = tuple(cards)
        while len(self._views) < len(cards):
            view = _CardView()
            self._grid.addWidget(view, *divmod(len(self._views), self._per_row))
            self._views.append(view)
        for position, view in enumerate(self._views):
            view.setVisible(position < len(cards))
            if position < self._per_row:
                self._grid.setColumnStretch(position, int(position < len(cards)))
        for view, card in zip(self._views, cards, strict=False):
            view.show_card(card)


class _CardView(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self._title, self._detail = label(muted=True), label(muted=True)
        self._value = heading(scale=1.35)
        layout = lay_out(self, self._title, self._value, self._detail, None)
        layout.setContentsMargins(10, 5, 8, 5)
        layout.setSpacing(0)

    def show_card(self, card: Card) -> None:
        self._title.setText(card.title)
        self._value.setText(card.value)
        self._detail.setText(card.detail)
        self._detail.setVisible(bool(card.detail))
        self.setToolTip(tooltip(card.tip))
