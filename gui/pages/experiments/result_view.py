"""One result: its tabs, and what must be known to read them."""

from typing import Any

from PySide6.QtWidgets import QPlainTextEdit, QTabWidget, QWidget

from rulegrove.gui.pages.experiments.comparison_tabs import DataSetsTab, DifferencesTab, RanksTab
from rulegrove.gui.pages.experiments.details import DETAIL_VIEWS
from rulegrove.gui.pages.experiments.result_tabs import CurvesTab, FoldsTab, RulesTab, SummaryTab
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.messages import Banner
from rulegrove.gui.widgets.text import label
from rulegrove.models.research.experiments import ExperimentResult, FileResult
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.conclusions import leak_warning
from rulegrove.services.research.experiments.names import method_title
from rulegrove.services.research.experiments.summary import failure_text
from rulegrove.services.runtime.phrases import quoted, shortened

LONGEST_FOOTNOTE = 240  # The Notes tab has them whole.


class ResultView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._shown: tuple[ExperimentResult, FileResult] | None = None
        self.failures = Banner()
        self.summary, self.curves = SummaryTab(session), CurvesTab()
        self.folds, self.ranks, self.rules = FoldsTab(session), RanksTab(), RulesTab(session)
        self.differences, self.data_sets = DifferencesTab(), DataSetsTab(session)
        self.details = {name: make(session) for name, make in DETAIL_VIEWS.items()}
        self.tabs = QTabWidget()
        self.tabs.addTab(self.summary, "Table")
        self.tabs.addTab(self.data_sets, "By data set")
        self.tabs.addTab(self.differences, "Differences")
        self.tabs.addTab(self.curves, "Curves")
        for view in self.details.values():
            self.tabs.addTab(view, "Inside the method")
        for view, title in (
            (self.folds, "Folds"),
            (self.ranks, "Ranks"),
            (self.rules, "Rule sets"),
        ):
            self.tabs.addTab(view, title)
        self.guide = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.guide.setAccessibleName("Notes")
        self.guide.document().setDocumentMargin(12)
        self.tabs.addTab(self.guide, "Notes")
        self.tabs.currentChanged.connect(self._show_tab)
        self.notes = label(muted=True)
        lay_out(self, self.failures, (self.tabs, 1), self.notes)

    def show_result(self, result: ExperimentResult, file: FileResult) -> None:
        if self._shown == (result, file):
            return
        self._shown = None  # Hiding a tab brings up another, which must not draw the old result.
        leaks = [f"{quoted(name)} may leak the outcome: {why}." for name, why in file.leaks.items()]
        notes = [*leaks, *file.notes, *EXPERIMENTS[result.experiment].notes]
        offered: dict[QWidget, bool] = {
            self.guide: bool(notes),
            self.data_sets: len(result.files) > 1,
            self.curves: any(method.parameter is not None for method in file.methods),
            self.rules: any(method.rule_set for method in file.methods),
        }
        for name, view in self.details.items():
            offered[view] = name == result.experiment and file.detail is not None
        if not offered.get(self.tabs.currentWidget(), True):
            self.tabs.setCurrentIndex(0)
        for view, is_offered in offered.items():
            self.tabs.setTabVisible(self.tabs.indexOf(view), is_offered)
        failed: dict[str, list[str]] = {}
        for method in file.methods:
            failed.setdefault(failure_text(method), []).append(method_title(method))
        lines = [f"{', '.join(names)}: {reason}" for reason, names in failed.items() if reason]
        warnings = filter(None, map(leak_warning, result.files))
        self.failures.show_message("\n".join([*warnings, *lines]))
        self.notes.setText(shortened(" ".join(file.notes), LONGEST_FOOTNOTE))
        self.notes.setVisible(bool(file.notes))
        self.guide.setPlainText("\n\n".join(notes))
        self._shown = result, file
        self._show_tab()

    def _show_tab(self) -> None:
        view: Any = self.tabs.currentWidget()
        if self._shown and view in self.details.values():
            view.show_result(self._shown[1])
        elif self._shown and view is not self.guide:
            view.show_result(*self._shown)
