"""From candidates, through NSGA-II, to a front of ORs, each with its estimate for new rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.rules import Rule
from rulegrove.services.methods.mining.covering import Candidates, Covering, Stakes
from rulegrove.services.methods.mining.problem import MiningProblem
from rulegrove.services.methods.mining.selection import Selection
from rulegrove.services.methods.points.conditions import Candidate
from rulegrove.services.methods.points.sample import N_FOLDS
from rulegrove.services.methods.points.tree_paths import TreePaths
from rulegrove.services.rules.nsga2 import Evolution, Subset, evolve
from rulegrove.services.rules.row_bits import RowBits
from rulegrove.services.runtime.progress import Progress

PRICES_TRIED = 5
NEIGHBOURS = 4
POPULATION, GENERATIONS, PATIENCE = 40, 30, 8
FRONT_STEPS = 12
SAMPLING_ROOM = 1.04  # A sample's shares are a little off, so the search looks past the budget.
RULE_EVIDENCE = 3.0  # Standard errors above the average, in a rule's own rows.
HELD_OUT_EVIDENCE = 2.0  # The same, for all rules on rows that had no part in finding them.


@dataclass(frozen=True, slots=True)
class Found:
    """The sets by rising share. None are found where the rows show nothing beyond chance."""

    sets: tuple[tuple[Rule, ...], ...] = ()
    retained: float = 0.0  # How much of their lead over the average holds on other rows.
    n_candidates: int = 0
    generations: int = 0


@dataclass(frozen=True, slots=True)
class Look:
    """At a running search: (share of the rows, share of what is sought) of each set."""

    number: int
    population: tuple[tuple[float, float], ...]
    front: tuple[tuple[float, float], ...]


def search_within(
    problem: MiningProblem, budget: float, amounts: Numbers | None, progress: Progress
) -> Found:
    """With `amounts`, one for each row of the table, a row that is sought counts for its amount."""
    if not (problem.telling(0).any() or problem.weighing.earned):
        return Found()
    return _Search(problem, budget, amounts, progress).found()


def to_expect(rate: float, average: float, retained: float) -> float:
    """Of what rules with this rate find on their own rows, the share that they find on others."""
    return retained + (1 - retained) * average / rate if rate else 1.0


class _Search:
    def __init__(
        self, problem: MiningProblem, budget: float, amounts: Numbers | None, progress: Progress
    ) -> None:
        self._problem, self._budget, self._progress = problem, budget, progress
        sample, goal = problem.sample, problem.goal
        self._sizes = sample.stands_for * goal.weights[sample.rows] / goal.weights.sum()
        self._amounts = (
            np.ones(len(sample.rows)) if amounts is None else amounts[goal.rows[sample.rows]]
        )
        self._candidates = Candidates(problem, TreePaths(problem))
        self._observed = self._sizes * self._amounts * problem.hits
        self._average = float(self._sizes @ problem.hits)

    def found(self) -> Found:
        stakes = self._stakes(0)
        covering = Covering(self._candidates, stakes, self._budget, self._progress)
        price, grown = self._priced(covering)
        pool = self._pool([*covering.tried, *self._neighbours(r for own in grown for r in own)])
        retained = self._retained(price) if pool else 0.0
        if not retained:
            return Found(n_candidates=len(covering.tried))
        rows = np.array([self._candidates.rows(candidate) for candidate in pool])
        costs = np.array([covering.prices[list(candidate)].sum() for candidate in pool])
        room = self._budget * (SAMPLING_ROOM if self._problem.sample.stands_for.max() > 1 else 1)
        selection = Selection(rows, costs, stakes, room, self._problem.limits.max_rules)
        seeds = [selection.within_limits([pool[r] for r in own if r in pool]) for own in grown]
        seeds += [selection.filled(rules) for rules in ((), *seeds)]
        seeds += [own[:n] for own in seeds for n in range(1, len(own))]
        met: dict[Subset, None] = {}
        last = self._evolved(selection, filter(None, seeds), rows, retained, met)
        met[selection.filled(last.front[-1])] = None
        sets = self._front(selection, met, list(pool))
        return Found(sets, retained, len(pool), last.number)

    def _stakes(self, view: int) -> Stakes:
        sample = self._problem.sample
        sizes = self._sizes * sample.views[view][sample.part_of]
        sizes /= sizes.sum()
        # A sample that favours the rarer class weighs a probability unevenly, but without bias.
        return Stakes(sizes, sizes * self._amounts * self._problem.expected_hits(view))

    def _priced(self, covering: Covering) -> tuple[float, list[list[Candidate]]]:
        """The price of a row at which the rules come nearest to the budget, and all sets met."""
        low, high, found = covering.average, covering.top_rate, []
        for step in range(PRICES_TRIED):
            self._progress.report("Refining the trees' paths", step, PRICES_TRIED)
            rules = covering.rules_at(price := (low + high) / 2)
            size = self._sizes @ covering.stopped(rules)
            low, high = (price, high) if size > self._budget else (low, price)
            found.append((abs(size - self._budget) if rules else np.inf, price, rules))
        return min(found)[1], [rules for *_, rules in found]

    def _neighbours(self, rules: Iterable[Candidate]) -> list[Candidate]:
        """With one threshold moved, so that a set can fill the budget closely."""
        conditions, found = self._candidates.conditions, []
        for rule in dict.fromkeys(rules):
            for one in rule:
                distances = conditions.differences(one)[:-1]
                distances[self._candidates.dearness > self._candidates.dearness[one]] = np.inf
                near = np.argsort(distances, stable=True)[: NEIGHBOURS + 1]
                near = near[np.isfinite(distances[near])].tolist()
                found += [tuple(sorted({*rule, other} - {one})) for other in near if other != one]
        return found

    def _pool(self, candidates: Iterable[Candidate]) -> dict[Candidate, int]:
        """Those that fit the budget and whose own outcomes stand out, each with its position."""
        by_rows: dict[bytes, Candidate] = {}
        for candidate in sorted(dict.fromkeys(candidates), key=len):
            rows = self._candidates.rows(candidate)
            fits = self._candidates.min_size - 1e-7 <= self._sizes @ rows <= self._budget
            if fits and self._standard_errors(rows) >= RULE_EVIDENCE:
                by_rows.setdefault(np.packbits(rows).tobytes(), candidate)
        return {candidate: position for position, candidate in enumerate(by_rows.values())}

    def _standard_errors(self, rows: Mask) -> float:
        """By which the rate of what is sought, in these rows, lies above that of all."""
        weights, hits = self._problem.sample.weights, self._problem.hits
        rate, weight = np.average(hits, weights=weights), weights @ rows
        variance = rate * (1 - rate) * weight * (1 - weight / weights.sum())
        return float((weights * (hits - rate)) @ rows / np.sqrt(max(variance, 1e-12)))

    def _retained(self, price: float) -> float:
        """Cross-validated. 0 if on the rows left out the rules could be chance."""
        sample, held = self._problem.sample, np.zeros(len(self._sizes), dtype=bool)
        seen = np.zeros(len(self._sizes))
        for view in range(1, 1 + N_FOLDS):
            self._progress.report("Cross-validating the rules", view - 1, N_FOLDS)
            covering = Covering(self._candidates, self._stakes(view), self._budget, self._progress)
            stopped, is_kept = (
                covering.stopped(covering.rules_at(price)),
                sample.views[view][sample.part_of],
            )
            held |= stopped & ~is_kept
            seen += stopped & is_kept
        if self._standard_errors(held) < HELD_OUT_EVIDENCE:
            return 0.0
        leads = [self._rate(rows) - self._average for rows in (held, seen)]
        return float(np.clip(leads[0] / max(leads[1], 1e-12), 0, 1))

    def _rate(self, rows: Mask | Numbers) -> float:
        return float(np.average(self._problem.hits, weights=self._sizes * rows))

    def _evolved(
        self,
        selection: Selection,
        seeds: Iterable[Subset],
        rows: Mask,
        retained: float,
        met: dict[Subset, None],
    ) -> Evolution:
        history: list[float] = []

        @cache
        def point(rules: Subset) -> tuple[float, float]:
            stopped = np.asarray(rows[list(rules)].any(axis=0))
            size, found = self._sizes @ stopped, self._observed @ stopped / self._observed.sum()
            factor = to_expect(self._rate(stopped), self._average, retained)
            return float(size), float(found * factor)

        def watch(evolution: Evolution) -> None:
            met.update(dict.fromkeys(evolution.subsets))
            both = (tuple(map(point, own)) for own in (evolution.subsets, evolution.front))
            self._progress.publish(Look(evolution.number, *both))

        def has_converged(evolution: Evolution) -> bool:
            history.append(selection.figures(evolution.front[-1])[1])
            return len(history) > PATIENCE and history[-1] <= history[-1 - PATIENCE]

        return evolve(
            selection,
            seeds,
            population=POPULATION,
            generations=GENERATIONS,
            seed=0,
            progress=self._progress,
            watch=watch,
            has_converged=has_converged,
        )

    def _front(
        self, selection: Selection, subsets: Iterable[Subset], pool: Sequence[Candidate]
    ) -> tuple[tuple[Rule, ...], ...]:
        """The best set within each of a few steps up to the budget, by its share of all rows."""
        problem, conditions = self._problem, self._candidates.conditions
        bits, weights = RowBits(problem.codes, np.arange(len(problem.codes))), problem.goal.weights
        front, limit = list[Subset](), FRONT_STEPS
        for rules in sorted(subsets, key=lambda rules: -selection.figures(rules)[1]):
            if selection.figures(rules)[0] > SAMPLING_ROOM * self._budget * limit / FRONT_STEPS:
                continue
            union = np.bitwise_or.reduce([bits.of(conditions.box(pool[rule])) for rule in rules])
            steps = FRONT_STEPS * (weights @ bits.masks(union)) / weights.sum() / self._budget
            if steps <= limit + 1e-9:
                front.append(rules)
                limit = int(np.ceil(steps - 0.5)) - 1
        return tuple(self._rules([pool[rule] for rule in rules]) for rules in reversed(front))

    def _rules(self, candidates: Sequence[Candidate]) -> tuple[Rule, ...]:
        """The one that finds most comes first."""
        problem, shared = self._problem, self._candidates
        ranked = sorted(candidates, key=lambda rule: -(self._observed @ shared.rows(rule)))
        return tuple(
            Rule(
                f"M{number}",
                problem.in_words(rule),
                predicts_bad=not problem.side,
                source_tree=shared.paths.source_tree(rule) if problem.teacher.trees else None,
            )
            for number, rule in enumerate(ranked, start=1)
        )
