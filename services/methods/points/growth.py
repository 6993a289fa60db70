"""Grow rule sets one rule at a time, refining their conditions, to seed the search."""

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.services.methods.points.gains import gains_of_adding
from rulegrove.services.methods.points.neighbours import Narrower, shifted
from rulegrove.services.methods.points.pool import Pool
from rulegrove.services.runtime.progress import Progress

RUNNERS_UP = 4  # Of each choice, so many candidates go on to the search.
REVIEW_STEP = 1.4  # All rules are refined again whenever their number has grown by this factor.
PENALTY_STEP = 1.4
MOST_SQUEEZES = 20
SPLIT_RULES = 20  # A new rule may be a part of one of the latest so many.


class Growth:
    """Refined rules join the pool. Those that ever came close to a place form the shortlist."""

    def __init__(
        self, pool: Pool, narrower: Narrower | None, penalty: float, progress: Progress
    ) -> None:
        self.shortlist: set[int] = set()
        self._pool, self._limits, self._narrower = pool, pool.limits, narrower
        self._least_penalty = self._penalty = penalty
        self._progress = progress

    def path(self) -> list[list[int]]:
        """Rule sets of 1, 2, ... rules, until a limit is reached or no rule helps."""
        limits, path, rules, reviewed = self._limits, list[list[int]](), list[int](), 0
        while len(rules) < limits.max_rules and not (path and self._progress.is_stopped):
            self._progress.report("Refining candidate rules", len(rules), limits.max_rules)
            rules = self._with_room(rules)
            self._propose_additions(rules)
            if not (addition := self._best_beside(rules)):
                break
            rules = self._refined(rules + addition, len(rules))
            # A higher charge frees the weakest conditions for a better use.
            if self._limits.room(self._pool.lengths[rules].sum(), len(rules)) < 1:
                self._penalty *= PENALTY_STEP
            else:
                self._penalty = max(self._penalty / PENALTY_STEP, self._least_penalty)
            size = len(rules)
            if size >= reviewed * REVIEW_STEP or size == limits.max_rules:
                rules, reviewed = self._reviewed(rules), size
            path.append(rules)
        return path

    def _with_room(self, rules: list[int]) -> list[int]:
        """Shortened until one more rule fits within the most conditions, if it can."""
        for _ in range(MOST_SQUEEZES):
            used = self._pool.lengths[rules].sum()
            if self._limits.room(used, len(rules) + 1) > 0 or used == len(rules):
                break
            self._penalty *= PENALTY_STEP
            rules = self._reviewed(rules)
        return rules

    def _reviewed(self, rules: list[int]) -> list[int]:
        for position in range(len(rules)):
            if not self._progress.is_stopped:
                rules = self._refined(rules, position)
        return rules

    def _refined(self, rules: list[int], position: int) -> list[int]:
        """With one rule replaced by the best of its neighbours and all other candidates."""
        before, after = rules[:position], rules[position + 1 :]
        if self._narrower:
            box, gradient_sums = (
                self._pool.boxes[rules[position]],
                self._residual_gradients(before + after),
            )
            found = shifted(box, self._limits.bins)
            for start in (box, *(box[:j] + box[j + 1 :] for j in range(len(box)))):
                short = len(start) < self._limits.max_length
                found += self._narrower.narrowed(
                    start, gradient_sums, may_lengthen=short, stays=False
                )
            self._pool.add(found)
        return before + (self._best_beside(before + after) or [rules[position]]) + after

    def _propose_additions(self, rules: list[int]) -> None:
        if self._narrower:
            gradient_sums, found = self._residual_gradients(rules), []
            for box in ((), *(self._pool.boxes[rule] for rule in rules[-SPLIT_RULES:])):
                short = len(box) < self._limits.max_length
                found += self._narrower.narrowed(box, gradient_sums, may_lengthen=short, stays=True)
            self._pool.add(found)

    def _best_beside(self, rules: list[int]) -> list[int]:
        """The candidate that adds most to these rules, if there is one."""
        pool = self._pool
        gains = gains_of_adding(
            rules, pool.gram_rows(rules), pool.gram_diagonal, pool.gradient_sums, pool.signs
        )
        gains -= self._penalty * pool.lengths + pool.category_penalties
        room = self._limits.room(pool.lengths[rules].sum(), len(rules) + 1)
        possible = np.flatnonzero((gains > -np.inf) & (pool.lengths <= room))
        best = possible[np.argsort(-gains[possible], kind="stable")[:RUNNERS_UP]].tolist()
        self.shortlist.update(best)
        return list(best[:1])

    def _residual_gradients(self, rules: list[int]) -> Numbers:
        pool, problem = self._pool, self._pool.problem
        weights = np.linalg.solve(pool.gram_rows(rules)[:, rules], pool.gradient_sums[rules])
        scores = weights.astype(np.float32) @ problem.rows.masks(pool.bits[rules])
        mean = weights @ pool.weight_sums[rules] / problem.total_weight
        return np.asarray(problem.weights * (problem.response - scores + mean))
