"""An imported model on a table's columns, turned so that it scores the bad class."""

from collections.abc import Sequence

import numpy as np

from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.settings.teacher import InputSource, TeacherSettings
from rulegrove.models.table import Table
from rulegrove.models.teachers.tree_ensemble import MappedEnsemble, ModelFile, TreeEnsemble
from rulegrove.services.runtime.phrases import first_few, quoted
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.direction import ranks_backwards, unknown_direction
from rulegrove.services.teachers.ensembles.early_stopping import chosen_trees
from rulegrove.services.teachers.ensembles.inputs import (
    comparable,
    ensemble_probability,
    input_values,
)
from rulegrove.services.teachers.ensembles.matching import Found, match_inputs, require_matches
from rulegrove.services.teachers.ensembles.routing import node_rows

COUNTED_ROWS = 10_000
BAD_CLASS_NAMES = ("bad", "default", "charged off")


def find_model_file(files: Sequence[ModelFile], settings: TeacherSettings) -> ModelFile | None:
    return next((file for file in files if file.checksum == settings.model_checksum), None)


def map_imported(
    table: Table,
    files: Sequence[ModelFile],
    settings: TeacherSettings,
    dataset: Dataset | None,
    progress: Progress,
) -> tuple[MappedEnsemble, tuple[str, ...]]:
    """The model and notes on it. `dataset` is None where there is no outcome to go by."""
    if (file := find_model_file(files, settings)) is None:
        raise InputError("Open the model's file first, on the Model page.", "The flag is --model.")
    trees = chosen_trees(file.ensemble, settings)
    notes = list(trees.notes)
    if not trees.used_inputs:
        raise InputError(f"The trees of {file.name} test nothing, so there is nothing to explain.")
    matches = match_inputs(trees, table, settings)
    sources = require_matches(matches)
    if absent := [
        quoted(m.input.name) for m in matches if m.is_used and m.found is Found.ABSENT_CATEGORY
    ]:
        notes.append(Message.CATEGORY_ABSENT(inputs=first_few(absent, 6)))
    rows = np.arange(len(table)) if dataset is None else dataset.development_rows
    model = counted_ensemble(trees, sources, table, rows, progress)
    if dataset is not None:
        notes += _column_notes(model, dataset)
    scores_good = settings.higher_is == "safer"
    if settings.higher_is == "auto":
        scores_good = _scores_good(model, table, dataset, progress)
    if trees.classes:
        notes.append(Message.CLASS_READ_AS_BAD(label=trees.classes[not scores_good]))
    elif scores_good:
        notes.append(Message.TURNED_ROUND())
    return MappedEnsemble(trees, sources, model.node_rows, scores_good), tuple(notes)


def counted_ensemble(
    trees: TreeEnsemble,
    sources: tuple[InputSource | None, ...],
    table: Table,
    rows: np.ndarray,
    progress: Progress,
) -> MappedEnsemble:
    """With its nodes' rows counted on a sample of `rows`, which gives inner nodes their values."""
    progress.report("Following rows through the model")
    uncounted = MappedEnsemble(trees, sources, np.zeros(len(trees.left)))
    sample = table.frame.iloc[rows[:: (len(rows) - 1) // COUNTED_ROWS + 1]]
    values, _ = input_values(uncounted, sample)
    return MappedEnsemble(trees, sources, node_rows(trees, values, progress))


def _scores_good(
    model: MappedEnsemble, table: Table, dataset: Dataset | None, progress: Progress
) -> bool:
    classes = [comparable(name) for name in model.ensemble.classes]
    data = dataset.settings if dataset else DataSettings(bad=BAD_CLASS_NAMES)
    is_bad = [name in map(comparable, data.bad) for name in classes]
    # Numbered classes may have been recoded for training, so only the outcomes can tell.
    if sum(is_bad) == 1 and all(isinstance(name, str) for name in classes):
        return is_bad[0]
    if dataset is None:
        sample = table.frame.iloc[:: len(table) // COUNTED_ROWS + 1]
        if np.nan_to_num(ensemble_probability(model, sample, progress)).mean() > 0.5:
            raise unknown_direction("The model's probabilities are mostly high")
        return False
    rows = dataset.development_rows[:: len(dataset.development_rows) // COUNTED_ROWS + 1]
    scores = np.full(len(table), np.nan)
    scores[rows] = ensemble_probability(model, table.frame.iloc[rows], progress)
    return ranks_backwards(dataset, scores)


def _column_notes(model: MappedEnsemble, dataset: Dataset) -> list[str]:
    if dataset.settings.target in model.columns:
        raise InputError(
            f"The model reads {quoted(dataset.settings.target)}, which is the outcome."
        )
    barred = [quoted(name) for name in model.columns if name not in dataset.columns]
    return [Message.READS_BARRED(columns=first_few(barred, 6))] * bool(barred)
