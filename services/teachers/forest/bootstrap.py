"""The rows that each tree draws, and those that it may therefore not be judged on."""

import numpy as np

from rulegrove.models.arrays import Integers
from rulegrove.models.dataset import Dataset
from rulegrove.models.settings.pipeline import ForestSettings
from rulegrove.services.data.preparing.row_order import ordered_training_rows

MAX_SEED = np.iinfo(np.int32).max
MAX_LOANS_PER_TREE = 1_000_000


class Bootstrap:
    """Rows as scikit-learn draws them; or whole applicants; or the loans in a table of counts."""

    def __init__(self, dataset: Dataset, settings: ForestSettings) -> None:
        self.rows = rows = ordered_training_rows(dataset)
        random = np.random.RandomState(dataset.settings.seed)
        self.seeds = random.randint(MAX_SEED, size=settings.n_trees)
        self._counts = dataset.counts_of(rows) if dataset.weights_are_counts else None
        available = min(dataset.n_loans(rows), max(MAX_LOANS_PER_TREE, len(rows)))
        self.size = min(settings.max_rows_per_tree or available, available)
        self._applicant, weights = None, dataset.weights_of(rows)
        self._n_units, self._n_drawn = len(rows), self.size
        if dataset.applicants is not None:
            self._applicant = np.unique(dataset.applicants[rows], return_inverse=True)[1]
            sizes = np.bincount(self._applicant)
            self._n_units, self._n_drawn = len(sizes), max(self.size * len(sizes) // len(rows), 1)
            weights = None if weights is None else np.bincount(self._applicant, weights) / sizes
        self._chances = None if weights is None else weights / weights.sum()

    @property
    def draws_rows(self) -> bool:
        return self._counts is None and self._applicant is None

    def draws(self, tree: int) -> Integers:
        """How often the tree draws each of `rows`."""
        random = np.random.RandomState(self.seeds[tree])
        drawn = random.choice(self._n_units, self._n_drawn, p=self._chances)
        draws = np.bincount(drawn, minlength=self._n_units)
        return draws if self._applicant is None else draws[self._applicant]

    def seen(self, tree: int) -> Integers:
        """The rows that are in the tree's bag. A row of counts is, if a random loan of it is."""
        draws = self.draws(tree)
        if self._counts is None:
            return self.rows[draws > 0]
        luck = np.random.default_rng(self.seeds[tree]).random(len(draws))
        return self.rows[luck >= (1 - 1 / self._counts) ** draws]
