import numpy as np

from rulegrove.services.rules.nsga2 import evolve
from rulegrove.services.runtime.progress import Progress


class LargestNumbers:
    """The best subset of k numbers is plainly the k largest."""

    def objectives(self, subsets):
        return np.array([[-sum(subset), len(subset)] for subset in subsets], dtype=float)

    def breed(self, mother, father, rng):
        flipped = (set(parent) ^ set(rng.integers(1, 9, 2).tolist()) for parent in (mother, father))
        return [tuple(sorted(child)[-4:]) or (1,) for child in flipped]


def search(progress, **more):
    options = {"population": 20, "generations": 60, "seed": 3, "progress": progress}
    return evolve(LargestNumbers(), [(1,), (2, 3)], **options, **more)


def test_the_search_finds_the_known_front():
    assert search(Progress()).front == [(8,), (7, 8), (6, 7, 8), (5, 6, 7, 8)]


def test_stop_keeps_the_generation_reached():
    progress, seen = Progress(), []

    def watch(generation):
        seen.append(generation)
        if generation.number == 5:
            progress.stop()

    assert search(progress, watch=watch) is seen[5]
    assert len(seen) == 6
