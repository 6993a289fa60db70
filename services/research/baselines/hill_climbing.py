"""RF+HC and RF+DHC, after Mashayekhi and Gras (2015, 2017). The search's details are ours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from rulegrove.models.arrays import Integers
from rulegrove.models.bins import Bins
from rulegrove.models.errors import InputError
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.models.settings.experiments import BaselineSettings
from rulegrove.services.methods.vote.candidates import NO_RULES, Candidate, as_rules
from rulegrove.services.methods.vote.rows import SearchRows
from rulegrove.services.runtime.progress import Progress

FIRST_RULES = 10
PATIENCE = 50  # Refused steps in a row, after which RF+DHC takes one downhill.


def rule_score(correct: int, wrong: int, length: int | None = None) -> float:
    """With a length, the variant that also favours short rules (CMPR)."""
    score = (correct - wrong) / (correct + wrong) + correct / (wrong + 4)
    return score + correct / length if length else score


@dataclass(frozen=True, slots=True)
class Position:
    subset: tuple[int, ...]
    right: int  # Rows that its weighted vote gets right.

    @property
    def merit(self) -> tuple[int, int]:
        return self.right, -len(self.subset)


class Hill:
    """The rules with a positive score, which is also the weight of their vote."""

    def __init__(self, rules: Sequence[Candidate], rows: SearchRows, downhill: bool) -> None:
        self._rows, self._downhill = rows, downhill
        self.rules = [rule for rule in rules if self.weight(rule) > 0]
        if not self.rules:
            raise InputError(NO_RULES)
        self._weights = np.array([self.weight(rule) for rule in self.rules])

    def weight(self, rule: Candidate) -> float:
        length = rule.length if self._downhill else None
        return round(rule_score(rule.correct, rule.matched - rule.correct, length), 2)

    def climb(self, steps: int, rng: np.random.Generator, progress: Progress) -> Iterator[Position]:
        """The start, then every position that the climb moves to."""
        # Sorting exponential waits draws without replacement, in proportion to the weights.
        order = np.argsort(rng.exponential(size=len(self.rules)) / self._weights).tolist()
        start = self._best_of_each_class() if self._downhill else order[:FIRST_RULES]
        lead = np.sum([self._lead(rule) for rule in start], axis=0)
        here, refused = Position(tuple(start), self._right(lead)), 0
        draws = cycle(order)
        yield here
        for _ in range(steps if len(self.rules) > 1 else 0):
            progress.raise_if_cancelled()
            size = len(here.subset)
            if size < len(self.rules) and (size == 1 or rng.random() < 0.5):
                rule = next(draw for draw in draws if draw not in here.subset)
                subset, new_lead = (*here.subset, rule), lead + self._lead(rule)
            else:
                rule = here.subset[rng.integers(size)]
                subset = tuple(other for other in here.subset if other != rule)
                new_lead = lead - self._lead(rule)
            there = Position(subset, self._right(new_lead))
            if there.merit > here.merit or (self._downhill and refused >= PATIENCE):
                here, lead, refused = there, new_lead, 0
                yield here
            else:
                refused += 1

    def _best_of_each_class(self) -> list[int]:
        ranked = np.argsort(-self._weights, kind="stable").tolist()
        classes = ([i for i in ranked if self.rules[i].predicts_bad == k] for k in (False, True))
        return [rule for own in classes for rule in own[: FIRST_RULES // 2]]

    def _lead(self, position: int) -> Integers:
        """What the rule adds to each row's lead for bad, in hundredths so that ties are exact."""
        rule = self.rules[position]
        votes = round(100 * self._weights[position]) * (1 if rule.predicts_bad else -1)
        return votes * self._rows.unpacked(self._rows.packed([rule.rows])[0]).astype(np.int64)

    def _right(self, lead: Integers) -> int:
        return int(np.count_nonzero((lead > 0) == self._rows.bad))


def climbed_rules(
    hill: Hill, bins: Sequence[Bins], settings: BaselineSettings, seed: int, progress: Progress
) -> RuleSet:
    rng = np.random.default_rng(seed)
    climbs = (hill.climb(settings.steps, rng, progress) for _ in range(settings.repeats))
    best = max((position for climb in climbs for position in climb), key=lambda p: p.merit)
    chosen = (hill.rules[position] for position in best.subset)
    return RuleSet(as_rules(chosen, bins, hill.weight), Combination.VOTE)
