"""The Explain page: a tab for each view of the model."""

from dataclasses import replace
from typing import Any

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar

from rulegrove.gui.building import model_results, when_data_is_settled
from rulegrove.gui.page import NO_CUSTOMER_DATA, Page
from rulegrove.gui.pages.explain.confidence import ConfidenceView
from rulegrove.gui.pages.explain.dependence import DependenceView
from rulegrove.gui.pages.explain.disagreement import DisagreementView
from rulegrove.gui.pages.explain.importance import ImportanceView
from rulegrove.gui.pages.explain.view import View, Work, allow_export
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import column
from rulegrove.gui.widgets.messages import EmptyState
from rulegrove.gui.widgets.text import button, label
from rulegrove.gui.worker import Job
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.services.pipeline import build_forest
from rulegrove.services.presenting.explanations import conclude, with_business_names
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.disagreement import NEEDS_RULES
from rulegrove.services.teachers.explaining.scope import NEEDS_BAGGING, ONLY_SCORES, rules_of

MOST_CELLS_UNASKED = 1_000_000  # A larger table's views wait for a click, as they take a while.


class ExplainPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.importance = ImportanceView(session)
        self.confidence = ConfidenceView(session)
        self.dependence = DependenceView(session)
        self.disagreement = DisagreementView(session)
        self.views = (self.importance, self.confidence, self.dependence, self.disagreement)
        self.tabs = QTabBar(expanding=False)
        self.hint = EmptyState()
        self._panes = QStackedWidget()
        self._panes.addWidget(self.hint)
        self._shown: dict[View, tuple[object, object]] = {}
        self._jobs: dict[str, Job] = {}
        for view in self.views:
            self.tabs.addTab(view.title)
            self._panes.addWidget(view)
            view.outdated.connect(self.run)
            view.requested.connect(self._start)
        self.set_content(column(self.tabs, (self._panes, 1)))
        self.run_button = button("", self.run, primary=True)
        elsewhere = label("To see why one row got its output, open it in Cases.", muted=True)
        settings = column(*(view.settings for view in self.views), None, elsewhere)
        others = [own for view in self.views for own in view.buttons]
        self._side = self.set_side(settings, *others, self.run_button)
        self.tabs.currentChanged.connect(self._on_opened)

    @property
    def view(self) -> View:
        return self.views[self.tabs.currentIndex()]

    def run(self) -> None:
        self._start(self.view.action, self.view.work(), None)

    def refresh(self) -> None:
        project, view = self.session.project, self.view
        self.banner.show_message("")
        self._side.setVisible(project.model is not None and len(project.table) > 0)
        if project.model is None:
            self._ask_for_model(project)
            return
        self.show_content()
        self.run_button.setText(view.action)
        for other in self.views:
            for widget in (other.settings, *other.buttons):
                widget.setVisible(other is view)
        view.follow(project, project.model)
        obstacle = self._obstacle(project)
        self.run_button.setEnabled(obstacle is None)
        result = getattr(project.explanations, view.field)
        self._panes.setCurrentWidget(self.hint if result is None else view)
        if result is None:
            self.conclude("")
            self.hint.show_message(*(obstacle or (view.question, view.action, self.run)))
            return
        self.conclude(conclude(with_business_names(result, project.dictionary)))
        shown, dictionary = self._shown.get(view, (None, None))
        if result is not shown or project.dictionary != dictionary:
            self._shown[view] = (result, project.dictionary)
            view.show_result(result)
        is_current = view.is_current(result, project)
        allow_export(view, is_current)
        if not is_current:
            _, *cure = obstacle or ("", "Update", self.run)
            changed = "Out of date: the settings or the rules have changed since this was made."
            self.banner.show_message(changed, *cure)
        view.show_extras(project)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():
            self._on_opened()

    def _on_opened(self) -> None:
        """A quick view appears unasked."""
        self.refresh()
        project = self.session.project
        if (
            project.model is not None
            and project.model.is_current(project.settings)
            and project.model.dataset.codes.size <= MOST_CELLS_UNASKED
            and getattr(project.explanations, self.view.field) is None
            and self._obstacle(project) is None
        ):
            self._submit(self.view.action, self.view.work(), None, is_asked=False)

    def _ask_for_model(self, project: Project) -> None:
        if not len(project.table):
            self.show_empty(NO_CUSTOMER_DATA)
        elif project.settings.data.target is None:
            self.ask_for_outcome()
        else:
            self.show_empty("There is no model to explain yet.", "Train model", self._train)

    def _train(self) -> None:
        self.tabs.setCurrentIndex(0)
        self.run()

    def _obstacle(self, project: Project) -> tuple[Any, ...] | None:
        """Why the view on show cannot be worked out, and perhaps a button that helps."""
        forest = project.model
        if not len(project.table):
            return (NO_CUSTOMER_DATA,)
        kind = project.settings.teacher.kind
        if self.view is self.confidence and kind is not TeacherKind.FOREST:
            return (NEEDS_BAGGING,)
        if self.view is not self.disagreement or forest is None:
            return (ONLY_SCORES,) if kind is TeacherKind.SCORES else None
        if not forest.is_current(project.settings) or rules_of(project, forest) is None:
            return NEEDS_RULES, "Build rules", self.session.build_requested.emit
        return None

    def _start(self, title: str, work: Work, data: DataSettings | None) -> None:
        when_data_is_settled(self.session, self, lambda: self._submit(title, work, data))

    def _submit(
        self, title: str, work: Work, data: DataSettings | None, is_asked: bool = True
    ) -> None:
        """Train first if the forest is out of date, or `data` brings other settings."""
        before = self.session.project
        if data is not None:
            before = replace(before, settings=before.settings.changed(data=data))

        def run(progress: Progress) -> tuple[Project, dict[str, Any]]:
            is_ready = before.model is not None and before.model.is_current(before.settings)
            built = before if is_ready else build_forest(before, progress)
            assert built.model is not None
            return built, work(built, built.model, progress)

        def finish(result: tuple[Project, dict[str, Any]]) -> None:
            (built, views), now = result, self.session.project
            if built is not before:
                now = replace(now, **model_results(before, built))
            if data is not None:
                now = replace(now, settings=now.settings.changed(data=data))
            now = replace(now, explanations=replace(now.explanations, **views))
            if is_asked:
                self.session.apply(now, title)
            else:
                self.session.remember(now)

        if title in self._jobs:
            self._jobs[title].drop()
        self._jobs[title] = self.session.run(title, run, finish)
