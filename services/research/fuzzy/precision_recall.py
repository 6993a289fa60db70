"""Precision against recall, with one point per distinct score."""

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.research.fuzzy import PrecisionRecall
from rulegrove.services.data.metrics import counts_by_score

MOST_POINTS = 200


def precision_recall(method: str, truth: Integers, scores: Numbers) -> PrecisionRecall:
    """Of bad; or with more than two classes, the mean of each class against the rest."""
    classes = [1] if scores.shape[1] == 2 else np.unique(truth)
    curves = [_curve(truth == k, scores[:, k]) for k in classes]
    average = np.mean([np.diff(recall, prepend=0) @ precision for recall, precision in curves])
    grid = np.unique(np.concatenate([recall[recall > 0] for recall, _ in curves]))
    if len(grid) > MOST_POINTS:
        grid = np.linspace(0, 1, MOST_POINTS + 1)[1:]
    mean = np.mean([precision[np.searchsorted(recall, grid)] for recall, precision in curves], 0)
    return PrecisionRecall(method, tuple(grid.tolist()), tuple(mean.tolist()), float(average))


def _curve(positive: Mask, scores: Numbers) -> tuple[Numbers, Numbers]:
    _, others, hits = counts_by_score(positive, scores)
    found, flagged = np.cumsum(hits[::-1]), np.cumsum((hits + others)[::-1])
    return found / found[-1], found / flagged
