"""Search a front of rule sets that come as near as they can to the teacher's log-odds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.errors import InputError, NoRulesError
from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.models.search.front import Front, FrontMember
from rulegrove.models.settings.rules import Method, RuleSettings
from rulegrove.models.table import Table
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.data.metrics import auc, flagging_cutoff
from rulegrove.services.methods.imitation.target import (
    TeacherLimits,
    least_squares,
    teacher_dataset,
)
from rulegrove.services.methods.points.growth import Growth
from rulegrove.services.methods.points.neighbours import Narrower
from rulegrove.services.methods.points.pool import Pool
from rulegrove.services.methods.points.scorecard import POINTS_PER_LOG_ODDS
from rulegrove.services.methods.points.space import RuleSpace
from rulegrove.services.methods.points.watching import Watcher
from rulegrove.services.rules.boxes import box_conditions, node_boxes
from rulegrove.services.rules.fidelity import log_odds, r_squared
from rulegrove.services.rules.nsga2 import Subset, evolve
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.candidate_trees import surrogate_trees

AUTOMATIC_CONDITIONS = 20
MOST_COLUMNS = 40
COSTS = (1, 4, 100)  # A path is grown at each of these multiples of a condition's cost.
KNEE_SHARE = 0.999  # Of the best fidelity. Conditions are dropped only if they add next to none.
NO_RULE = "No rule comes nearer to the model than a constant. Check which columns rules may use."


def search_imitation(
    table: Table, teacher: Teacher, settings: RuleSettings, progress: Progress
) -> Front:
    if settings.method is not Method.POINTS:
        raise InputError("Only Points rules can imitate a model. Choose that method.")
    if not len(table):
        raise InputError("This project was saved without customer data, so it cannot be trained.")
    with threadpool_limits(1, "blas"):  # Sums that are split over threads round differently.
        return _search(table, teacher, settings, progress)


def _search(table: Table, teacher: Teacher, settings: RuleSettings, progress: Progress) -> Front:
    progress.report("Collecting candidate rules")
    target, options = log_odds(teacher.held_out), settings.points
    if np.ptp(target[teacher.dataset.development_rows]) == 0:
        raise NoRulesError(NO_RULE)
    dataset = teacher_dataset(table, teacher, target)
    limited = settings
    if not (settings.max_conditions or settings.max_rules):
        limited = settings.changed(max_conditions=AUTOMATIC_CONDITIONS)
    limited = limited.changed(max_rules=limited.max_rules or min(limited.max_conditions, 200))
    limits, problem = (
        TeacherLimits(dataset, limited, target),
        least_squares(dataset, target, options),
    )
    pool = Pool(problem, limits, options.ridge, progress)
    trees = surrogate_trees(dataset, target)
    nodes = list(node_boxes(trees, dataset.bins, range(trees.n_trees), limits.max_length))
    pool.add(box for node in nodes for box in (node.box, node.steps[-1:]))
    if not len(pool):
        raise NoRulesError(NO_RULE)
    uses = np.bincount(trees.test_column, minlength=len(dataset.bins))
    columns = sorted(np.argsort(-uses, kind="stable")[:MOST_COLUMNS].tolist())
    narrower = Narrower(problem, dataset.bins, columns, options.ridge)
    seeds, shortlist = list[list[int]](), set[int]()
    for cost in COSTS:
        growth = Growth(pool, narrower, cost * problem.penalty, progress)
        seeds += filter(None, growth.path())
        shortlist |= growth.shortlist
    if not seeds:
        raise NoRulesError(NO_RULE)
    space = _ByConditions(pool, sorted(shortlist.union(*seeds)), problem.penalty, options.crossover)
    watcher = Watcher(dataset, pool, space)
    last = evolve(
        space,
        map(space.subset_of, seeds),
        population=options.population,
        generations=options.generations,
        seed=dataset.settings.seed,
        progress=progress,
        watch=lambda evolution: progress.publish(watcher.generation(evolution)),
    )
    rows = dataset.development_rows
    weights = dataset.weights_of(rows)

    @cache
    def printed(candidate: int) -> tuple[Rule, Mask]:
        progress.raise_if_cancelled()
        conditions = box_conditions(pool.boxes[candidate], dataset.bins)
        rule = Rule("", conditions, bool(pool.signs[candidate] > 0))
        return rule, rule.covers(table.frame)[rows]

    members: list[FrontMember] = []
    for subset in last.front:
        rules, matches = zip(*(printed(space.shortlist[rule]) for rule in subset), strict=True)
        points = np.round(space.weights(subset) * POINTS_PER_LOG_ODDS)
        member = _member(rules, matches, points, teacher, target[rows], weights)
        if member is not None:
            members.append(member)
    members = _undominated(members)
    if not members:
        raise NoRulesError(NO_RULE)
    enough = members[-1].fidelity * (KNEE_SHARE if settings.pick == "knee" else 1)
    default = next(k for k, member in enumerate(members) if member.fidelity >= enough)
    stopped = last.number < options.generations
    return Front(teacher, settings, tuple(members), default, len(pool), last.number, stopped)


class _ByConditions(RuleSpace):
    """Objectives: the squared error, and the number of conditions."""

    def objectives(self, subsets: Sequence[Subset]) -> Numbers:
        explained = [self.weights(s) @ self._gradient_sums[list(s)] for s in subsets]
        sizes = [self._lengths[list(subset)].sum() for subset in subsets]
        return np.column_stack([np.negative(explained), sizes])


def _member(
    rules: Sequence[Rule],
    matches: Sequence[Mask],
    points: Numbers,
    teacher: Teacher,
    target: Numbers,
    weights: Numbers | None,
) -> FrontMember | None:
    coverage = np.array([matched.mean() for matched in matches])
    strength = np.abs(points) * np.sqrt(coverage * (1 - coverage))
    order = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength)]
    if not order.size:
        return None
    totals = np.sum([points[k] * matches[k] for k in order], axis=0)
    base = float(round(np.average(target * POINTS_PER_LOG_ODDS - totals, weights=weights)))
    scores, rows = totals + base, teacher.dataset.development_rows
    # The rules decline as many rows as the teacher does.
    cutoff = flagging_cutoff(teacher.held_out[rows] > teacher.cutoff, scores, weights)
    numbered = tuple(
        replace(rules[k], id=f"R{number}", weight=float(points[k]))
        for number, k in enumerate(order, start=1)
    )
    return FrontMember(
        RuleSet(numbered, Combination.POINTS, base, cutoff),
        auc(teacher.dataset.outcome[rows] == 1, scores, weights),
        fidelity=r_squared(target, scores / POINTS_PER_LOG_ODDS, weights),
    )


def _undominated(members: Sequence[FrontMember]) -> list[FrontMember]:
    front: list[FrontMember] = []
    for member in sorted(members, key=lambda m: (m.rule_set.n_conditions, -m.fidelity)):
        if member.fidelity > (front[-1].fidelity if front else 0):
            front.append(member)
    return front
