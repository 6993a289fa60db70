"""A model's outputs for fixed rows when one column holds other values."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.teachers.teacher import TrainedModel
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.predicting import predict_outputs


def outputs_with_column(
    model: TrainedModel,
    frame: pd.DataFrame,
    column: str,
    replacements: Sequence[pd.Series],
    progress: Progress,
) -> Numbers:
    """Replacements x rows x classes. They are scored as one table, which is much quicker."""
    stacked = frame.iloc[np.tile(np.arange(len(frame)), len(replacements))].reset_index(drop=True)
    stacked[column] = pd.concat(replacements, ignore_index=True)
    return predict_outputs(model, stacked, progress).reshape(len(replacements), len(frame), -1)
