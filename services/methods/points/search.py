"""Search a front of rule sets."""

from collections.abc import Sequence
from dataclasses import replace

from threadpoolctl import threadpool_limits

from rulegrove.models.errors import InputError, NoRulesError
from rulegrove.models.messages import Message
from rulegrove.models.rules import RuleSet
from rulegrove.models.search.front import Front
from rulegrove.models.settings.points import Style
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.table import Table
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.methods.points.candidates import ForestCandidates
from rulegrove.services.methods.points.clear.search import search_clear
from rulegrove.services.methods.points.growth import Growth
from rulegrove.services.methods.points.limits import LONGEST_RULE, NO_CANDIDATE, NO_POINTS, Limits
from rulegrove.services.methods.points.members import front_members, knee
from rulegrove.services.methods.points.neighbours import Narrower
from rulegrove.services.methods.points.pool import Pool
from rulegrove.services.methods.points.space import RuleSpace
from rulegrove.services.methods.points.target import least_squares
from rulegrove.services.methods.points.watching import Watcher
from rulegrove.services.rules.nsga2 import evolve
from rulegrove.services.rules.snapping import snapped_box
from rulegrove.services.runtime.progress import Progress


def search_points(
    table: Table,
    teacher: Teacher,
    settings: RuleSettings,
    progress: Progress,
    start_from: Sequence[RuleSet] = (),
) -> Front:
    if not len(table):
        raise InputError("This project was saved without customer data, so it cannot be trained.")
    # Sums that are split over threads round differently, which could change a close choice.
    with threadpool_limits(1, "blas"):
        search = search_clear if settings.points.style is Style.CLEAR else _search_compact
        front = search(table, teacher, settings, progress, start_from)
    if settings.max_rule_length > LONGEST_RULE:
        return replace(front, notes=(*front.notes, Message.LONGEST_RULE(count=LONGEST_RULE)))
    return front


def _search_compact(
    table: Table,
    teacher: Teacher,
    settings: RuleSettings,
    progress: Progress,
    start_from: Sequence[RuleSet],
) -> Front:
    dataset, options = teacher.dataset, settings.points
    progress.report("Collecting candidate rules")
    limits = Limits(dataset, settings)
    problem = least_squares(teacher, options)
    pool = Pool(problem, limits, options.ridge, progress)
    candidates = ForestCandidates(teacher, pool, progress)
    if not len(candidates):
        raise NoRulesError(NO_CANDIDATE)
    given = [
        pool.add(snapped_box(rule, dataset.bins) or () for rule in rule_set.active)
        for rule_set in start_from
    ]
    narrower = None
    if options.refine:
        narrower = Narrower(problem, dataset.bins, candidates.columns, options.ridge)
    growth = Growth(pool, narrower, problem.penalty, progress)
    seeds = [rules for rules in (*given, *growth.path()) if rules]
    if not seeds:
        raise NoRulesError(NO_CANDIDATE)

    shortlist = sorted(growth.shortlist.union(*seeds))
    space = RuleSpace(pool, shortlist, problem.penalty, options.crossover)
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
    subsets = [[shortlist[rule] for rule in subset] for subset in last.front]
    members = front_members(subsets, table, teacher, pool, candidates, options, progress)
    if not members:
        raise NoRulesError(NO_POINTS)
    return Front(
        teacher,
        settings,
        members,
        default=knee(members, options.knee_share) if settings.pick == "knee" else len(members) - 1,
        n_candidates=len(pool),
        generations=last.number,
        stopped_early=last.number < options.generations,
    )
