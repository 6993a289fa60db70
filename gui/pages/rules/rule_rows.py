"""The selected band or rule: the evidence for its rules, and the rows in it."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtWidgets import QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row, split
from rulegrove.gui.widgets.row_fields import identity_fields
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, label
from rulegrove.models.dataset import Dataset
from rulegrove.models.rules import Condition
from rulegrove.services.presenting.fields import Fields, frame_fields

MAX_COLUMNS = 60


class RuleRowsView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.caption = label()
        self.evidence = Table(session, "Evidence", "No rule applies to these rows.")
        self.table = Table(session, "Rows of a rule", "There are no such rows.")
        self.table.setToolTip("Double-click a row to open it.")
        self.table.row_opened.connect(session.show_case)
        self.close_button = button("Close", self.hide)
        tables = split((self.evidence, 3), (self.table, 2), across=True)
        lay_out(self, row((self.caption, 1), self.close_button), (tables, 1))
        self.hide()

    def show_evidence(self, fields: Fields, positions: Sequence[int]) -> None:
        self.show()
        self.evidence.show_fields(fields, np.array(positions, dtype=np.int64))

    def show_rows(self, conditions: Sequence[Condition], dataset: Dataset) -> int:
        """Returns how many there are."""
        frame = self._session.project.table.frame
        self.table.setVisible(len(frame) > 0)
        if not len(frame):
            return 0
        tested = [condition.column for condition in conditions]
        others = [name for name in frame.columns if name not in tested][:MAX_COLUMNS]
        number, part, outcome = identity_fields(dataset)
        fields = [number, outcome, *frame_fields(frame[tested]), part, *frame_fields(frame[others])]
        passes = [condition.covers(frame[condition.column]) for condition in conditions]
        rows = np.flatnonzero(np.logical_and.reduce(passes))
        self.table.show_fields(fields, rows)
        return len(rows)
