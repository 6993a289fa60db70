"""Search a front of Clear rule sets, from few conditions to many."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.errors import NoRulesError
from rulegrove.models.messages import Message
from rulegrove.models.rules import RuleSet
from rulegrove.models.search.front import Front, FrontMember, Generation
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.models.table import Table
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.data.preparing.repeats import first_rows
from rulegrove.services.methods.points.clear.columns import clear_columns
from rulegrove.services.methods.points.clear.limits import clear_limits
from rulegrove.services.methods.points.clear.members import front_member
from rulegrove.services.methods.points.clear.problem import Problem
from rulegrove.services.methods.points.clear.sample import draw_sample
from rulegrove.services.methods.points.clear.selection import Selection
from rulegrove.services.methods.points.clear.validation import Validation
from rulegrove.services.methods.points.limits import NO_CANDIDATE, NO_POINTS
from rulegrove.services.methods.points.scorecard import Scorecard, calibrated_base
from rulegrove.services.rules.nsga2 import Evolution, Subset, evolve
from rulegrove.services.rules.row_bits import pack
from rulegrove.services.runtime.progress import Progress

PATIENCE = 6  # The search ends once so many generations have hardly improved the front.
LEAST_PROGRESS = 1.001
OUTSIDE_MODEL_SHARE = 0.5  # A model trained elsewhere may know more than these rows do.
INCUMBENT_CHI_SQUARE = 2.0  # What a new rule has to gain to displace one that is in force.


def clear_problem(
    table: Table, teacher: Teacher, settings: RuleSettings, progress: Progress
) -> Problem:
    dataset, rows = teacher.dataset, teacher.dataset.development_rows
    progress.report("Collecting candidate rules")
    limits = clear_limits(dataset, settings)
    columns = clear_columns(table, dataset, limits.least_rows, progress)
    is_outside = teacher.kind in (TeacherKind.IMPORTED, TeacherKind.SCORES)
    share = settings.points.outcome_share or 1 - OUTSIDE_MODEL_SHARE * is_outside
    target = share * dataset.outcome[rows] + (1 - share) * teacher.held_out[rows]
    weights = None if dataset.weights is None else dataset.weights[rows]
    applicants = np.arange(len(rows))
    if dataset.settings.keep_repeats_together:
        applicants = first_rows(table, dataset.settings, progress)[rows]
    sample = draw_sample(columns, dataset.outcome[rows] == 1, target, weights, applicants)
    return Problem(columns, sample, teacher, limits, settings.points, progress)


def search_clear(
    table: Table,
    teacher: Teacher,
    settings: RuleSettings,
    progress: Progress,
    start_from: Sequence[RuleSet],
) -> Front:
    dataset, options = teacher.dataset, settings.points
    problem = clear_problem(table, teacher, settings, progress)
    selection = problem.selection()
    if selection is None:
        raise NoRulesError(NO_CANDIDATE)
    if start_from:
        frame = table.frame.iloc[dataset.development_rows[problem.sample.rows]]
        selection = _favouring(start_from, frame, problem, selection)
    path = selection.path(progress)
    if not path[-1]:
        raise NoRulesError(NO_POINTS)
    validation = Validation(problem, selection, path, progress)

    @cache
    def point(rules: Subset) -> tuple[int, float]:
        return selection.size(rules), validation.estimated_auc(rules)

    def watch(evolution: Evolution) -> None:
        population, front = map(point, evolution.subsets), map(point, evolution.front)
        progress.publish(Generation(evolution.number, tuple(population), tuple(front), True))

    history: list[float] = []

    def has_converged(evolution: Evolution) -> bool:
        best = np.zeros(problem.limits.max_conditions + 1)
        for rules in evolution.front:
            best[selection.size(rules) :] = selection.merit(rules)
        history.append(best[: len(path)].sum())
        return len(history) > PATIENCE and history[-1] <= LEAST_PROGRESS * history[-1 - PATIENCE]

    last = evolve(
        selection,
        filter(None, path),
        population=max(options.population, len(path)),
        generations=options.generations,
        seed=0,  # The user's seed is to move the split and the trees, and not these rules.
        progress=progress,
        watch=watch,
        has_converged=has_converged,
    )
    rows, found = dataset.development_rows, []
    bad, weights = dataset.outcome[rows] == 1, dataset.weights_of(rows)
    for done, rules in enumerate(subsets := last.front):
        progress.report("Giving the rules their points", done, len(subsets))
        found.append(front_member(rules, problem, selection, validation, bad, weights, progress))
    members = _undominated(
        member
        for member in found
        if member and problem.limits.allows(member.rule_set.n_conditions, len(member.evidence))
    )
    if not members:
        raise NoRulesError(NO_POINTS)
    return Front(
        teacher,
        settings,
        members,
        default=default_member(members, options.min_gain / 1000 * (settings.pick == "knee")),
        n_candidates=len(selection.candidates),
        generations=last.number,
        stopped_early=last.number < options.generations and not last.has_converged,
        notes=() if problem.has_signal and _beats_chance(members, bad) else (Message.NO_SIGNAL(),),
        trends=problem.trends(),
        n_resamples=validation.n_resamples,
        baseline_auc=validation.baseline_auc,
    )


def default_member(members: Sequence[FrontMember], min_gain: float) -> int:
    """The one with the highest estimated AUC, after each condition has paid so much of it."""
    worth = [(m.estimated_auc or 0) - min_gain * m.rule_set.n_conditions for m in members]
    return int(np.argmax(worth))


def _beats_chance(members: Sequence[FrontMember], bad: Mask) -> bool:
    """One of many columns of noise can pass for signal, but its rules fail on other rows."""
    standard_error = np.sqrt((len(bad) + 1) / (12 * bad.sum() * (~bad).sum()))
    return bool(max(member.estimated_auc or 0 for member in members) > 0.5 + 2 * standard_error)


def _undominated(members: Iterable[FrontMember]) -> tuple[FrontMember, ...]:
    front: list[FrontMember] = []
    for member in sorted(members, key=lambda m: (m.rule_set.n_conditions, -m.training_auc)):
        if not front or member.training_auc > front[-1].training_auc:
            front.append(member)
    return tuple(front)


def _favouring(
    rule_sets: Sequence[RuleSet], frame: pd.DataFrame, problem: Problem, selection: Selection
) -> Selection:
    """With a head start for the candidates that match the same rows as one of these rules."""
    in_force = {
        pack(rule.covers(frame) == rule.predicts_bad).tobytes()
        for rule_set in rule_sets
        for rule in rule_set.active
        if all(condition.column in frame for condition in rule.conditions)
    }
    stays = np.array([problem.risky_bits(c).tobytes() in in_force for c in selection.candidates])
    return replace(selection, penalties=selection.penalties - INCUMBENT_CHI_SQUARE * stays)


def refitted_scorecard(
    matches: Sequence[Mask], signs: Numbers, table: Table, front: Front
) -> Scorecard:
    """Points for edited rules, as the search would give them. `matches` has all training rows."""
    problem = clear_problem(table, front.teacher, front.settings, Progress())
    points = problem.scorecard(
        [own[problem.sample.rows] for own in matches], signs, Progress()
    ).points
    rows = front.dataset.development_rows
    totals = sum(
        (own * matched for own, matched in zip(points, matches, strict=True)), np.zeros(len(rows))
    )
    weights = front.dataset.weights_of(rows)
    sizes = np.ones(len(rows)) if weights is None else weights
    base = calibrated_base(totals, sizes, float(sizes @ front.dataset.outcome[rows]))
    return Scorecard(points, base, totals + base)
