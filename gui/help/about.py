"""The About box: the version, and the licence of each library."""

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QLabel,
    QListWidget,
    QPlainTextEdit,
    QWidget,
)

from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.text import heading, label
from rulegrove.models.release import VERSION
from rulegrove.services.runtime.licences import third_party_licences


class AboutBox(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("About RuleGrove")
        licences = third_party_licences()
        icon = QLabel()
        icon.setPixmap(self.windowIcon().pixmap(64))
        self.title = heading(f"RuleGrove {VERSION}", 1.6)
        summary = label(
            "Turns a random forest into a short set of IF-THEN rules for credit decisions. "
            "It works offline, and nothing leaves this computer."
        )
        self.libraries = QListWidget()
        self.libraries.setObjectName("card")
        self.libraries.addItems([f"{entry.library} {entry.version}" for entry in licences])
        self.licence = QPlainTextEdit(readOnly=True)
        self.licence.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.libraries.currentRowChanged.connect(
            lambda position: self.licence.setPlainText(licences[position].text)
        )
        self.libraries.setCurrentRow(0)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        lay_out(
            self,
            row(icon, (column(self.title, summary), 1)),
            heading("Built with these libraries, under these licences"),
            (split((self.libraries, 1), (self.licence, 3), across=True), 1),
            buttons,
            margin=14,
        ).setSpacing(10)
        self.resize(920, 580)
