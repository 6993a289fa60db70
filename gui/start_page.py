"""What the window shows before a project is open."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from rulegrove.gui.project_files import ProjectFiles, recent_files
from rulegrove.gui.widgets.layouts import column, lay_out, row
from rulegrove.gui.widgets.text import button, heading, label, tooltip


class StartPage(QWidget):
    def __init__(self, files: ProjectFiles) -> None:
        super().__init__()
        self.data_button = button(
            "Open data…", files.ask_and_open_data, "A table of past loans.", primary=True
        )
        self.sample_button = button("Try the sample", files.open_sample, "1,000 German loans.")
        buttons = (
            self.data_button,
            button("Open project…", files.ask_and_open_project, "A .grove file saved earlier."),
            self.sample_button,
        )
        self.paper_button = button(
            "Run the paper's method (PRFRE) on the sample",
            files.open_sample_as_published,
            "Li, Liao and Zhang (2024): prepared, pruned, searched and voted as published. "
            "The Rules page offers it for your own data.",
        )
        for pushed in buttons:
            pushed.setMinimumHeight(40)
        self._recent_heading = heading("Recent files")
        self.recent = QListWidget()
        self.recent.setObjectName("card")
        self.recent.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.recent.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.recent.setFixedHeight(190)
        self.recent.itemActivated.connect(
            lambda item: files.open_any(Path(item.data(Qt.ItemDataRole.UserRole)))
        )
        middle = column(
            heading("RuleGrove", 2.6),
            label("Turn past loans into a few IF-THEN rules that you can read, test and deploy."),
            label(),
            row(*buttons),
            label(
                "Or drop a file here: CSV, Excel, OpenDocument, SAS, SPSS, Stata, Parquet or ARFF, "
                "with one row per loan and a column that says how it ended. Nothing leaves this "
                "computer.",
                muted=True,
            ),
            row(self.paper_button, None),
            label(),
            self._recent_heading,
            self.recent,
        )
        middle.setFixedWidth(600)
        lay_out(self, None, row(None, middle, None), None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.recent.clear()
        for path in recent_files():
            item = QListWidgetItem(f"{path.name}    ({path.parent})", self.recent)
            item.setData(Qt.ItemDataRole.UserRole, str(path))
            item.setToolTip(tooltip(f"Double-click to open {path}"))
        self.recent.setVisible(self.recent.count() > 0)
        self._recent_heading.setVisible(self.recent.count() > 0)
