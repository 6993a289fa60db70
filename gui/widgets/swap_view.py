"""A swap set: the groups whose decision changes or stays, and who is in the selected one."""

from collections.abc import Sequence

import pandas as pd
from PySide6.QtWidgets import QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import column, lay_out, split
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import heading
from rulegrove.models.arrays import Integers
from rulegrove.models.search.comparison import SwapGroup
from rulegrove.services.policy.adjusting.curves import Group
from rulegrove.services.presenting.decisions import swap_fields
from rulegrove.services.presenting.fields import frame_fields


class SwapView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.groups = Table(session, "Swap set")
        self.members = Table(session, "Swapped rows", "Nobody is in this group.")
        self.title, self._who = heading("Swap set"), heading()
        self._names: list[str] = []
        self._rows = pd.DataFrame()
        self._positions: Sequence[Integers] = ()
        self._members_box = column(self._who, (self.members, 1))
        groups_box = column(self.title, (self.groups, 1))
        lay_out(self, split((groups_box, 1), (self._members_box, 1), across=True))
        self.groups.row_selected.connect(self._show_members)

    def show_swaps(
        self,
        groups: Sequence[Group | SwapGroup],
        rows: pd.DataFrame | None = None,
        positions: Sequence[Integers] = (),
    ) -> None:
        """`positions` holds each group's places in `rows`. Without rows only the groups show."""
        self._names, self._positions = [group.name for group in groups], positions
        self._rows = pd.DataFrame() if rows is None else rows
        self.groups.show_fields(swap_fields(groups))
        self._members_box.setVisible(rows is not None)
        first = next((position for position, group in enumerate(groups) if group.rows), 0)
        self.groups.select_row(first, quietly=True)
        self._show_members(first)

    def _show_members(self, position: int) -> None:
        if self._positions:
            self._who.setText(f"{self._names[position]}: who they are")
            self.members.show_fields(frame_fields(self._rows), self._positions[position])
