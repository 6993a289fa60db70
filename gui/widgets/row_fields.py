"""The first columns of any list of rows."""

from dataclasses import replace

import numpy as np

from rulegrove.models.dataset import Dataset
from rulegrove.models.settings.pipeline import Task
from rulegrove.services.data.preparing.overview import part_labels
from rulegrove.services.presenting.fields import Field
from rulegrove.services.rules.cases import outcome_values
from rulegrove.services.runtime.phrases import whole


def identity_fields(dataset: Dataset) -> list[Field]:
    outcome = Field("Outcome", outcome_values(dataset), tip="What really happened.")
    return [
        Field(
            "Row",
            np.arange(len(dataset.parts)) + 1,
            whole,
            "Its place in the data, counted from 1.",
        ),
        Field("Used for", part_labels(dataset.parts), tip="Test rows had no part in the learning."),
        replace(outcome, format=_number_text) if dataset.task is Task.REGRESSION else outcome,
    ]


def _number_text(value: float) -> str:
    return "" if np.isnan(value) else f"{value:,.15g}"
