"""What the worker is doing, with Cancel."""

from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.text import button, label


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__(sizeGripEnabled=False)
        self._worker = session.worker
        self._last_word = ""
        self.text = label(wraps=False)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.text.setIndent(6)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(220)
        self.cancel_button = button("Cancel", self.cancel, "End this work, and change nothing.")
        self.setMinimumHeight(self.cancel_button.sizeHint().height() + 6)
        self.addWidget(self.text, 1)
        self.addPermanentWidget(self._bar)
        self.addPermanentWidget(self.cancel_button)
        self._worker.reported.connect(self._show_progress)
        self._worker.jobs_changed.connect(self._show_job)
        session.announced.connect(self._announce)
        session.started.connect(lambda: self._announce(""))
        session.undo_stack.indexChanged.connect(lambda: self._announce(""))
        self._show_job()

    def cancel(self) -> None:
        if jobs := self._worker.jobs:
            jobs[0].cancel()
            self._last_word = "Cancelled."
            self.text.setText("Cancelling…")

    def _announce(self, text: str) -> None:
        self._last_word = text
        self.text.setText(text)

    def _show_job(self) -> None:
        jobs = self._worker.jobs
        self._bar.setVisible(bool(jobs))
        self.cancel_button.setVisible(bool(jobs))
        self._show_progress(f"{jobs[0].title}…" if jobs else self._last_word, 0, 0)

    def _show_progress(self, activity: str, done: int, total: int) -> None:
        self.text.setText(activity)
        self._bar.setRange(0, total)
        self._bar.setValue(done)
