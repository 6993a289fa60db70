"""Search a front of rule sets."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from models.errors import InputError
from models.forest import PrunedForest
from models.front import Front, FrontMember
from models.rule_settings import RuleSettings
from models.rules import RuleSet
from models.table import Table
from services.points.candidates import forest_boxes
from services.points.limits import LONGEST_RULE, Limits
from services.points.pool import Pool
from services.points.scorecard import fit_member
from services.points.space import RuleSpace
from services.points.target import least_squares, smoothed_outcome
from services.points.watching import Watcher
from services.progress import Progress
from services.rules.nsga2 import evolve
from services.rules.snapping import snapped_box

NO_CANDIDATE = (
    "The forest holds no rule that keeps the limits. Lower the least coverage, remove a "
    "direction, or give it more rows or smaller leaves."
)


def search_points(
    table: Table,
    pruned: PrunedForest,
    settings: RuleSettings,
    progress: Progress,
    start_from: Sequence[RuleSet] = (),
) -> Front:
    if not len(table):
        raise InputError("This project was saved without customer data, so it cannot be trained.")
    # Sums that are split over threads round differently, which could change a close choice.
    with threadpool_limits(1, "blas"):
        return _search(pruned, settings, progress, start_from)


def _search(
    pruned: PrunedForest, settings: RuleSettings, progress: Progress, start_from: Sequence[RuleSet]
) -> Front:
    dataset, options = pruned.forest.dataset, settings.points
    progress.report("Collecting candidate rules")
    limits = Limits(dataset, settings)
    target = smoothed_outcome(pruned.forest, options)
    pool = Pool(least_squares(pruned.forest, target, options.search_rows), limits, progress)
    pool.add(forest_boxes(pruned, limits.max_length, progress))
    given = [
        pool.add({snapped_box(rule, dataset.bins) or (): None for rule in rule_set.active})
        for rule_set in start_from
    ]
    if not len(pool):
        raise InputError(NO_CANDIDATE)

    space = RuleSpace(pool, range(len(pool)), options)
    first, path = [space.within_limits(rules) for rules in given if rules], list[int]()
    for _ in range(limits.max_rules):
        path = space.extended(path)
        first.append(tuple(sorted(path)))
    watcher = Watcher(dataset, pool, space)
    last = evolve(
        space,
        first,
        population=options.population,
        generations=options.generations,
        seed=dataset.settings.seed,
        progress=progress,
        watch=lambda evolution: progress.publish(watcher.generation(evolution)),
    )

    fitted = []
    for done, subset in enumerate(last.front):
        progress.report("Giving the rules their points", done, len(last.front))
        chosen = [space.shortlist[rule] for rule in subset]
        fitted.append(fit_member(pool, chosen, target, options.ridge, progress))
    members = _undominated(fitted)
    too_long = settings.max_rule_length > LONGEST_RULE
    return Front(
        pruned,
        settings,
        members,
        default=_knee(members, options.knee_share) if settings.pick == "knee" else len(members) - 1,
        n_candidates=len(pool),
        generations=last.number,
        stopped_early=last.number < options.generations,
        notes=(f"A Points rule has at most {LONGEST_RULE} conditions.",) * too_long,
    )


def _undominated(members: list[FrontMember]) -> tuple[FrontMember, ...]:
    """One member per number of rules, each with a higher training AUC than all smaller ones."""
    front: list[FrontMember] = []
    for member in sorted(members, key=lambda m: (len(m.rule_set.rules), -m.training_auc)):
        if not front or member.training_auc > front[-1].training_auc:
            front.append(member)
    return tuple(front)


def _knee(members: Sequence[FrontMember], share: float) -> int:
    """The smallest member with this share of the best one's Gini."""
    ginis = np.array([2 * member.training_auc - 1 for member in members])
    return int(np.argmax(ginis >= min(share * ginis[-1], ginis[-1])))
