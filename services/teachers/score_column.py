"""A model that is known only by a column of its probabilities or scores."""

import math

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from rulegrove.models.arrays import Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.settings.teacher import TeacherSettings
from rulegrove.models.table import Kind, Table
from rulegrove.models.teachers.teacher import ScoreColumn
from rulegrove.services.data.preparing.outcome import require_column
from rulegrove.services.runtime.phrases import quoted
from rulegrove.services.teachers.direction import ranks_backwards

LARGEST_LOG_ODDS = 40
ASSUMED_LOG_ODDS = -1.75  # Of a middling score: with a spread of 1, about a fifth are declined.


def score_probability(scale: ScoreColumn, frame: pd.DataFrame) -> Numbers:
    scores = frame[scale.column].to_numpy()
    if not scale.is_probability:
        return np.where(np.isinf(scores), np.nan, expit(scale.slope * scores + scale.intercept))
    scores = np.where((scores >= 0) & (scores <= 1), scores, np.nan)
    return np.asarray(scores if scale.slope > 0 else 1 - scores)


def read_scores(
    table: Table, settings: TeacherSettings, dataset: Dataset | None
) -> tuple[ScoreColumn, tuple[str, ...]]:
    """How the column turns into probabilities of bad, and notes on that.

    `dataset` is None where there is no outcome to go by.
    """
    if settings.score_column is None:
        raise InputError("Choose the column that holds the model's probabilities or scores.")
    column = require_column(table, settings.score_column)
    name, scores = quoted(column.name), table.frame[column.name].to_numpy()
    if column.kind is not Kind.NUMBER:
        raise InputError(f"{name} does not hold numbers, so it cannot be the score column.")
    rows = np.arange(len(table)) if dataset is None else dataset.development_rows
    rows = rows[np.isfinite(scores[rows])]
    known = scores[rows]
    if not known.size or known.min() == known.max():
        raise InputError(f"{name} needs at least two different scores among the training rows.")
    is_probability = bool(known.min() >= 0 and known.max() <= 1)
    is_log_odds = known.min() < 0 and np.abs(known).max() < LARGEST_LOG_ODDS
    is_safer = settings.higher_is == "safer"
    if settings.higher_is == "auto":
        unaided = not (is_probability or is_log_odds)  # As credit scores are.
        is_safer = unaided if dataset is None else ranks_backwards(dataset, scores, is_probability)
    sign = -1.0 if is_safer else 1.0
    way = (Message.HIGHER_IS_SAFER if is_safer else Message.HIGHER_IS_RISKIER)(column=column.name)
    if is_probability:
        return ScoreColumn(column.name, True, sign), (way,) * (is_safer or dataset is None)
    if dataset is None and is_log_odds:
        return ScoreColumn(column.name, False, sign), (way, Message.SCORES_AS_LOG_ODDS())
    mean, spread = float(known.mean()), float(known.std())
    if dataset is None:
        slope, intercept = sign, ASSUMED_LOG_ODDS
        note = Message.SCALE_ARBITRARY()
    else:
        slope, intercept = _calibration(dataset, rows, (known - mean) / spread)
        note = Message.SCORES_CALIBRATED()
        if slope * sign <= 0 and settings.higher_is != "auto":
            raise InputError(f"The outcomes contradict the direction given for {name}. Change it.")
    if not math.isfinite(mean + spread):
        raise InputError(f"{name} holds numbers that are too large to be scores.")
    return ScoreColumn(column.name, False, slope / spread, intercept - slope * mean / spread), (
        way,
        note,
    )


def _calibration(dataset: Dataset, rows: np.ndarray, standardised: Numbers) -> tuple[float, float]:
    if np.ptp(dataset.outcome[rows]) == 0:
        raise InputError("The training rows that have a score all have the same outcome.")
    fitted = LogisticRegression(C=100, tol=1e-8).fit(
        np.nan_to_num(standardised)[:, None], dataset.outcome[rows], dataset.weights_of(rows)
    )
    return float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
