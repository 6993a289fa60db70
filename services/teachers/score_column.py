"""A model that is known only by a column of its probabilities or scores."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.models.table import Kind, Table, describe_columns, number_label
from rulegrove.models.teachers.teacher import ScoreColumn
from rulegrove.services.data.preparing.outcome import require_column
from rulegrove.services.data.preparing.special_codes import special_codes
from rulegrove.services.runtime.phrases import quoted
from rulegrove.services.teachers.direction import ranks_backwards, unknown_direction

MAX_LOG_ODDS = 40
CREDIT_SCORES = (150, 1000)  # The bureaus' scales, on all of which higher is safer.
MIN_DISTINCT_SCORES = 20
ASSUMED_LOG_ODDS = -1.75  # Of a middling score: with a spread of 1, about a fifth are declined.


def score_probability(scale: ScoreColumn, frame: pd.DataFrame) -> Numbers:
    scores = without_codes(frame[scale.column].to_numpy(), scale.special_codes)
    if not scale.is_probability:
        return np.where(np.isinf(scores), np.nan, expit(scale.slope * scores + scale.intercept))
    scores = np.where((scores >= 0) & (scores <= scale.certainty), scores / scale.certainty, np.nan)
    return np.asarray(scores if scale.slope > 0 else 1 - scores)


def without_codes(scores: Numbers, codes: tuple[float, ...]) -> Numbers:
    return np.where(np.isin(scores, codes), np.nan, scores)


def codes_for_no_score(
    scores: pd.Series, settings: DataSettings, rows: Integers
) -> tuple[float, ...]:
    """A column's special codes. A score has no gaps, so a 0 far below the rest is one too."""
    name, frame = str(scores.name), scores.to_frame()
    codes = special_codes(Table("", frame, describe_columns(frame)), settings, [name], rows)[
        name
    ].all
    values = without_codes(scores.to_numpy()[rows], codes)
    distinct = np.unique(values[np.isfinite(values)])
    may_find = settings.find_special_codes and name not in settings.special_codes
    if may_find and len(distinct) > MIN_DISTINCT_SCORES and distinct[-1] > 1:
        is_apart = distinct[1] - distinct[0] > np.ptp(distinct[1:]) / 3
        if is_apart and distinct[0] in (0, -1):
            return tuple(sorted((float(distinct[0]), *codes)))
    return codes


def read_scores(
    table: Table, settings: Settings, dataset: Dataset | None
) -> tuple[ScoreColumn, tuple[str, ...]]:
    """How the column turns into probabilities of bad, and notes on that.

    `dataset` is None where there is no outcome to go by.
    """
    if settings.teacher.score_column is None:
        raise InputError("Choose the column that holds the model's probabilities or scores.")
    column = require_column(table, settings.teacher.score_column)
    name = quoted(column.name)
    if column.kind is not Kind.NUMBER:
        raise InputError(f"{name} does not hold numbers, so it cannot be the score column.")
    rows = np.arange(len(table)) if dataset is None else dataset.development_rows
    codes = codes_for_no_score(table.frame[column.name], settings.data, rows)
    scores = without_codes(table.frame[column.name].to_numpy(), codes)
    known = scores[rows][np.isfinite(scores[rows])]
    if not known.size or known.min() == known.max():
        raise InputError(f"{name} needs at least two different scores among the training rows.")
    if not math.isfinite(known.mean() + known.std()):
        raise InputError(f"{name} holds numbers that are too large to be scores.")
    higher_is = settings.teacher.higher_is
    if dataset is None:
        scale, notes = _without_outcome(column.name, known, higher_is)
    else:
        scale, notes = _with_outcome(column.name, scores, dataset, higher_is)
    if codes:
        notes += (Message.NO_SCORE_CODES(codes=[*map(number_label, codes)]),)
    return replace(scale, special_codes=codes), notes


def _with_outcome(
    name: str, scores: Numbers, dataset: Dataset, higher_is: str
) -> tuple[ScoreColumn, tuple[str, ...]]:
    rows = dataset.development_rows[np.isfinite(scores[dataset.development_rows])]
    known = scores[rows]
    is_probability, is_safer = _lie_within(known, 0, 1), higher_is == "safer"
    if higher_is == "auto":
        is_safer = ranks_backwards(dataset, scores, is_probability)
    sign, way = _direction(name, is_safer)
    if is_probability:
        return ScoreColumn(name, True, sign), (way,) * is_safer
    mean, spread = float(known.mean()), float(known.std())
    slope, intercept = _calibration(dataset, rows, (known - mean) / spread)
    if slope * sign <= 0 and higher_is != "auto":
        raise InputError(
            f"The outcomes contradict the direction given for {quoted(name)}. Change it."
        )
    scale = ScoreColumn(name, False, slope / spread, intercept - slope * mean / spread)
    return scale, (way, Message.SCORES_CALIBRATED())


def _without_outcome(
    name: str, known: Numbers, higher_is: str
) -> tuple[ScoreColumn, tuple[str, ...]]:
    """Only a low chance of bad, or a score in the hundreds, shows its direction by itself."""
    mean, spread = float(known.mean()), float(known.std())
    is_probability = _lie_within(known, 0, 1)
    is_log_odds = known.min() < 0 and np.abs(known).max() < MAX_LOG_ODDS
    is_credit_score = _lie_within(known, *CREDIT_SCORES)
    is_low_chance = (is_probability and mean <= 0.5) or (is_log_odds and mean <= 0)
    if higher_is == "auto" and not (is_low_chance or is_credit_score):
        raise unknown_direction(f"{quoted(name)} runs from {known.min():g} to {known.max():g}")
    sign, way = _direction(name, is_credit_score if higher_is == "auto" else higher_is == "safer")
    if is_probability:
        return ScoreColumn(name, True, sign), (way,)
    if is_log_odds:
        return ScoreColumn(name, False, sign), (way, Message.SCORES_AS_LOG_ODDS())
    if _lie_within(known, 0, 100) and (known != known.round()).any():
        return ScoreColumn(name, True, sign, certainty=100), (way, Message.SCORES_AS_PERCENT())
    scale = ScoreColumn(name, False, sign / spread, ASSUMED_LOG_ODDS - sign * mean / spread)
    return scale, (way, Message.SCALE_ARBITRARY())


def _lie_within(scores: Numbers, low: float, high: float) -> bool:
    return bool(low <= scores.min() and scores.max() <= high)


def _direction(name: str, is_safer: bool) -> tuple[float, str]:
    if is_safer:
        return -1.0, Message.HIGHER_IS_SAFER(column=name)
    return 1.0, Message.HIGHER_IS_RISKIER(column=name)


def _calibration(dataset: Dataset, rows: np.ndarray, standardised: Numbers) -> tuple[float, float]:
    if np.ptp(dataset.outcome[rows]) == 0:
        raise InputError("The training rows that have a score all have the same outcome.")
    fitted = LogisticRegression(C=100, tol=1e-8).fit(
        np.nan_to_num(standardised)[:, None], dataset.outcome[rows], dataset.weights_of(rows)
    )
    return float(fitted.coef_[0, 0]), float(fitted.intercept_[0])
