"""Any model's outputs for new rows."""

from typing import assert_never

import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.teachers.forest import TrainedForest, as_outputs
from rulegrove.models.teachers.raw_trees import FuzzyModel
from rulegrove.models.teachers.teacher import Model, Predictor, ScoreColumn
from rulegrove.models.teachers.tree_ensemble import MappedEnsemble
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.ensembles.inputs import ensemble_probability
from rulegrove.services.teachers.forest.routing import predict
from rulegrove.services.teachers.fuzzy.model import fuzzy_probability


def predict_outputs(model: Model, frame: pd.DataFrame, progress: Progress | None = None) -> Numbers:
    """Rows x classes, or rows x 1 for a number, for any frame that has `model.columns`."""
    if isinstance(model, TrainedForest):
        return predict(model, frame, progress)
    return as_outputs(predicted_by(model.predictor, frame, progress or Progress()), model.dataset)


def predicted_by(predictor: Predictor, frame: pd.DataFrame, progress: Progress) -> Numbers:
    """The probability of bad, or NaN if the model gives none; or the number, or rows x classes."""
    match predictor:
        case MappedEnsemble():
            return ensemble_probability(predictor, frame, progress)
        case ScoreColumn():
            # Late, since it brings in scikit-learn, which scoring does not otherwise need.
            from rulegrove.services.teachers.score_column import score_probability

            return score_probability(predictor, frame)
        case FuzzyModel():
            return fuzzy_probability(predictor, frame, progress)
        case _:
            assert_never(predictor)
