"""Measure every entrant on the rows that all of them score, and swap two at equal approval."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.project import Project
from rulegrove.models.search.comparison import (
    Comparison,
    Curves,
    EntrantKey,
    EntrantMetrics,
    Source,
    SwapGroup,
)
from rulegrove.services.data.metrics import auc_interval, classification, counts_by_score
from rulegrove.services.policy.adjusting.samples import NEEDS_ROWS, Sample
from rulegrove.services.policy.adjusting.swaps import swap_rows, swap_set
from rulegrove.services.policy.deciding.decisions import APPROVE, DECISIONS, DECLINE
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.comparing.entrants import Entrant, line_up, plan_of

CURVE_SHARES = np.linspace(0, 1, 101)
MIN_PLOTTED_SHARE = 0.1  # The bad rate of fewer approvals is mostly noise.
FEW_CASES = 30
TOO_FEW = "The held-out rows need at least two good and two bad rows for a comparison."


@dataclass(frozen=True, eq=False)
class ComparedRows:
    comparison: Comparison
    rows: pd.DataFrame | None = None  # The rows compared, led by both decisions.
    swapped: tuple[Integers, ...] = ()  # Per swap group, its positions in `rows`.


def compare_candidates(project: Project, progress: Progress) -> ComparedRows:
    plan = plan_of(project)
    if not len(project.table):
        if plan.kept is None:
            raise InputError(NEEDS_ROWS)
        return ComparedRows(plan.kept)
    lineup = line_up(project, progress)
    entrants, cautions = lineup.entrants, lineup.cautions
    shared = np.flatnonzero(~np.isnan([own.scores for own in entrants]).any(axis=0))
    sample = _part(lineup.test, shared)
    if len(sample) < len(lineup.test):
        total = len(lineup.test)
        cautions.append(Message.ROWS_LACK_SCORE(total=total, count=total - len(sample)))
    fewest = min(sample.bad.sum(), sample.good.sum())
    if fewest < 2:
        raise InputError(TOO_FEW)
    if fewest < FEW_CASES:
        cautions.append(Message.ROUGH_INTERVALS(count=fewest))
    challenger, reference = _pair(project, entrants)
    before, after = reference.scores[shared], challenger.scores[shared]
    metrics = {}
    for done, own in enumerate(entrants):
        progress.report("Comparing", done, len(entrants))
        metrics[own] = _measure(own, own.scores[shared], before, sample, plan.approve_share)

    then, now = (_approve_safest(own, sample, plan.approve_share) for own in (before, after))
    swaps = [swap for swap in swap_set(then, now, sample) if len(swap.rows)]
    groups = tuple(
        SwapGroup(g.name, g.rows, g.share, g.known, g.bad_rate, g.bad_rate_interval)
        for g in (swap.group for swap in swaps)
    )
    comparison = Comparison(
        len(sample),
        int(sample.bad.sum()),
        plan.approve_share,
        tuple(metrics.values()),
        metrics[challenger],
        metrics[reference],
        groups,
        tuple(cautions),
        tuple(lineup.notes),
    )
    columns = [
        name
        for own in (reference, challenger)
        for name in (own.rule_set.columns if own.rule_set else (own.key.name,))
    ]
    rows = swap_rows(sample, {"Before": then, "After": now}, columns)
    return ComparedRows(comparison, rows, tuple(swap.rows for swap in swaps))


def _part(sample: Sample, kept: Integers) -> Sample:
    weights = None if sample.weights is None else sample.weights[kept] / sample.weights[kept].mean()
    rows, outcome = sample.rows[kept], sample.outcome[kept]
    return Sample(
        sample.part, sample.frame, rows, outcome, True, sample.identifiers, weights=weights
    )


def _pair(project: Project, entrants: list[Entrant]) -> tuple[Entrant, Entrant]:
    """The defaults never look at the held-out rows, or the verdict would favour a lucky one."""
    plan, working = plan_of(project), project.working_rules
    if len(entrants) < 2:
        raise InputError("Only one model was built for these rows. Build the others again.")

    def keyed(key: EntrantKey | None) -> list[Entrant]:
        return [own for own in entrants if own.key == key]

    own_rules = [own for own in entrants if working and own.rule_set == working.rule_set]
    asked_reference = keyed(plan.reference)
    others = [own for own in own_rules + entrants if own not in asked_reference]
    challenger = (keyed(plan.challenger) + others)[0]
    scorecards = [
        own
        for candidate in plan.candidates
        if candidate.front.scorecard and candidate.rule_set != challenger.rule_set
        for own in keyed(EntrantKey(Source.CANDIDATE, candidate.name))
    ]
    existing = [own for own in entrants if own.key.source is Source.EXISTING_SCORE]
    rivals = asked_reference + existing + scorecards + keyed(EntrantKey(Source.TEACHER)) + entrants
    return challenger, next(own for own in rivals if own is not challenger)


def _measure(
    entrant: Entrant, scores: Numbers, reference: Numbers, sample: Sample, share: float
) -> EntrantMetrics:
    bad, weights, rule_set = sample.bad, sample.weights, entrant.rule_set
    area, low, high = auc_interval(bad, scores, None, weights)
    lead, least, most = auc_interval(bad, scores, reference, weights)
    _, goods, bads = counts_by_score(bad, scores, weights)
    size = None
    if rule_set is not None:
        columns = {test.column for rule in rule_set.active for test in rule.conditions}
        size = (len(rule_set.active), rule_set.n_conditions, len(columns))
    return EntrantMetrics(
        entrant.key,
        entrant.name,
        (2 * area - 1, 2 * low - 1, 2 * high - 1),
        (2 * lead, 2 * least, 2 * most),
        classification(bad, scores, bad, weights).ks,
        _curves(goods, bads, np.array([share])).bad_rate[0],
        _curves(goods, bads, CURVE_SHARES),
        size,
    )


def _curves(goods: Numbers, bads: Numbers, shares: Numbers) -> Curves:
    """Rows tied at the cut-off are approved in proportion, so coarse grades meet any share."""
    reached = np.concatenate([[0.0], np.cumsum(goods + bads)])
    approved = shares * reached[-1]
    approved_bad = np.interp(approved, reached, np.concatenate([[0.0], np.cumsum(bads)]))
    rate = np.divide(approved_bad, approved, out=np.full(len(shares), np.nan), where=approved > 0)
    declined = (1 - (approved - approved_bad) / goods.sum(), 1 - approved_bad / bads.sum())
    return Curves(*(tuple(np.clip(own, 0, 1).tolist()) for own in (shares, rate, *declined)))


def _approve_safest(scores: Numbers, sample: Sample, share: float) -> pd.Categorical:
    """Ties are settled by lot, the same lot for every entrant."""
    order = np.lexsort((np.random.default_rng(0).permutation(len(scores)), scores))
    weights = (np.ones(len(scores)) if sample.weights is None else sample.weights)[order]
    codes = np.full(len(scores), DECISIONS.index(DECLINE), dtype=np.int8)
    within = np.cumsum(weights) - weights / 2 <= share * weights.sum()
    codes[order[within]] = DECISIONS.index(APPROVE)
    return pd.Categorical.from_codes(codes, DECISIONS)
