"""The Experiments page."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from PySide6.QtWidgets import QInputDialog, QWidget

from rulegrove.gui import building
from rulegrove.gui.dialogs import files, questions
from rulegrove.gui.page import Page
from rulegrove.gui.pages.experiments.result_view import ResultView
from rulegrove.gui.pages.experiments.setup_panel import SetupPanel
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import column, lay_out, row
from rulegrove.gui.widgets.text import button, chooser, fill, label
from rulegrove.gui.worker import Job
from rulegrove.models.errors import InputError
from rulegrove.models.project import Project, RulesInContext
from rulegrove.models.research.experiments import ExperimentResult, FileResult, MethodResult
from rulegrove.models.table import Table
from rulegrove.services.data.reading.tables import FILE_PATTERNS
from rulegrove.services.projects.sources import read_source
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.conclusions import conclusion
from rulegrove.services.research.experiments.restoring import rules_in_context
from rulegrove.services.research.experiments.tables import export_result
from rulegrove.services.runtime.phrases import counted
from rulegrove.services.runtime.progress import Progress

INVITATION = (
    "An experiment trains several methods on the same rows and tests them on the same held-out "
    "rows, to show whether the method you chose holds its own.\n\nChoose one on the right."
)
OUT_OF_DATE = "The project's settings have changed since this experiment ran, so it is out of date."


class ExperimentsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._job: Job | None = None
        self._live: ExperimentResult | None = None
        self._wanted: ExperimentResult | None = None  # None: the newest.
        self.setup = SetupPanel(session)
        self.run_button = button("Run experiment", self._run_or_stop, primary=True)
        self.obstacle = label()
        side: Any = self.set_side(self.setup, self.run_button).layout()
        side.insertWidget(1, self.obstacle)
        self.setup.changed.connect(self.refresh_when_shown)
        self.results = chooser("This run, and the earlier ones that the project keeps.", 30)
        self.results.setAccessibleName("Result")
        self.results.currentIndexChanged.connect(self._on_result)
        self.files = chooser(
            "The file whose figures are shown. Differences and ranks are over all files.", 18
        )
        self.files.setAccessibleName("File")
        self.files.currentIndexChanged.connect(self.refresh)
        self.export_button = button("Export…", self._export, "Write this result to Excel or CSV.")
        self.name_button = button("Name…", self._rename, "Give this run a name of your own.")
        self.remove_button = button("Remove", self._remove, "Take this result out of the project.")
        actions = self.name_button, self.export_button, self.remove_button
        header = row((self.results, 2), (self.files, 1), *actions)
        self._holder = QWidget()
        self.set_content(column(header, (self._holder, 1)))
        session.worker.jobs_changed.connect(self._on_jobs_changed)
        if session.has_project and session.project.experiments:
            last = session.project.experiments[-1]
            self.setup.adopt(last.experiment, last.options)

    @cached_property
    def view(self) -> ResultView:
        """Built with the first result, as its many tabs would delay the page."""
        view = ResultView(self.session)
        view.rules.opened.connect(self._open_rules)
        lay_out(self._holder, view)
        return view

    @property
    def result(self) -> ExperimentResult:
        listed = self._listed()
        return self._wanted if self._wanted and self._wanted in listed else listed[0]

    @property
    def file(self) -> FileResult:
        return self.result.files[self.files.currentIndex()]

    def refresh(self) -> None:
        self.run_button.setText("Stop, and keep finished folds" if self._job else "Run experiment")
        self.setup.show_methods()
        obstacle = "" if self._job else self.setup.obstacle()
        self.obstacle.setText(obstacle)
        self.obstacle.setVisible(bool(obstacle))
        self.run_button.setEnabled(not obstacle)
        listed = self._listed()
        if not listed:
            self.banner.show_message("")
            self.show_empty(
                obstacle or INVITATION, "" if self._job or obstacle else "Run experiment", self.run
            )
            return
        result = self.result
        fill(
            self.results,
            {i: self._title(own) for i, own in enumerate(listed)},
            listed.index(result),
        )
        names: dict[object, str] = {i: file.name for i, file in enumerate(result.files)}
        fill(self.files, names, self.files.currentData())
        self.files.setVisible(len(names) > 1)
        is_saved, is_current = (
            result is not self._live,
            result.is_current(self.session.project.settings),
        )
        can_repeat = not self._job and all(file.of_project for file in result.files)
        self.banner.show_message(
            "" if is_current else OUT_OF_DATE, "Run again" if can_repeat else "", self._run_again
        )
        self.export_button.setEnabled(is_saved and is_current)
        self.remove_button.setEnabled(is_saved)
        self.name_button.setEnabled(is_saved)
        self.conclude(conclusion(EXPERIMENTS[result.experiment], result))
        self.view.show_result(result, self.file)
        self.show_content()

    def run(self) -> None:
        if self.setup.data.currentData() not in ("public", "files"):
            building.when_data_is_settled(self.session, self, self._start)
        else:
            self._start()

    def _start(self) -> None:
        try:
            work = self.setup.work()
        except InputError as error:
            self.session.worker.failed.emit(error)
            return
        self._wanted = None
        self._job = self.session.run(
            "Running the experiment",
            work,
            self._finish,
            on_partial=self._show_live,
            keeps_result_on_cancel=True,
        )
        self.refresh()

    def _listed(self) -> list[ExperimentResult]:
        saved = [r for r in self.session.project.experiments[::-1] if r.experiment in EXPERIMENTS]
        return [self._live, *saved] if self._live else saved

    def _title(self, result: ExperimentResult) -> str:
        data = (
            result.files[0].name if len(result.files) == 1 else counted(len(result.files), "file")
        )
        parts = [
            f"{EXPERIMENTS[result.experiment].title} on {data}",
            f"{result.started:%Y-%m-%d %H:%M}",
        ]
        if result.options.shuffle_labels:
            parts.append("shuffled outcomes")
        if result.finished_folds < result.planned_folds:
            done, planned = result.finished_folds, result.planned_folds
            parts.append(
                f"running at {done} of {planned} folds"
                if result is self._live
                else f"stopped at {done} of {planned} folds"
            )
        return ": ".join(filter(None, (result.name, ", ".join(parts))))

    def _on_result(self, position: int) -> None:
        self._wanted = self._listed()[position]
        self.refresh()

    def _run_or_stop(self) -> None:
        if self._job:
            self._job.cancel()
        else:
            self.run()

    def _run_again(self) -> None:
        self.setup.adopt(self.result.experiment, self.result.options)
        self.setup.data.setCurrentIndex(0)
        self.run()

    def _show_live(self, result: ExperimentResult) -> None:
        self._live = result
        self.refresh()

    def _finish(self, result: ExperimentResult) -> None:
        self._live = None
        if result.finished_folds:
            kept = (*self.session.project.experiments, result)
            self.session.update("Run an experiment", experiments=kept)
        else:
            self.session.announced.emit("No fold had finished, so there is nothing to keep.")

    def _on_jobs_changed(self) -> None:
        """However the run ends: a job that is dropped calls nobody back."""
        if self._job and self._job not in self.session.worker.jobs:
            self._job = self._live = None
            if self.session.has_project:
                self.refresh()

    def _export(self) -> None:
        result, kinds = self.result, {"xlsx": "Excel", "csv": "CSV"}
        if path := files.ask_save_path(self, "Export", f"{result.experiment} experiment", kinds):
            self.session.run(
                "Exporting the experiment",
                partial(export_result, result, path),
                lambda _: self.session.announced.emit(f"Saved {path.name}."),
            )

    def _rename(self) -> None:
        old = self.result
        name, is_given = QInputDialog.getText(self, "Name this run", "Name", text=old.name)
        if is_given:
            self._wanted = named = replace(old, name=name.strip())
            kept = tuple(named if own is old else own for own in self.session.project.experiments)
            self.session.update("Name an experiment", experiments=kept)

    def _remove(self) -> None:
        kept = tuple(own for own in self.session.project.experiments if own is not self.result)
        self.session.update("Remove an experiment", experiments=kept)

    def _open_rules(self, method: MethodResult) -> None:
        result, file, session = self.result, self.file, self.session
        if file.is_of(session.project.table):
            work = partial(rules_in_context, result, file, method, session.project.table)
            session.run("Preparing the first fold again", work, session.show_rules)
            return
        question = f"These rules were learnt on {file.name}, which must be open to show their rows."
        if not questions.confirm(self, question, "Open it as a new project"):
            return
        table = next((s.table for s in self.setup.other_files if file.is_of(s.table)), None)
        path = (
            None if table else files.ask_open_path(self, f"Find {file.name}", "Data", FILE_PATTERNS)
        )
        if table is None and path is None:
            return

        def load(progress: Progress) -> tuple[Table, RulesInContext]:
            own = read_source(path, file.read_options, progress).table if path else table
            assert own is not None
            return own, rules_in_context(result, file, method, own, progress)

        def start(own: Table, rules: RulesInContext) -> None:
            session.start(Project(own, file.settings, experiments=(result,)), saved=False)
            session.show_rules(rules)

        window: Any = self.window()
        session.run(
            f"Opening {file.name}",
            load,
            lambda loaded: window.files.when_work_is_safe(lambda: start(*loaded)),
        )
