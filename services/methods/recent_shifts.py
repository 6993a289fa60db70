"""Where the latest rows depart from a Points score by more than chance would.

Among many older rows such a departure would drown, so it is sought and sized on the latest alone.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.rules import Rule, RuleSet
from rulegrove.models.search.front import Front
from rulegrove.models.table import Table
from rulegrove.services.methods.points.conditions import Candidate
from rulegrove.services.methods.points.drafts import Draft, plainest, with_safe_blanks
from rulegrove.services.methods.points.offers import SIGNS
from rulegrove.services.methods.points.problem import Problem
from rulegrove.services.methods.points.refining import Histograms
from rulegrove.services.methods.points.tree_paths import TreePaths
from rulegrove.services.rules.row_bits import RowBits
from rulegrove.services.rules.scoring import combine, score_rows
from rulegrove.services.runtime.progress import Progress

MAX_SHIFTS = 4
MIN_OF_A_CLASS = 30
# Chi-squares that chance reaches in about one update of a hundred, given how many are tried.
KNOWN_RULE, NEW_RULE, FURTHER_CONDITION = 12.0, 19.0, 10.0
MIN_INFORMATION = 5.0  # Below it, a few bad loans would pass for strong evidence.
STEMS = 5
NEWTON_STEPS = 6


def with_recent_shifts(
    rule_set: RuleSet,
    table: Table,
    front: Front,
    is_recent: Mask,
    names: Iterator[str],
    progress: Progress,
) -> RuleSet:
    """New rules come last, and take `names`. One whose risk has gone gets 0 points."""
    outcome = front.dataset.outcome[front.dataset.development_rows]
    outcome = outcome[is_recent[front.dataset.development_rows]]
    if min(outcome.sum(), (1 - outcome).sum()) < MIN_OF_A_CLASS:
        return rule_set
    problem = Problem(table, front.teacher, front.settings, progress, is_recent)
    scan, unit = _Scan(problem), problem.goal.unit
    frame = table.frame.take(problem.goal.rows[problem.sample.rows])
    for _ in range(MAX_SHIFTS):
        progress.report("Looking for new risks")
        rules = list(rule_set.rules)
        matches = np.array([rule.covers(frame) for rule in rules])
        scan.start_from(combine(rule_set, matches) / unit)
        known = scan.chi_squares(matches @ scan.errors.T) - KNOWN_RULE
        new, candidate = scan.best_candidate()
        if problem.limits.room(rule_set.n_conditions, len(rules) + 1) < len(candidate):
            new = 0.0
        if max(known.max(), new) <= 0:
            break
        if known[place := int(known.argmax())] >= new:
            old = rules[place].weight
            points = old + round(unit * scan.effect(matches[place]))
            rules[place] = replace(rules[place], weight=points if points * old > 0 else 0.0)
        else:
            rules.append(scan.rule(next(names), candidate))
        rule_set = replace(rule_set, rules=tuple(rules))
        level = scan.start_from(score_rows(rule_set, frame).score / unit)
        rule_set = replace(rule_set, base=rule_set.base + round(unit * level))
    return rule_set


class _Scan:
    """Score tests of one more term, beside a free level."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._conditions = problem, problem.conditions
        self._bits, self._paths = RowBits(problem.codes, problem.sample.rows), TreePaths(problem)
        self._histograms = Histograms(self._conditions, self._bits)
        self._outcome, self._weights = problem.sample.outcome[:, 0], problem.sample.weights

    def start_from(self, scores: Numbers) -> float:
        """Gives what the scores lack on these rows as a whole."""
        level = float(self._fitted(scores, np.ones((1, len(scores))))[0])
        self._scores = scores + level
        risk = expit(self._scores)
        # Each row's error, and its information.
        self.errors = self._weights * np.array([self._outcome - risk, risk * (1 - risk)])
        return level

    def chi_squares(self, sums: Numbers) -> Numbers:
        """From anything x the two sums of `errors`."""
        error, information = sums.T
        information = information * (1 - information / self.errors[1].sum())
        return np.where(information < MIN_INFORMATION, 0, error**2 / np.maximum(information, 1e-9))

    def best_candidate(self) -> tuple[float, Candidate]:
        """With its evidence beyond what is asked. A pair is tried if no condition alone will do."""
        alone = self._evidence(())
        found: list[tuple[float, Candidate]] = [(float(alone.max()), (int(alone.argmax()),))]
        tries_pairs = found[0][0] <= 0 and self._problem.limits.max_length > 1
        for _ in range(STEMS * tries_pairs):
            stem = int(alone.argmax())
            alone[self._conditions.of_column(self._conditions.column[stem])] = -np.inf
            for side in {stem, self._conditions.opposite(stem)} - {None}:
                assert side is not None
                joined = self._evidence((side,)) - FURTHER_CONDITION
                found.append((float(joined.max()), tuple(sorted((side, int(joined.argmax()))))))
        return max(found)

    def effect(self, matched: Mask) -> float:
        return float(self._fitted(self._scores, np.array([np.ones(len(matched)), matched]))[1])

    def rule(self, name: str, candidate: Candidate) -> Rule:
        problem, columns = self._problem, self._problem.columns
        points = round(problem.goal.unit * self.effect(self._rows(candidate)))
        draft = plainest(Draft(self._conditions.box(candidate), points, 0), columns, 0)
        draft = with_safe_blanks([draft], columns, problem.known_shares, 0)[0]
        conditions = tuple(problem.condition(draft, position) for position, _ in draft.box)
        return Rule(name, conditions, draft.points > 0, float(draft.points))

    def _rows(self, candidate: Candidate) -> Mask:
        return self._bits.masks(self._bits.of(self._conditions.box(candidate)))

    def _evidence(self, stem: Candidate) -> Numbers:
        """Of the stem with each condition. Only a direction that was set is a wall."""
        conditions = self._conditions
        sums = self._histograms.of((self.errors * self._rows(stem)).astype(np.float32))
        costs = conditions.costs[0, :-1] + conditions.costs[0, list(stem)].sum(axis=0)
        if stem:  # A new AND adds risk, and a blank stands on its risky side.
            spares_blank = conditions.cautious[:-1] != np.arange(len(conditions))[:, None]
            costs = np.where(spares_blank | spares_blank[stem[0]] | (SIGNS < 0), np.inf, costs)
        evidence = self.chi_squares(sums) - NEW_RULE - np.where(sums[:, 0] > 0, *costs.T)
        return np.where(self._paths.may_join(stem), evidence, -np.inf)

    def _fitted(self, scores: Numbers, terms: Numbers) -> Numbers:
        found = np.zeros(len(terms))
        for _ in range(NEWTON_STEPS):
            risk = expit(scores + found @ terms)
            gram = (terms * self._weights * risk * (1 - risk)) @ terms.T + np.eye(len(terms))
            gradient = terms @ (self._weights * (self._outcome - risk)) - found
            found += np.clip(np.linalg.solve(gram, gradient), -1, 1)
        return found
