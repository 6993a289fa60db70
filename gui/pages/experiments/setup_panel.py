"""Which experiment to run, on which data and with which settings."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QDialog, QVBoxLayout, QWidget

from rulegrove.gui.pages.experiments.files_dialog import FilesDialog
from rulegrove.gui.pages.experiments.weather_dialog import WeatherDialog
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.form import Folded, OptionsForm
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.text import button, chooser, fill, heading, label, tooltip
from rulegrove.models.errors import InputError
from rulegrove.models.research.experiments import ExperimentResult
from rulegrove.models.settings.experiments import ExperimentSettings
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.entry import Experiment
from rulegrove.services.research.experiments.fuzzy import FUZZY
from rulegrove.services.research.experiments.names import short_name
from rulegrove.services.research.experiments.plan import Source, obstacle
from rulegrove.services.research.experiments.public_sets import CREDIT, PUBLIC_SETS, public_sources
from rulegrove.services.research.experiments.runner import chosen_contenders, run_experiment
from rulegrove.services.runtime.phrases import listing
from rulegrove.services.runtime.progress import Progress

DATA_CHOICES: dict[object, str] = {
    "project": "The open project",
    "files": "Other files",
    "both": "The open project and other files",
}
PUBLIC_CHOICE = "Public data sets"


class SetupPanel(QWidget):
    changed = Signal()  # The experiment or its data.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._options = ExperimentSettings()
        self.other_files: list[Source] = []
        self.experiments = chooser()
        fill(self.experiments, {name: own.title for name, own in EXPERIMENTS.items()})
        self.experiments.setAccessibleName("Experiment")
        self.experiments.currentIndexChanged.connect(self._show_experiment)
        self._description = label(muted=True)
        self.example_button = button(
            "Worked example…", self._show_example, "The paper's weather table."
        )
        self.data = chooser("With several files, the methods are also ranked over the files.")
        self.data.setAccessibleName("Data")
        self.data.currentIndexChanged.connect(self._show_data)
        self._data_note = label(muted=True)
        self.files_button = button("Choose files…", self.choose_files)
        self.form = OptionsForm(self._options, advanced=False)
        self.advanced_form = OptionsForm(self._options, advanced=True)
        self.own_forms: dict[str, OptionsForm] = {}
        for form in (self.form, self.advanced_form):
            form.edited.connect(self._take)
        for name, experiment in EXPERIMENTS.items():
            own = experiment.own_settings(self._options)
            if own is not None and not experiment.settings_field:
                self.own_forms[name] = OptionsForm(own)
                self.own_forms[name].edited.connect(partial(self._take_own, name))
        self.methods: dict[str, QCheckBox] = {}
        method_box = QWidget()
        self._method_list = QVBoxLayout(method_box)
        self._method_list.setContentsMargins(0, 0, 0, 0)
        self._borrowed = label(muted=True)
        lay_out(
            self,
            *(heading("Experiment"), self.experiments, self._description, self.example_button),
            *(heading("Data"), self.data, self._data_note, self.files_button),
            *(heading("Settings"), self.form, *self.own_forms.values()),
            Folded("Methods", method_box),
            Folded("Rows", self.advanced_form),
            self._borrowed,
            None,
        )
        self._show_experiment()

    @property
    def experiment(self) -> Experiment:
        return EXPERIMENTS[self.experiments.currentData()]

    def options(self) -> ExperimentSettings:
        ticked = [name for name, box in self.methods.items() if box.isChecked()]
        if not ticked:
            raise InputError("Tick at least one method.")
        return self._options.changed(methods=ticked if len(ticked) < len(self.methods) else ())

    def sources(self) -> list[Source]:
        """Other files keep their own data settings, and take all the rest from the project."""
        project, choice = self._session.project, self.data.currentData()
        if choice == "public":
            return []
        sources = [] if choice == "files" else [Source(project.table, project.settings, True)]
        for source in [] if choice == "project" else self.other_files:
            settings = project.settings.changed(data=source.settings.data)
            sources.append(replace(source, settings=settings))
        if not sources:
            raise InputError("Choose the files to run the experiment on.")
        return sources

    def work(self) -> Callable[[Progress], ExperimentResult]:
        """The run as it is set up now, for the worker, which also reads the public data sets."""
        experiment, sources, options = self.experiment, self.sources(), self.options()
        settings = self._session.project.settings
        return lambda progress: run_experiment(
            experiment, sources or public_sources(experiment.name, settings), options, progress
        )

    def obstacle(self) -> str:
        """Why the experiment cannot run as it is set up, if that is plain already."""
        try:
            reasons = [obstacle(self.experiment, source) for source in self.sources()]
        except InputError as error:
            return str(error)
        return next(filter(None, reasons), "")

    def adopt(self, name: str, options: ExperimentSettings) -> None:
        """Set everything up as for an earlier run."""
        fill(self.experiments, {key: own.title for key, own in EXPERIMENTS.items()}, name)
        self._take(options)
        for key, form in self.own_forms.items():
            form.show_options(getattr(options, key))
        self._show_experiment()
        for method, box in self.methods.items():
            box.setChecked(not options.methods or method in options.methods)

    def choose_files(self) -> None:
        dialog = FilesDialog(self._session, self.other_files, self)
        if dialog.exec() == QDialog.DialogCode.Accepted:
            self.other_files = dialog.sources
        dialog.deleteLater()
        self._show_data()

    def _take(self, options: ExperimentSettings) -> None:
        if options.folds == 1 and not self.experiment.test_share:  # Step over it, either way.
            options = options.changed(folds=0 if self._options.folds == 2 else 2)
        self._options = options
        self.form.show_options(options)
        self.advanced_form.show_options(options)

    def _show_example(self) -> None:
        dialog = WeatherDialog(self._session, self._options.fuzzy.formula, self)
        dialog.exec()
        dialog.deleteLater()

    def _take_own(self, name: str, own: object) -> None:
        self._take(self._options.changed(**{name: own}))
        self.show_methods()

    def _show_experiment(self) -> None:
        experiment = self.experiment
        self._description.setText(experiment.description)
        for name, form in self.own_forms.items():
            form.setVisible(name == (experiment.settings_field or experiment.name))
        self.example_button.setVisible(experiment is FUZZY)
        public: dict[object, str] = (
            {"public": PUBLIC_CHOICE} if experiment.name in PUBLIC_SETS else {}
        )
        fill(self.data, DATA_CHOICES | public, self.data.currentData())
        self._take(self._options)
        parts = experiment.depends_on
        self._borrowed.setText(f"Settings for {listing(parts)} are the project's." if parts else "")
        self.show_methods()
        self._show_data()

    def show_methods(self) -> None:
        settings = self._session.project.settings if self._session.has_project else None
        offered = chosen_contenders(self.experiment, self._options.changed(methods=()), settings)
        names = [contender.name for contender in offered]
        if names == list(self.methods):
            return
        for box in self.methods.values():
            box.hide()
            box.deleteLater()
        self.methods = {name: QCheckBox(short_name(name)) for name in names}
        for name, box in self.methods.items():
            box.setChecked(True)
            box.setToolTip(tooltip(name))
            self._method_list.addWidget(box)

    def _show_data(self) -> None:
        choice, names = self.data.currentData(), [source.table.name for source in self.other_files]
        notes = [] if choice == "files" else ["The project's held-out test rows take no part."]
        if choice == "public":
            titles = [public.title for public in PUBLIC_SETS[self.experiment.name]]
            notes = [f"{listing(titles)}.", CREDIT]
        elif choice != "project":
            notes.append(f"Files: {listing(names, most=6)}." if names else "No file is chosen yet.")
        self._data_note.setText(" ".join(notes))
        self.files_button.setVisible(choice in ("files", "both"))
        self.changed.emit()
