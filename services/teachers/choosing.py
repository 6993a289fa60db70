"""Change a project's teacher, with the changes to its data that this brings."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import Role, Settings
from rulegrove.models.settings.teacher import TeacherKind, TeacherSettings
from rulegrove.models.table import describe_columns
from rulegrove.models.teachers.teacher import Predictor
from rulegrove.models.teachers.tree_ensemble import ModelFile
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.ensembles.imported import map_imported
from rulegrove.services.teachers.predicting import predicted_by
from rulegrove.services.teachers.score_column import read_scores

DECISION_COLUMN = "model_decision"


def with_teacher(settings: Settings, teacher: TeacherSettings) -> Settings:
    """A score column stops being a feature, since rules on it would explain nothing."""
    data, name = settings.data, teacher.score_column
    if teacher.kind is TeacherKind.SCORES and name and data.roles.get(name, Role.FEATURE).is_input:
        data = data.changed(roles={**data.roles, name: Role.IGNORED})
    rules = settings.rules
    if teacher.kind.is_from_elsewhere and data.target is None:  # There is nothing else to fit.
        rules = rules.changed(imitate=True)
    return settings.changed(data=data, teacher=teacher, rules=rules)


def with_model_file(project: Project, file: ModelFile) -> Project:
    """Earlier files stay only if the policy's history needs them for replay."""
    log = project.policy.log if project.policy else ()
    searches = (c.edit.search for c in log if isinstance(c.edit, edits.Adopt))
    needed = {search.settings.teacher.model_checksum for search in searches}
    if project.front:
        needed.add(project.front.all_settings.teacher.model_checksum)
    if project.model:
        needed.add(project.model.all_settings.teacher.model_checksum)
    kept = [old for old in project.model_files if old.checksum in needed - {file.checksum}]
    before, names = project.settings.teacher, {one.name for one in file.ensemble.inputs}
    teacher = before.changed(
        kind=TeacherKind.IMPORTED,
        model_file=file.name,
        model_checksum=file.checksum,
        model_trees="auto",
        inputs_confirmed=False,
        mapping={name: source for name, source in before.mapping.items() if name in names},
    )
    return replace(
        project, settings=with_teacher(project.settings, teacher), model_files=(*kept, file)
    )


def for_new_outcomes(settings: Settings) -> Settings:
    """A model from elsewhere cannot learn from them, so a forest takes its place."""
    teacher = TeacherSettings() if settings.teacher.kind.is_from_elsewhere else settings.teacher
    return settings.changed(teacher=teacher, rules=settings.rules.changed(imitate=False))


def can_do_without_outcome(settings: Settings) -> bool:
    return settings.rules.imitate and settings.teacher.kind.is_from_elsewhere


def with_stand_in_outcome(project: Project, progress: Progress) -> Project:
    """To imitate a model where no outcome is known, its decisions become the outcome column.

    It declines as many rows as it expects to be bad. Any other project comes back as it is.
    """
    settings, table = project.settings, project.table
    stands_in = settings.teacher.without_outcome and settings.data.target == DECISION_COLUMN
    if settings.data.target is not None and not stands_in:
        teacher = settings.teacher.changed(without_outcome=False)
        is_same = teacher == settings.teacher
        return project if is_same else replace(project, settings=settings.changed(teacher=teacher))
    if not can_do_without_outcome(settings):
        if stands_in:
            raise InputError(
                "Without an outcome, rules can only imitate an imported model or a score column. "
                "Choose the outcome column, or switch imitation on."
            )
        return project
    if not len(table) or (stands_in and project.model and project.model.is_current(settings)):
        return project
    if DECISION_COLUMN in table.frame and not stands_in:
        raise InputError(f'Rename the column "{DECISION_COLUMN}", or choose it as the outcome.')
    predictor: Predictor
    if settings.teacher.kind is TeacherKind.SCORES:
        predictor, _ = read_scores(table, settings, None)
    else:
        predictor, _ = map_imported(table, project.model_files, settings.teacher, None, progress)
    risk = predicted_by(predictor, table.frame, progress)
    known = risk[~np.isnan(risk)]
    if not known.size or known.min() == known.max():
        raise InputError("The model tells no rows apart. Check which columns it reads.")
    cutoff = min(np.quantile(known, 1 - known.mean()), known[known < known.max()].max())
    codes = np.where(np.isnan(risk), -1, risk > cutoff)
    decisions = pd.Categorical.from_codes(codes, pd.Index(["approve", "decline"], dtype="str"))
    frame = table.frame.drop(columns=DECISION_COLUMN, errors="ignore")
    frame.insert(0, DECISION_COLUMN, decisions)
    others = [column for column in table.columns if column.name != DECISION_COLUMN]
    columns = (*describe_columns(frame[[DECISION_COLUMN]]), *others)
    # Its role counts once a real outcome is chosen, which it must not help to predict.
    roles = {**settings.data.roles, DECISION_COLUMN: Role.IGNORED}
    settings = settings.changed(
        data=settings.data.changed(target=DECISION_COLUMN, bad=("decline",), good=(), roles=roles),
        teacher=settings.teacher.changed(without_outcome=True),
    )
    return replace(project, table=replace(table, frame=frame, columns=columns), settings=settings)
