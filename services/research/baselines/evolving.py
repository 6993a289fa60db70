"""IRFRE, after Wang et al. (2020), and TSREM, after Dong, Ye and Yang (2021).

Only their abstracts were open to us, so both borrow the unguided operators of the Vote search.
"""

from collections.abc import Sequence

import numpy as np

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.bins import Bins
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.models.settings.experiments import BaselineSettings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.vote import VoteSettings
from rulegrove.services.methods.vote.candidates import Candidate, as_rules
from rulegrove.services.methods.vote.preselection import preselect
from rulegrove.services.methods.vote.rows import SearchRows
from rulegrove.services.methods.vote.search import smallest_near_best
from rulegrove.services.methods.vote.space import VoteSpace
from rulegrove.services.rules.nsga2 import Subset, evolve
from rulegrove.services.runtime.progress import Progress

POPULATION = 50
PUBLISHED = VoteSettings(guided_mutation=False)
SEARCH = RuleSettings(vote=PUBLISHED)


class AccuracySpace(VoteSpace):
    """A row that no rule matches counts as wrong, which is how IRFRE values coverage."""

    def errors(self, bad_votes: Integers, good_votes: Integers) -> Numbers:
        right = ((bad_votes > good_votes) == self.rows.bad) & (bad_votes + good_votes > 0)
        return np.asarray(1 - right.mean(axis=1))


def irfre(
    leaves: Sequence[Candidate],
    rows: SearchRows,
    bins: Sequence[Bins],
    settings: BaselineSettings,
    seed: int,
    progress: Progress,
) -> RuleSet:
    space = AccuracySpace(leaves, rows, SEARCH, progress)
    weights = np.array([rule.precision * rule.matched for rule in leaves])
    return _best_of_repeats(space, weights, bins, settings, seed, progress)


def tsrem(
    shortened_leaves: Sequence[Candidate],
    rows: SearchRows,
    bins: Sequence[Bins],
    settings: BaselineSettings,
    seed: int,
    progress: Progress,
) -> RuleSet:
    """The second stage. The first is `leaf_candidates` with shortening."""
    candidates, _, _ = preselect(shortened_leaves, PUBLISHED.phi)
    space = VoteSpace(candidates, rows, SEARCH, progress)
    return _best_of_repeats(space, np.ones(len(candidates)), bins, settings, seed, progress)


def _best_of_repeats(
    space: VoteSpace,
    weights: Numbers,
    bins: Sequence[Bins],
    settings: BaselineSettings,
    seed: int,
    progress: Progress,
) -> RuleSet:
    rng = np.random.default_rng(seed)
    picks: list[Subset] = []
    for _ in range(settings.repeats):
        front = evolve(
            space,
            space.drawn(POPULATION, weights, rng),
            population=POPULATION,
            generations=settings.steps // POPULATION,
            seed=int(rng.integers(2**31)),
            progress=progress,
        ).front
        merits = (1 - space.objectives(front)[:, 0]).tolist()
        picks.append(front[smallest_near_best(merits, PUBLISHED.pick_tolerance)])
    _, best = min(zip(space.objectives(picks).tolist(), picks, strict=True))
    return RuleSet(as_rules((space.candidates[i] for i in best), bins), Combination.VOTE)
