"""The ordinary random forest that the other two are compared with, on the same raw values."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from rulegrove.models.arrays import Numbers
from rulegrove.models.settings.fuzzy import FuzzySettings
from rulegrove.services.data.preparing.raw_inputs import RawInputs, one_hot
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.fuzzy.forests import Verdicts, columns_tried

ROWS_PER_BATCH = 50_000  # Summed over the trees grown between two looks at Cancel.
ROWS_PER_CHUNK = 5000


def plain_verdicts(
    inputs: RawInputs, values: Numbers, settings: FuzzySettings, seed: int, progress: Progress
) -> Verdicts:
    """Grow scikit-learn's forest of full trees, and let it judge these filled values."""
    share = columns_tried(inputs, settings) / len(inputs.columns)
    forest = RandomForestClassifier(
        max_features=share if settings.columns_tried else "sqrt", random_state=seed, warm_start=True
    )
    matrix, batch = one_hot(inputs.columns, inputs.values), max(ROWS_PER_BATCH // len(inputs), 1)
    for grown in range(0, settings.n_trees, batch):
        progress.report("Growing trees", grown, settings.n_trees)
        forest.set_params(n_estimators=min(grown + batch, settings.n_trees))
        forest.fit(matrix, inputs.classes)
    scores = np.zeros((len(values), inputs.n_classes))
    for start in range(0, len(values), ROWS_PER_CHUNK):
        progress.report("Scoring the test rows", start, len(values))
        rows = slice(start, start + ROWS_PER_CHUNK)
        scores[rows, forest.classes_] = forest.predict_proba(one_hot(inputs.columns, values[rows]))
    return Verdicts(scores, scores.argmax(axis=1))
