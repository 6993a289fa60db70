"""Whether a model from elsewhere scores the good class, where its file does not say."""

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.services.data.metrics import auc

STANDARD_ERRORS = 3


def ranks_backwards(dataset: Dataset, scores: Numbers, needs_proof: bool = True) -> bool:
    """Higher scores go with good outcomes on the training rows; with `needs_proof`, clearly so."""
    rows = dataset.development_rows[np.isfinite(scores[dataset.development_rows])]
    bad = dataset.outcome[rows] == 1
    if bad.all() or not bad.any():
        return False
    by_chance = np.sqrt((1 / bad.sum() + 1 / (~bad).sum()) / 12)
    return bool(auc(bad, scores[rows]) < 0.5 - needs_proof * STANDARD_ERRORS * by_chance)


def unknown_direction(finding: str) -> InputError:
    return InputError(
        f"{finding}, and there is no outcome to show whether higher means more risk or less. "
        "Choose it beside Higher means, on the Model page.",
        "Give --higher-is riskier or --higher-is safer.",
    )
