"""What the live plot shows of a running search."""

from functools import cache

import numpy as np

from rulegrove.models.dataset import Dataset
from rulegrove.models.search.front import Generation
from rulegrove.services.data.metrics import auc
from rulegrove.services.data.preparing.resampling import resampled
from rulegrove.services.methods.points.pool import Pool
from rulegrove.services.methods.points.space import RuleSpace
from rulegrove.services.rules.nsga2 import Evolution, Subset
from rulegrove.services.rules.row_bits import RowBits

ROWS_PER_CLASS = 1500  # So that a generation costs the same at any row count.


class Watcher:
    """Estimates training AUCs on a fixed sample of the rows. The search never sees them."""

    def __init__(self, dataset: Dataset, pool: Pool, space: RuleSpace) -> None:
        development = resampled(dataset.development_rows, dataset)
        shuffled = np.random.default_rng(0).permutation(development)
        bad = dataset.outcome[shuffled] == 1
        rows = np.concatenate([shuffled[bad][:ROWS_PER_CLASS], shuffled[~bad][:ROWS_PER_CLASS]])
        sample = RowBits(dataset.codes, rows)
        self._matches = sample.masks([sample.of(pool.boxes[rule]) for rule in space.shortlist])
        self._bad, self._space = dataset.outcome[rows] == 1, space
        self._point = cache(self._measure)

    def generation(self, evolution: Evolution) -> Generation:
        population, front = map(self._point, evolution.subsets), map(self._point, evolution.front)
        return Generation(evolution.number, tuple(population), tuple(front))

    def _measure(self, subset: Subset) -> tuple[int, float]:
        scores = self._space.weights(subset) @ self._matches[list(subset)]
        return len(subset), auc(self._bad, scores.round(9))
