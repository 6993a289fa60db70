"""PRFRE (Li, Liao and Zhang 2024): leaf rules, pre-selection, then NSGA-II over voting subsets."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from rulegrove.models.arrays import Mask
from rulegrove.models.dataset import Dataset
from rulegrove.models.messages import Message
from rulegrove.models.rules import Combination, Condition, Rule, RuleSet
from rulegrove.models.search.front import Front, FrontMember, Generation
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.vote import VoteSettings
from rulegrove.models.table import Table
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.data.metrics import auc
from rulegrove.services.methods.vote.candidates import (
    Candidate,
    as_rules,
    candidate,
    leaf_candidates,
    teacher_ways,
)
from rulegrove.services.methods.vote.limits import RuleLimits
from rulegrove.services.methods.vote.preselection import preselect
from rulegrove.services.methods.vote.rows import SearchRows, search_rows
from rulegrove.services.methods.vote.space import VoteSpace
from rulegrove.services.rules.nsga2 import Evolution, Subset, evolve
from rulegrove.services.rules.scoring import combine
from rulegrove.services.rules.snapping import snapped_box
from rulegrove.services.runtime.progress import Progress

MIN_PROGRESS = 0.003  # In training AUC, over `patience` generations.


def search_vote(
    table: Table,
    teacher: Teacher,
    settings: RuleSettings,
    progress: Progress,
    start_from: Sequence[RuleSet] = (),
) -> Front:
    dataset, vote = teacher.dataset, settings.vote
    rows, limits = SearchRows.of(dataset, search_rows(dataset, vote)), RuleLimits(dataset, settings)
    shorten_by = vote.shorten_tolerance if vote.shorten else None
    nodes = teacher_ways(teacher, progress)
    leaves = leaf_candidates(nodes, rows, shorten_by, limits.admitted)
    candidates, marks, notes = preselect(leaves, vote.phi, vote.prefer_wide)
    inherited = [_inherit(old, candidates, dataset, rows, limits) for old in start_from]
    marks += [3] * (len(candidates) - len(marks))
    space = VoteSpace(candidates, rows, settings, progress)
    last = evolve_votes(space, marks, vote, dataset.settings.seed, progress, inherited)
    members = front_members(table, dataset, candidates, last.front, progress)
    tolerance = vote.pick_tolerance if settings.pick == "knee" else 0.0
    default = smallest_near_best([member.training_auc for member in members], tolerance)
    stopped = last.number < vote.generations and not last.has_converged
    if 0 < vote.patience < last.number == vote.generations and not last.has_converged:
        notes += (Message.STILL_IMPROVING(),)
    return Front(teacher, settings, members, default, len(candidates), last.number, stopped, notes)


def evolve_votes(
    space: VoteSpace,
    marks: Sequence[int],
    vote: VoteSettings,
    seed: int,
    progress: Progress,
    inherited: Sequence[set[int]] = (),
) -> Evolution:
    rng = np.random.default_rng([seed, 1])  # The search itself draws from the plain seed.
    n_biased = round(vote.biased_share * vote.population)
    first = [space.within_limits(bits, rng) for bits in inherited if bits]
    first += space.drawn(n_biased, np.where(np.array(marks) == 3, vote.bias, 1.0), rng)
    first += space.drawn(vote.population - n_biased, np.ones(len(marks)), rng)
    errors: list[float] = []

    def has_converged(evolution: Evolution) -> bool:
        errors.append(float(evolution.objectives[:, 0].min()))
        is_due = 0 < vote.patience < len(errors)
        return is_due and errors[-1 - vote.patience] - errors[-1] < MIN_PROGRESS

    return evolve(
        space,
        first[: vote.population],
        population=vote.population,
        generations=vote.generations,
        seed=seed,
        progress=progress,
        watch=lambda evolution: progress.publish(_generation(evolution, space)),
        has_converged=has_converged,
    )


def smallest_near_best(merits: Sequence[float], tolerance: float) -> int:
    """`merits` belong to rule sets in rising size."""
    return next(i for i, merit in enumerate(merits) if merit >= max(merits) - tolerance)


def front_members(
    table: Table,
    dataset: Dataset,
    candidates: Sequence[Candidate],
    subsets: Sequence[Subset],
    progress: Progress,
) -> tuple[FrontMember, ...]:
    """Scored on all training rows, where a rule set no better than a smaller one is dropped."""
    rows = dataset.development_rows
    bad = dataset.outcome[rows] == 1
    column = cache(lambda name: table.frame[name].iloc[rows])
    passing: Callable[[Condition], Mask] = cache(lambda test: test.covers(column(test.column)))
    members: list[FrontMember] = []
    for done, subset in enumerate(subsets):
        progress.report("Scoring the rule sets", done, len(subsets))
        rules = as_rules((candidates[i] for i in subset), dataset.bins)
        rules = tuple(_with_blanks(rule, dataset) for rule in rules)
        matches = [np.logical_and.reduce(list(map(passing, rule.conditions))) for rule in rules]
        rule_set = RuleSet(rules, Combination.VOTE)
        area = auc(bad, combine(rule_set, np.array(matches)), dataset.weights_of(rows))
        if not members or area > members[-1].training_auc:
            members.append(FrontMember(rule_set, area))
    return tuple(members)


def _with_blanks(rule: Rule, dataset: Dataset) -> Rule:
    """Also where training had no blank, one must not escape a vote for bad."""
    conditions = (
        replace(test, includes_missing=True) if dataset.guards_blank(test.column) else test
        for test in rule.conditions
    )
    return replace(rule, conditions=tuple(conditions)) if rule.predicts_bad else rule


def _inherit(
    old: RuleSet,
    candidates: list[Candidate],
    dataset: Dataset,
    rows: SearchRows,
    limits: RuleLimits,
) -> set[int]:
    """Add an existing rule set's rules to the candidates, and give their positions."""
    position_of = {rule.rows: position for position, rule in enumerate(candidates)}
    bits = set()
    for box in filter(None, (snapped_box(rule, dataset.bins) for rule in old.active)):
        rule = limits.admitted(candidate(box, None, rows), rows)
        if rule and 0 < rule.matched < len(rows):
            if rule.rows not in position_of:
                position_of[rule.rows] = len(candidates)
                candidates.append(rule)
            bits.add(position_of[rule.rows])
    return bits


def _generation(evolution: Evolution, space: VoteSpace) -> Generation:
    errors = evolution.objectives[:, 0].tolist()
    points = [
        (space.length(s), 1 - error) for s, error in zip(evolution.subsets, errors, strict=True)
    ]
    front = {point for point, is_on in zip(points, evolution.on_front, strict=True) if is_on}
    return Generation(evolution.number, tuple(points), tuple(sorted(front)), counts_conditions=True)
