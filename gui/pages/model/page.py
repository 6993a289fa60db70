"""Choose, train or import the model that the rules are drawn from, and see how good it is."""

from PySide6.QtWidgets import QTabWidget

from rulegrove.gui import building
from rulegrove.gui.page import NO_CUSTOMER_DATA, Page
from rulegrove.gui.pages.model.inputs import InputsView
from rulegrove.gui.pages.model.performance import PerformanceView
from rulegrove.gui.pages.model.settings_panel import ModelSettingsPanel
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import column
from rulegrove.gui.widgets.text import button, label
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.services.pipeline import build_forest
from rulegrove.services.presenting.model import describe_model, model_notes
from rulegrove.services.teachers.choosing import can_do_without_outcome
from rulegrove.services.teachers.ensembles.imported import find_model_file

NO_OUTCOME = (
    "Choose the outcome column first. To explain a model of your own without outcomes, choose "
    '"Imported model" or "Score column" on the right.'
)


class ModelPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.about = label()
        self.performance = PerformanceView(session, self.conclude)
        self.performance.rows.activated.connect(self.refresh)
        self.inputs = InputsView(session)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(self.performance, "Performance")
        self.tabs.addTab(self.inputs, "Inputs")
        self.set_content(column(self.about, (self.tabs, 1)))
        self.panel = ModelSettingsPanel(session, lambda: self.tabs.setCurrentWidget(self.inputs))
        self.train_button = button("", self.build, primary=True)
        self._side = self.set_side(self.panel, self.train_button)
        self._shown: object = None
        session.worker.jobs_changed.connect(self._enable_button)

    def build(self) -> None:
        building.build(self.session, self, build_forest, self.train_button.text())

    def refresh(self) -> None:
        project = self.session.project
        model, settings, teacher = project.model, project.settings, project.settings.teacher
        action = "Use this model" if teacher.kind.is_from_elsewhere else "Train model"
        self.train_button.setText(action)
        self.panel.refresh()
        self._side.setVisible(len(project.table) > 0)
        self._enable_button()
        self.banner.hide()
        is_imported = teacher.kind is TeacherKind.IMPORTED
        if not len(project.table):
            self.show_empty(NO_CUSTOMER_DATA)
        elif is_imported and not teacher.model_checksum:
            hint = "Open your model's file. Its trees are read as data, and no code in it is run."
            self.show_empty(hint, "Open model file…", self.panel.open_model)
        elif teacher.kind is TeacherKind.SCORES and teacher.score_column is None:
            self.show_empty("On the right, choose the column that holds the model's outputs.")
        elif is_imported or model is not None:
            self._show_model()
        elif not self._can_build():
            self.show_empty(NO_OUTCOME, "Go to Data", self.go_to_data)
        else:
            self.show_empty(
                "No model yet. It guides the search for rules, and is the line to beat.",
                action,
                self.build,
            )
        if model and len(project.table) and not (project.teacher or model).is_current(settings):
            cure = (action, self.build) if self._can_build() else ()
            self.banner.show_message(building.OUT_OF_DATE, *cure)

    def _can_build(self) -> bool:
        settings = self.session.project.settings
        teacher = settings.teacher
        is_chosen = {
            TeacherKind.IMPORTED: bool(teacher.model_checksum),
            TeacherKind.SCORES: teacher.score_column is not None,
        }.get(teacher.kind, True)
        return is_chosen and (settings.data.target is not None or can_do_without_outcome(settings))

    def _enable_button(self) -> None:
        can_build = self.session.has_project and self._can_build()
        self.train_button.setEnabled(can_build and not building.building_job(self.session))

    def _show_model(self) -> None:
        self.show_content()
        project = self.session.project
        model, teacher = project.model, project.settings.teacher
        file = find_model_file(project.model_files, teacher)
        file = file if teacher.kind is TeacherKind.IMPORTED else None
        if file and model and model.all_settings.teacher.model_checksum != file.checksum:
            model = None  # The figures of the model before it would only mislead.
        has_outcome = model is not None and not model.all_settings.teacher.without_outcome
        self.tabs.setTabVisible(0, has_outcome)
        self.tabs.setTabVisible(1, file is not None)
        self.tabs.tabBar().setVisible(has_outcome and file is not None)
        self.tabs.setVisible(has_outcome or file is not None)
        self.about.setText(" ".join([describe_model(model), *model_notes(model)]) if model else "")
        self.about.setVisible(model is not None)
        if file:
            self.inputs.show_file(file)
        if model and has_outcome:
            if model is not self._shown:
                self.tabs.setCurrentWidget(self.performance)
            self.performance.show_model(model, project.pruned if model.has_two_classes else None)
        elif model:
            self.conclude("The model is ready to be imitated. Build the rules next.")
        else:
            self.conclude('Check the inputs of the model, then press "Use this model".')
        self._shown = model
