"""What a replay found."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, heading, label
from rulegrove.services.presenting.history import describe_replay, replay_fields
from rulegrove.services.validation.replay import Replay


class ReplayDialog(QDialog):
    def __init__(self, session: Session, result: Replay, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Replay")
        self.verdict = heading(describe_replay(result), 1.2)
        table = Table(session, "Replay")
        table.show_fields(replay_fields(result))
        close = row(None, button("Close", self.accept))
        lay_out(self, self.verdict, label(result.scope, muted=True), (table, 1), close, margin=12)
        self.resize(860, 600)
