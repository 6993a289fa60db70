"""pymoo's NSGA-II over subsets of candidate rules.

A subset is stored as the sorted positions of its active bits, which is the same chromosome but
costs nothing per unused candidate.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.config import Config
from pymoo.core.infill import InfillCriterion
from pymoo.core.population import Population
from pymoo.core.problem import Problem
from pymoo.operators.survival.rank_and_crowding import RankAndCrowding

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.messages import Message
from rulegrove.services.runtime.progress import Progress

Config.warnings["not_compiled"] = False

Subset = tuple[int, ...]
EXCHANGE_CHANCE = 0.3  # In a crossover, for each rule that only one parent has.
BEST_CHANCE = 0.5  # That a mutation adds the best rule; else likewise the next best, and so on.
MATING_ROUNDS = 3  # Attempts to fill a generation with children that are not duplicates.


class SubsetSpace(Protocol):
    def objectives(self, subsets: Sequence[Subset]) -> Numbers:
        """Subsets x 2, both to be minimised."""

    def breed(self, mother: Subset, father: Subset, rng: np.random.Generator) -> Iterable[Subset]:
        """Two children, crossed and mutated, and within the user's limits."""


@dataclass(frozen=True, eq=False)
class Evolution:
    """A generation. The first population is number 0."""

    number: int
    subsets: tuple[Subset, ...]
    objectives: Numbers
    on_front: Mask
    has_converged: bool = False

    @property
    def front(self) -> list[Subset]:
        """The first front by rising second objective, with one subset per point."""
        points = {tuple(self.objectives[i, ::-1]): i for i in np.flatnonzero(self.on_front)[::-1]}
        return [self.subsets[points[point]] for point in sorted(points)]


def evolve(
    space: SubsetSpace,
    first_population: Iterable[Subset],
    *,
    population: int,
    generations: int,
    seed: int,
    progress: Progress,
    watch: Callable[[Evolution], None] | None = None,
    has_converged: Callable[[Evolution], bool] | None = None,
) -> Evolution:
    """The last generation: number `generations`, unless it converges or the user stops."""
    rng = np.random.default_rng(seed)
    algorithm = NSGA2(
        pop_size=population,
        sampling=_population(dict.fromkeys(first_population)),
        mating=_Mating(space, rng),
        survival=RankAndCrowding(),
        eliminate_duplicates=False,  # The mating does it, by hashing.
    )
    algorithm.setup(_Problem(space), termination=("n_gen", generations + 1), seed=seed)
    for number in range(generations + 1):
        activity = Message.SEARCHING_RULES(number=number, total=generations)
        progress.report(activity, number, generations)
        algorithm.next()
        subsets, objectives, ranks = algorithm.pop.get("X", "F", "rank")
        latest = Evolution(number, tuple(subsets[:, 0]), objectives, ranks == 0)
        if watch:
            watch(latest)
        if has_converged and has_converged(latest):
            return replace(latest, has_converged=True)
        if progress.is_stopped:
            break
    return latest


def children(
    mother: Subset,
    father: Subset,
    rng: np.random.Generator,
    crossover: float,
    addition: Callable[[list[int], int], list[int]],
) -> Iterator[tuple[Subset, list[int]]]:
    """Each parent with its child. `addition` gives the best rule to add, or a later rank's."""
    for parent, other in ((mother, father), (father, mother)):
        rules = set(parent)
        if rng.random() < crossover:
            differing = sorted(rules.symmetric_difference(other))
            rules ^= {rule for rule in differing if rng.random() < EXCHANGE_CHANCE}
        child = sorted(rules)
        drops, adds = ((True, False), (True, True), (False, True))[rng.integers(3)]
        if drops and child:
            child.pop(rng.integers(len(child)))
        if adds:
            child += addition(child, int(rng.geometric(BEST_CHANCE)) - 1)
        yield parent, child


def _population(subsets: Iterable[Subset]) -> Any:
    return Population.new(X=np.fromiter(subsets, dtype=object)[:, None])


class _Problem(Problem):
    def __init__(self, space: SubsetSpace) -> None:
        super().__init__(n_var=1, n_obj=2, vtype=object)
        self._space = space

    def _evaluate(self, x: Any, out: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        out["F"] = self._space.objectives(list(x[:, 0]))


class _Mating(InfillCriterion):
    """Binary tournaments on rank, then crowding; children differ from everyone alive."""

    def __init__(self, space: SubsetSpace, rng: np.random.Generator) -> None:
        super().__init__()
        self._space, self._rng = space, rng

    def do(self, problem: Any, pop: Any, n_offsprings: int, **kwargs: Any) -> Any:
        chromosomes, ranks, crowding = pop.get("X", "rank", "crowding")
        parents = list(chromosomes[:, 0])
        alive, children = set(parents), dict[Subset, None]()
        for _ in range(MATING_ROUNDS):
            n_pairs = (n_offsprings - len(children) + 1) // 2
            one, other = self._rng.integers(len(parents), size=(2, n_pairs, 2))
            same_rank = ranks[one] == ranks[other]
            one_wins = np.where(
                same_rank, crowding[one] >= crowding[other], ranks[one] < ranks[other]
            )
            for mother, father in np.where(one_wins, one, other):
                born = self._space.breed(parents[mother], parents[father], self._rng)
                children.update(dict.fromkeys(child for child in born if child not in alive))
            if len(children) >= n_offsprings:
                break
        # With few candidates every subset may be alive already; pymoo needs a child regardless.
        return _population(list(children)[:n_offsprings] or parents[:1])
