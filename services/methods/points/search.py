"""The one search for Points rules: target, candidates, NSGA-II, points, front."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from rulegrove.models.errors import InputError, NoRulesError
from rulegrove.models.messages import Message
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.models.search.front import Front, FrontMember, Generation, ModelPart
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.settings.points import Style
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.table import Table
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.methods.points.candidates import shortlist
from rulegrove.services.methods.points.limits import LONGEST_RULE
from rulegrove.services.methods.points.members import Finisher
from rulegrove.services.methods.points.other_outcomes import ClassFinisher, NumberFinisher
from rulegrove.services.methods.points.problem import Problem
from rulegrove.services.methods.points.selection import Selection
from rulegrove.services.methods.points.tree_paths import TreePaths
from rulegrove.services.methods.points.validation import Validation
from rulegrove.services.rules.front_view import FIDELITY, MEASURE_NAMES
from rulegrove.services.rules.nsga2 import Evolution, Subset, evolve
from rulegrove.services.runtime.phrases import quoted
from rulegrove.services.runtime.progress import Progress

STEADY = 0.55  # A candidate that more of the resamples choose is favoured, and others pay.
PATIENCE = 6  # The search ends once so many generations have hardly improved the front.
MIN_PROGRESS = 1.001
FINISHERS = {
    Task.TWO_CLASSES: Finisher,
    Task.REGRESSION: NumberFinisher,
    Task.MANY_CLASSES: ClassFinisher,
}
IMITATING_KNEE = 0.999  # Of the best fidelity: only conditions that add next to none are dropped.


def search_points(
    table: Table,
    teacher: Teacher,
    settings: RuleSettings,
    progress: Progress,
    start_from: Sequence[RuleSet] = (),
) -> Front:
    """The rules of `start_from` are in force, and stay unless others are clearly better."""
    if not len(table):
        raise InputError("This project was saved without customer data, so it cannot be trained.")
    # Sums that are split over threads round differently, which could change a close choice.
    with threadpool_limits(1, "blas"):
        progress.report("Collecting candidate rules")
        return _search(Problem(table, teacher, settings, progress), settings, progress, start_from)


def _search(
    problem: Problem, settings: RuleSettings, progress: Progress, start_from: Sequence[RuleSet]
) -> Front:
    options, weighing, paths = settings.points, problem.weighing, TreePaths(problem)
    pool, grown, n_candidates = shortlist(problem, paths, start_from, options, progress)
    validation = Validation(pool, problem.goal.loss, options, progress)
    if price := problem.limits.prices.unsteady.at(problem.signals[0]):
        pool.costs[0] += price * (STEADY - validation.support())
    selection = Selection(pool, 0, options)
    path = selection.path(progress)
    if not path[-1]:
        raise NoRulesError(Message.NO_POINTS())
    estimate = cache(validation.estimator(selection, path))
    seeds = [rules for rules in (*path, *grown) if rules and selection.merit(rules) > -np.inf]
    task = problem.dataset.task
    last = _evolved(selection, seeds, estimate, task, settings, progress)

    finisher = FINISHERS[task](problem, selection, validation, paths, options.ridge, progress)
    found = []
    for done, rules in enumerate(subsets := last.front):
        progress.report("Giving the rules their points", done, len(subsets))
        if member := finisher.member(rules, estimate(rules)):
            found.append(replace(member, is_evolved=rules not in seeds))
    if not (members := _undominated(found, settings)):
        raise NoRulesError(Message.NO_POINTS())
    no_signal = Message.NO_SIGNAL if task is Task.TWO_CLASSES else Message.NO_SIGNAL_AT_ALL
    notes = [no_signal()] * (not settings.imitate and not _has_signal(problem, members))
    if rare := problem.goal.rare_classes:
        notes.append(Message.RARE_CLASSES(classes=list(map(quoted, rare))))
    notes += [Message.LONGEST_RULE(count=LONGEST_RULE)] * (settings.max_rule_length > LONGEST_RULE)
    model_part = ModelPart(weighing.additive, weighing.joint, problem.target.teacher_share)
    return Front(
        problem.teacher,
        settings,
        members,
        default=default_member(members, settings),
        n_candidates=n_candidates,
        generations=last.number,
        stopped_early=last.number < options.generations and not last.has_converged,
        notes=tuple(notes),
        trends=problem.trends(),
        n_resamples=validation.n_resamples,
        baseline_auc=None if settings.imitate else problem.linear_measure(),
        model_part=None if settings.imitate else model_part,
        rare_classes=problem.goal.rare_classes,
    )


def _evolved(
    selection: Selection,
    seeds: Sequence[Subset],
    estimate: Callable[[Subset], float],
    task: Task,
    settings: RuleSettings,
    progress: Progress,
) -> Evolution:
    history: list[float] = []
    measure = f"Estimated {FIDELITY if settings.imitate else MEASURE_NAMES[task]}"
    largest = max(map(selection.size, seeds))

    def watch(evolution: Evolution) -> None:
        population, front = (
            tuple((selection.size(rules), estimate(rules)) for rules in subsets)
            for subsets in (evolution.subsets, evolution.front)
        )
        progress.publish(
            Generation(evolution.number, population, front, measure, settings.counts_conditions)
        )

    def has_converged(evolution: Evolution) -> bool:
        best = np.zeros(largest + 1)
        for rules in evolution.front:
            best[selection.size(rules) :] = selection.merit(rules)
        history.append(best.sum())
        return len(history) > PATIENCE and history[-1] <= MIN_PROGRESS * history[-1 - PATIENCE]

    return evolve(
        selection,
        seeds,
        population=max(settings.points.population, largest + 1),
        generations=settings.points.generations,
        seed=0,  # The user's seed is to move the split and the trees, and not these rules.
        progress=progress,
        watch=watch,
        has_converged=has_converged,
    )


def default_member(members: Sequence[FrontMember], settings: RuleSettings) -> int:
    options, is_knee = settings.points, settings.pick == "knee"
    is_r_squared = members[0].rule_set.combination is Combination.AMOUNTS  # Like Gini, from 0.
    if settings.imitate or options.style is Style.COMPACT:
        areas = np.array([member.training_auc for member in members])
        fits = areas if is_r_squared else 2 * areas - 1
        fits = np.array([member.fidelity for member in members]) if settings.imitate else fits
        share = (IMITATING_KNEE if settings.imitate else options.knee_share) if is_knee else 1
        return int(np.argmax(fits >= min(share * fits[-1], fits[-1])))
    min_gain = options.min_gain / 1000 * is_knee * (1 + is_r_squared)
    worth = [(m.estimated_auc or 0) - min_gain * m.rule_set.n_conditions for m in members]
    return int(np.argmax(worth))


def _has_signal(problem: Problem, members: Sequence[FrontMember]) -> bool:
    """One of many columns of noise can pass for signal, but its rules fail on other rows."""
    goal, n_rows = problem.goal, len(problem.goal.rows)
    standard_error = 2 / n_rows  # About that of an R² near 0.
    if problem.dataset.classes:
        sizes = np.count_nonzero(goal.outcome[:, goal.outcome.any(axis=0)], axis=0)
        variances = (n_rows + 1) / (12 * sizes * (n_rows - sizes))
        standard_error = np.sqrt(variances.sum()) / len(sizes)
    best = max(member.estimated_auc or 0 for member in members)
    is_beyond_chance = best > goal.loss.by_chance + 2 * standard_error
    return bool(is_beyond_chance and (problem.telling(0).any() or problem.weighing.earned))


def _undominated(members: Iterable[FrontMember], settings: RuleSettings) -> tuple[FrontMember, ...]:
    def size(member: FrontMember) -> int:
        rule_set = member.rule_set
        return rule_set.n_conditions if settings.counts_conditions else len(rule_set.rules)

    def fit(member: FrontMember) -> float:
        return member.fidelity if settings.imitate else member.training_auc

    front: list[FrontMember] = []
    for member in sorted(members, key=lambda member: (size(member), -fit(member))):
        if not front or fit(member) > fit(front[-1]):
            front.append(member)
    return tuple(front)
