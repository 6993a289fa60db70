"""Check what another release made against the saved rows, without learning anything again."""

from collections.abc import Iterator

import numpy as np

from rulegrove.models.bins import encode
from rulegrove.models.dataset import Dataset, Part
from rulegrove.models.search.front import Front
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.table import Table
from rulegrove.models.teachers.forest import PrunedForest, per_row
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.data.metrics import auc
from rulegrove.services.data.preparing.outcome import bad_or_good, read_outcome, require_column
from rulegrove.services.data.preparing.weights import read_weights
from rulegrove.services.policy.adjusting.samples import training_sample
from rulegrove.services.runtime.phrases import counted
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.predicting import predict_outputs
from rulegrove.services.teachers.pruning.prune import auc_curves
from rulegrove.services.validation.replaying.checks import Check, values_check


def saved_model_checks(model: Model, table: Table, progress: Progress) -> Iterator[Check]:
    yield from _data_checks(model.dataset, table)
    outputs = predict_outputs(model, table.frame, progress)
    is_left_out = model.dataset.parts == Part.LEFT_OUT
    scored = ~(np.isnan(outputs[:, -1]) & is_left_out)  # An imported model may refuse rows.
    yield values_check("Saved model's outputs", model.outputs[scored], outputs[scored], 1e-7)
    if (test := model.dataset.test_rows).size:
        figure = "Saved model's outputs, test rows"
        yield values_check(
            figure, model.held_out[test], per_row(outputs[test], model.dataset), 1e-7
        )


def saved_pruning_check(pruned: PrunedForest) -> Check:
    saved = np.concatenate([pruned.training_auc, pruned.test_auc])
    again = np.concatenate(auc_curves(pruned.forest, pruned.order))
    return values_check("AUCs of the pruning", saved, again)


def saved_front_check(front: Front, table: Table) -> Check:
    rows = training_sample(table, front.dataset)
    saved = np.array([member.training_auc for member in front.members])
    again = np.array([auc(rows.bad, rows.scores(m.rule_set), rows.weights) for m in front.members])
    return values_check(f"Training AUCs of {counted(len(saved), 'saved rule set')}", saved, again)


def _data_checks(dataset: Dataset, table: Table) -> Iterator[Check]:
    settings, used = dataset.settings, dataset.parts != Part.LEFT_OUT
    if dataset.task is Task.TWO_CLASSES:
        target = table.frame[require_column(table, str(settings.target)).name]
        outcome = (bad_or_good(target, settings) == 1).astype(float)
    else:
        outcome = read_outcome(table, settings).values
    yield values_check("Outcomes", dataset.outcome[used], outcome[used])
    if dataset.weights is not None and (weights := read_weights(table, settings, used)) is not None:
        yield values_check("Weights", dataset.weights[used], weights[used])
    is_same = (encode(table.frame, dataset.bins) == dataset.codes).all(axis=1)
    rows = [counted(n, "row") for n in (len(is_same), int(is_same.sum()))]
    yield Check("Rows in their saved bins", rows[0], rows[1], bool(is_same.all()))
