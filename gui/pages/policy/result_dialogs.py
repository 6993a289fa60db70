"""What a replay found."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, heading, label
from rulegrove.services.presenting.fields import Field, Tone
from rulegrove.services.validation.replay import Replay


class ReplayDialog(QDialog):
    def __init__(self, session: Session, result: Replay, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Replay")
        checks = result.checks
        differing = sum(not check.reproduced for check in checks)
        self.verdict = heading(
            f"{differing} of {len(checks)} figures are not reproduced."
            if differing
            else f"Every figure is reproduced ({len(checks)} of {len(checks)}).",
            1.2,
        )
        table = Table(session, "Replay")
        marks = [None if check.reproduced else Tone.BAD for check in checks]
        table.show_fields(
            [
                Field("Same", ["yes" if c.reproduced else "NO" for c in checks], tones=marks),
                Field("Figure", [check.figure for check in checks]),
                Field("Saved", [check.saved for check in checks], wraps=True),
                Field("Rebuilt", [check.rebuilt for check in checks], wraps=True),
            ]
        )
        close = row(None, button("Close", self.accept))
        lay_out(self, self.verdict, label(result.scope, muted=True), (table, 1), close, margin=12)
        self.resize(860, 600)
