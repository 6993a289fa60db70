"""What a recalibration would do to approvals, before it is done."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, heading, label
from rulegrove.services.policy.monitoring.recalibration import Recalibration
from rulegrove.services.presenting.recalibration import (
    WHAT_STAYS,
    describe_approvals,
    describe_recalibration,
    effect_fields,
)


class RecalibrationDialog(QDialog):
    def __init__(self, session: Session, found: Recalibration, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Recalibrate")
        self.verdict, notes = heading(describe_approvals(found), 1.1), Banner()
        self.table = Table(session, "Effect on approvals")
        self.table.show_fields(effect_fields(found))
        self.table.fit_height(200)
        self.accept_button = button("Make this a new version", self.accept, primary=True)
        self.accept_button.setEnabled(bool(found.edit.points))
        lay_out(
            self,
            self.verdict,
            self.table,
            label(describe_recalibration(found)),
            notes,
            label(f"{WHAT_STAYS} The present policy stays as a version.", muted=True),
            None,
            row(None, button("Keep the policy", self.reject), self.accept_button),
            margin=12,
        )
        notes.show_message(" ".join(found.notes), warning=False)
        self.resize(780, 380)
