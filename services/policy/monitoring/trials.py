"""A policy and its update, side by side on rows that neither learnt from."""

import math
from dataclasses import dataclass, replace

from rulegrove.models.metrics import Rows
from rulegrove.models.policy.policy import Policy
from rulegrove.services.data.metrics import auc, auc_interval, share
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.policy.monitoring.like_for_like import booked_range
from rulegrove.services.policy.monitoring.scored import MIN_OF_A_CLASS, scored_cases

UNKNOWN = (math.nan, math.nan)


@dataclass(frozen=True, slots=True)
class Trial:
    """Pairs are (before, after)."""

    part: Rows
    rows: int
    auc_before: float
    auc_after: float
    gain_interval: tuple[float, float]  # Of the AUC, paired, at 95%; NaN with too few outcomes.
    approval_rates: tuple[float, float] = UNKNOWN
    approved_bad_rates: tuple[float, float] = UNKNOWN
    newly_approved: int = 0
    no_longer_approved: int = 0
    is_selected: bool = False  # The rows lack those whom the present policy scores worst.

    @property
    def ginis(self) -> tuple[float, float]:
        return 2 * self.auc_before - 1, 2 * self.auc_after - 1

    @property
    def is_better(self) -> bool:
        return self.gain_interval[0] > 0

    @property
    def is_worse(self) -> bool:
        return self.gain_interval[1] < 0


def try_update(sample: Sample, before: Policy, after: Policy, training: Sample) -> Trial:
    runnable = tuple(filter(sample.can_run, before.knock_outs))
    # The rows need not have the columns of rules that are switched off.
    policies = [
        replace(p, rule_set=replace(p.rule_set, rules=p.rule_set.active), knock_outs=runnable)
        for p in (before, after)
    ]
    old, new = (sample.scores(policy.rule_set) for policy in policies)
    then, now = (sample.decisions(policy).codes == 0 for policy in policies)
    bad, weights = sample.bad, sample.weights
    has_enough = min(bad.sum(), sample.good.sum()) >= MIN_OF_A_CLASS
    return Trial(
        sample.part,
        len(sample),
        auc(bad, old, weights),
        auc(bad, new, weights),
        auc_interval(bad, new, old, weights)[1:] if has_enough else UNKNOWN,
        (share(then, weights), share(now, weights)),
        (share(bad, weights, then), share(bad, weights, now)),
        int((now & ~then).sum()),
        int((then & ~now).sum()),
        not booked_range(*(scored_cases(policies[0], s) for s in (training, sample))).is_whole,
    )
