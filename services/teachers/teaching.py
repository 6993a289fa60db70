"""Build the teacher that the settings name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import assert_never

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.models.dataset import Dataset, Part, RowExclusion
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.settings.teacher import InputSource, TeacherKind
from rulegrove.models.table import Table
from rulegrove.models.teachers.forest import per_row
from rulegrove.models.teachers.teacher import Predictor, Teacher, TrainedModel
from rulegrove.models.teachers.tree_ensemble import MappedEnsemble, ModelFile
from rulegrove.services.data.metrics import flagging_cutoff
from rulegrove.services.runtime.phrases import quoted
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.ensembles.boosting import boost
from rulegrove.services.teachers.ensembles.imported import counted_ensemble, map_imported
from rulegrove.services.teachers.ensembles.snapping import snapped_trees
from rulegrove.services.teachers.forest.linear_baseline import linear_outputs
from rulegrove.services.teachers.forest.routing import corrected
from rulegrove.services.teachers.forest.training import train_forest
from rulegrove.services.teachers.fuzzy.model import fuzzy_notes, train_fuzzy_model
from rulegrove.services.teachers.predicting import predicted_by
from rulegrove.services.teachers.pruning.prune import prune
from rulegrove.services.teachers.score_column import read_scores

NEEDS_TWO_CLASSES = "This model needs two classes. Say which values of the outcome are bad."
NEEDS_CLASSES = "The fuzzy forest predicts classes. For a number, use the forest or boosted trees."


def teach(
    table: Table,
    dataset: Dataset,
    settings: Settings,
    progress: Progress,
    files: Sequence[ModelFile] = (),
) -> Teacher:
    """`files` holds the imported model, if the settings name one."""
    options = settings.teacher
    if options.kind.is_from_elsewhere and not dataset.has_two_classes:
        raise InputError(NEEDS_TWO_CLASSES)
    if options.kind is TeacherKind.FUZZY and not dataset.classes:
        raise InputError(NEEDS_CLASSES)
    with_outcome = None if options.without_outcome else dataset
    match options.kind:
        case TeacherKind.FOREST:
            forest = train_forest(table, dataset, settings.forest, progress)
            return prune(forest, settings.pruning, progress)
        case TeacherKind.BOOSTED:
            trees, crossed = boost(table, dataset, options.boosting, progress)
            sources = tuple(InputSource(column=name) for name in dataset.columns)
            model = counted_ensemble(trees, sources, table, dataset.development_rows, progress)
            return trained_model(table, dataset, settings, model, crossed, progress)
        case TeacherKind.FUZZY:
            fuzzy, out_of_bag = train_fuzzy_model(table, dataset, options.fuzzy, progress)
            notes = fuzzy_notes(dataset, options.fuzzy.max_rows)
            return trained_model(table, dataset, settings, fuzzy, out_of_bag, progress, notes)
        case TeacherKind.IMPORTED:
            model, notes = map_imported(table, files, options, with_outcome, progress)
            return trained_model(table, dataset, settings, model, None, progress, notes)
        case TeacherKind.SCORES:
            scale, notes = read_scores(table, settings, with_outcome)
            if scale.column in (*dataset.columns, dataset.settings.target):
                raise InputError(
                    f"{quoted(scale.column)} is the score column, so it can be neither a feature "
                    "nor the outcome. Change its role on the Data page."
                )
            return trained_model(table, dataset, settings, scale, None, progress, notes)
        case _:
            assert_never(options.kind)


def teach_again(teacher: Teacher, table: Table, dataset: Dataset, progress: Progress) -> Teacher:
    """The same kind of teacher, for another split or resample of the rows."""
    settings, files = teacher.all_settings, []
    if isinstance(teacher, TrainedModel) and isinstance(teacher.predictor, MappedEnsemble):
        options = settings.teacher
        files.append(
            ModelFile(options.model_file, options.model_checksum, teacher.predictor.ensemble)
        )
    return teach(table, dataset, settings, progress, files)


def trained_model(
    table: Table,
    dataset: Dataset,
    settings: Settings,
    predictor: Predictor,
    cross_fitted: Numbers | None,
    progress: Progress,
    notes: tuple[str, ...] = (),
) -> TrainedModel:
    """`cross_fitted` holds a held-out probability for each of the data set's `training_rows`."""
    progress.report("Scoring all rows with the model")
    probability = predicted_by(predictor, table.frame, progress)
    if (is_unscored := np.isnan(probability)).any():
        dataset, note = _without_unscored(dataset, is_unscored)
        notes += note
        probability[is_unscored] = probability[dataset.development_rows].mean()
    held_out, rows = probability.copy(), dataset.development_rows
    if cross_fitted is not None:
        held_out[dataset.training_rows] = cross_fitted
    cutoff = 0.5
    if dataset.has_two_classes:
        bad = dataset.outcome[rows] == 1
        cutoff = flagging_cutoff(bad, held_out[rows], dataset.weights_of(rows))
    return TrainedModel(
        dataset,
        settings.teacher,
        predictor,
        probability,
        held_out,
        per_row(corrected(linear_outputs(table, dataset, progress), dataset), dataset).copy(),
        cutoff,
        snapped_trees(predictor, table, dataset) if isinstance(predictor, MappedEnsemble) else None,
        notes,
    )


def _without_unscored(dataset: Dataset, is_unscored: np.ndarray) -> tuple[Dataset, tuple[str, ...]]:
    n_lost = int(np.count_nonzero(is_unscored & (dataset.parts != Part.LEFT_OUT)))
    if not n_lost:
        return dataset, ()
    parts = np.where(is_unscored, Part.LEFT_OUT, dataset.parts).astype(np.uint8)
    if len(np.unique(dataset.outcome[parts == Part.TRAINING])) < 2:
        raise InputError(
            "The model gives too few rows a probability: they have missing values, or values that "
            "it does not accept. Check that its inputs are matched to the right columns."
        )
    lost = (*dataset.rows_left_out, RowExclusion(n_lost, Message.NO_PROBABILITY()))
    note = Message.ROWS_UNSCORED(rows=n_lost)
    return replace(dataset, parts=parts, rows_left_out=lost), (note,)
