"""What was understood of a file, and the means to correct it."""

from pathlib import Path

from PySide6.QtWidgets import QDialog, QWidget

from gui.session import Session
from models.table import ReadOptions


class ImportDialog(QDialog):
    def __init__(self, session: Session, path: Path, options: ReadOptions, parent: QWidget) -> None:
        super().__init__(parent)
        self.options = options
