"""From the subsets that the search found to the rule sets that the user sees."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.models.search.front import FrontMember
from rulegrove.models.settings.points import PointsSettings
from rulegrove.models.table import Table
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.data.metrics import auc, flagging_cutoff
from rulegrove.services.methods.points.candidates import ForestCandidates
from rulegrove.services.methods.points.pool import Pool
from rulegrove.services.methods.points.scorecard import fit_scorecard
from rulegrove.services.methods.points.target import smoothed_outcome
from rulegrove.services.rules.boxes import box_conditions
from rulegrove.services.rules.row_bits import Bits, count, pack
from rulegrove.services.runtime.progress import Progress


def front_members(
    subsets: Sequence[Sequence[int]],
    table: Table,
    teacher: Teacher,
    pool: Pool,
    candidates: ForestCandidates,
    settings: PointsSettings,
    progress: Progress,
) -> tuple[FrontMember, ...]:
    """One member per number of rules, each with a higher training AUC than all smaller ones."""
    limits, target = pool.limits, smoothed_outcome(teacher, settings)

    @cache
    def printed(candidate: int) -> tuple[Rule, Bits]:
        """The rows come from the rule as printed, since that is what will run."""
        progress.raise_if_cancelled()
        conditions = box_conditions(pool.boxes[candidate], limits.bins)
        tree = candidates.source_tree(candidate)
        rule = Rule("", conditions, bool(pool.signs[candidate] > 0), source_tree=tree)
        return rule, pack(rule.covers(table.frame)[teacher.dataset.development_rows])

    members = []
    for done, subset in enumerate(subsets):
        progress.report("Giving the rules their points", done, len(subsets))
        rules, bits = zip(*map(printed, subset), strict=True)
        matches, signs = [limits.rows.masks(own) for own in bits], pool.signs[list(subset)]
        card = fit_scorecard(
            matches, signs, target, limits.n_bad, settings.ridge, progress, limits.weights
        )
        coverage = np.array([count(own) for own in bits]) / len(target)
        strength = np.abs(card.points) * np.sqrt(coverage * (1 - coverage))
        order = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength)]
        numbered = tuple(
            replace(rules[position], id=f"R{number}", weight=float(card.points[position]))
            for number, position in enumerate(order, start=1)
        )
        cutoff = flagging_cutoff(limits.bad, card.scores, limits.weights)
        rule_set = RuleSet(numbered, Combination.POINTS, card.base, cutoff)
        if numbered and limits.allows(rule_set.n_conditions, len(numbered)):
            members.append(FrontMember(rule_set, auc(limits.bad, card.scores, limits.weights)))
    return _undominated(members)


def knee(members: Sequence[FrontMember], share: float) -> int:
    """The smallest member that has this share of the best one's training Gini."""
    ginis = np.array([2 * member.training_auc - 1 for member in members])
    return int(np.argmax(ginis >= min(share * ginis[-1], ginis[-1])))


def _undominated(members: Iterable[FrontMember]) -> tuple[FrontMember, ...]:
    front: list[FrontMember] = []
    for member in sorted(members, key=lambda m: (len(m.rule_set.rules), -m.training_auc)):
        if not front or member.training_auc > front[-1].training_auc:
            front.append(member)
    return tuple(front)
