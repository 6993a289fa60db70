"""Which model the rules are drawn from, and its settings."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QWidget

from rulegrove.gui.dialogs.files import ask_open_path
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.form import Folded, OptionsForm, add_row, form_layout
from rulegrove.gui.widgets.layouts import column, lay_out
from rulegrove.gui.widgets.text import breakable, button, chooser, fill, heading, label, tooltip
from rulegrove.models.settings.fuzzy import FuzzySettings
from rulegrove.models.settings.pipeline import ForestSettings, PruningSettings
from rulegrove.models.settings.teacher import TEACHER_NAMES, BoostingSettings, TeacherKind
from rulegrove.models.table import Kind
from rulegrove.models.teachers.tree_ensemble import ModelFile
from rulegrove.services.teachers.choosing import with_model_file, with_teacher
from rulegrove.services.teachers.importing.model_files import read_model_file

MODEL_PATTERNS = ("*.json", "*.ubj", "*.txt", "*.pmml", "*.xml")
MEANINGS = {
    TeacherKind.FOREST: "A random forest, trained here. Quick and steady.",
    TeacherKind.BOOSTED: "Trained here with LightGBM. Often more accurate, and slower.",
    TeacherKind.FUZZY: "A research method (Shi, Yang and Xie 2020), trained here.",
    TeacherKind.IMPORTED: "Your own XGBoost, LightGBM, CatBoost or PMML model.",
    TeacherKind.SCORES: "Any model, by a column that holds its probabilities or scores.",
}
DIRECTIONS = {"auto": "Work it out", "riskier": "More risk", "safer": "Less risk"}
IMITATE_TIP = (
    "The rules copy the model, right or wrong, and need no outcome. Otherwise they predict the "
    "outcome, with the model's help."
)
NO_PRUNING = "Pruning picks among a random forest's trees, so it does not apply to this model."


class ModelSettingsPanel(QWidget):
    def __init__(self, session: Session, on_opened: Callable[[], None]) -> None:
        """`on_opened` is called once a model's file has become part of the project."""
        super().__init__()
        self._session, self._on_opened = session, on_opened
        self.kind = chooser("The model that guides the search for rules.", 18)
        self.kind.setAccessibleName("Kind of model")
        self.kind.activated.connect(lambda: self._change(kind=self.kind.currentData()))
        self._meaning = label(muted=True)

        self.forest_form = OptionsForm(ForestSettings())
        self.forest_form.edited.connect(lambda options: session.change_settings(forest=options))
        self.pruning_form = OptionsForm(PruningSettings())
        self.pruning_form.edited.connect(lambda options: session.change_settings(pruning=options))
        self._pruning = Folded("Pruning", self.pruning_form)
        self.boosting_form = OptionsForm(BoostingSettings())
        self.boosting_form.edited.connect(lambda options: self._change(boosting=options))
        self.fuzzy_form = OptionsForm(FuzzySettings())
        self.fuzzy_form.edited.connect(lambda options: self._change(fuzzy=options))
        self.open_button = button("Open model file…", self.open_model)
        self._file_name = label()
        self.score_column = chooser("It is no feature, and later files need not have it.", 18)
        self.score_column.setAccessibleName("Score column")
        self.score_column.activated.connect(
            lambda: self._change(score_column=self.score_column.currentData())
        )
        self._by_kind: dict[TeacherKind, QWidget] = {
            TeacherKind.FOREST: column(self.forest_form, self._pruning),
            TeacherKind.BOOSTED: self.boosting_form,
            TeacherKind.FUZZY: self.fuzzy_form,
            TeacherKind.IMPORTED: column(self.open_button, self._file_name),
            TeacherKind.SCORES: self.score_column,
        }

        self.direction = chooser(characters=8)
        self.direction.activated.connect(
            lambda: self._change(higher_is=self.direction.currentData())
        )
        self._direction_row = QWidget()
        tip = "Worked out from the outcomes, or from the names of the model's classes."
        add_row(form_layout(self._direction_row), "Higher means", self.direction, tip)
        self.imitate = QCheckBox("Rules imitate this model")
        self.imitate.setToolTip(tooltip(IMITATE_TIP))
        self.imitate.clicked.connect(self._switch_imitation)
        self._no_pruning = label(NO_PRUNING, muted=True)
        top = (heading("Model"), self.kind, self._meaning, *self._by_kind.values())
        lay_out(self, *top, self._direction_row, self.imitate, None, self._no_pruning)

    def refresh(self) -> None:
        project = self._session.project
        settings, teacher = project.settings, project.settings.teacher
        fill(self.kind, {kind.value: name for kind, name in TEACHER_NAMES.items()}, teacher.kind)
        self._meaning.setText(MEANINGS.get(teacher.kind, ""))
        for kind, own in self._by_kind.items():
            own.setVisible(kind is teacher.kind)
        self.forest_form.show_options(settings.forest)
        self.pruning_form.show_options(settings.pruning)
        self.boosting_form.show_options(teacher.boosting)
        self.fuzzy_form.show_options(teacher.fuzzy)
        self._pruning.setVisible(bool(settings.data.bad))
        self._no_pruning.setVisible(teacher.kind is not TeacherKind.FOREST)
        self._file_name.setText(breakable(teacher.model_file))
        numbers = [c.name for c in project.table.columns if c.kind is Kind.NUMBER]
        names = {name: name for name in numbers if name != settings.data.target}
        fill(self.score_column, {None: "Choose the column", **names}, teacher.score_column)
        fill(self.direction, DIRECTIONS, teacher.higher_is)
        self._direction_row.setVisible(teacher.kind.is_from_elsewhere)
        self.imitate.setChecked(settings.rules.imitate)
        self.imitate.setVisible(settings.rules.imitate or teacher.kind is not TeacherKind.FOREST)

    def open_model(self) -> None:
        if path := ask_open_path(self, "Open a model", "Model files", MODEL_PATTERNS):
            self._session.run("Reading the model", lambda _: read_model_file(path), self._keep)

    def _keep(self, file: ModelFile) -> None:
        self._session.apply(with_model_file(self._session.project, file), "Open a model")
        self._on_opened()

    def _change(self, **fields: object) -> None:
        settings = self._session.project.settings
        changed = with_teacher(settings, settings.teacher.changed(**fields))
        self._session.change_settings("Change the model", **dict(changed))

    def _switch_imitation(self, is_on: bool) -> None:
        rules = self._session.project.settings.rules
        self._session.change_settings(rules=rules.changed(imitate=is_on))
