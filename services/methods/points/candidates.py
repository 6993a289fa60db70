"""The rules that the search chooses among: plain steps, the trees' paths, and refinements."""

from collections.abc import Sequence

from rulegrove.models.errors import NoRulesError
from rulegrove.models.messages import Message
from rulegrove.models.rules import Rule, RuleSet
from rulegrove.models.settings.points import PointsSettings
from rulegrove.services.methods.points.conditions import NONE, Candidate
from rulegrove.services.methods.points.limits import Price
from rulegrove.services.methods.points.pool import Pool
from rulegrove.services.methods.points.problem import Problem
from rulegrove.services.methods.points.refining import Refiner
from rulegrove.services.methods.points.selection import Selection
from rulegrove.services.methods.points.tree_paths import TreePaths
from rulegrove.services.rules.boxes import allowed_codes
from rulegrove.services.rules.nsga2 import Subset
from rulegrove.services.rules.snapping import snapped_box
from rulegrove.services.runtime.progress import Progress

SURE_CHI_SQUARE = 8.0  # Beyond its cost: an AND that explains so much is taken as real.
INCUMBENCY = Price(6, 0.004)  # What a new rule has to gain to displace one that is in force.


def shortlist(
    problem: Problem,
    paths: TreePaths,
    in_force: Sequence[RuleSet],
    settings: PointsSettings,
    progress: Progress,
) -> tuple[Pool, list[Subset], int]:
    """The pool of the plain steps and of all that came near a place in a growing rule set.

    With it come those sets and the ones in force, and the number of candidates that were tried.
    """
    wide = Pool(problem, 1, progress)
    plain = wide.add((condition,) for condition in problem.conditions.plain.tolist())
    wide.add(paths.candidates(problem.limits.max_length))
    given = [wide.add(_nearest(rule, problem) for rule in rules.active) for rules in in_force]
    if not len(wide):
        raise NoRulesError(Message.NO_CANDIDATE())
    progress.report("Refining candidate rules")
    selection = Selection(wide, 0, settings)
    path = selection.path(progress, Refiner(selection, paths).propose if settings.refine else None)
    if not path[-1]:
        is_limited = problem.limits.directions or problem.limits.min_coverage
        raise NoRulesError(Message.NO_CANDIDATE() if is_limited else Message.NO_POINTS())
    sets = [*filter(None, dict.fromkeys(path)), *filter(None, map(tuple, given))]
    kept = set(plain).union(*sets, *map(selection.contenders, filter(None, set(path))))
    if problem.limits.has_prior and not problem.limits.packs:
        losses = zip(path[-1], selection.losses(path[-1]), strict=True)
        sure = [wide.candidates[rule] for rule, loss in losses if loss > SURE_CHI_SQUARE]
        joined = [candidate for candidate in sure if len(candidate) > 1]
        parts = dict.fromkeys([*joined, *((condition,) for own in joined for condition in own)])
        if parts:
            problem.smooth_beside([problem.conditions.box(part) for part in parts])
    pool = Pool(problem, len(problem.sample.views), progress)
    pool.add(wide.candidates[rule] for rule in sorted(kept))
    sets = [tuple(sorted(set(pool.add(wide.candidates[rule] for rule in rules)))) for rules in sets]
    staying = pool.add(wide.candidates[rule] for rules in given for rule in rules)
    pool.costs[:, staying] -= INCUMBENCY.at(problem.signals[0])
    return pool, sets, len(wide)


def _nearest(rule: Rule, problem: Problem) -> Candidate:
    """Empty if the search has nothing like it."""
    box = snapped_box(rule, [column.bins for column in problem.columns]) or ()
    found = []
    for position, codes in box:
        passing = allowed_codes(codes)[None, : problem.columns[position].n_codes].astype(float)
        found += problem.conditions.nearest(position, passing).tolist()
    return () if NONE in found else tuple(found)
