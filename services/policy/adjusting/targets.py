"""Cut-offs that meet a target: an approval share, a bad rate, or the most profit."""

from dataclasses import astuple, replace

import numpy as np

from rulegrove.models.errors import InputError
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.policy import Policy
from rulegrove.models.policy.scale import Economics
from rulegrove.models.rules import RuleSet
from rulegrove.services.policy.adjusting.curves import (
    ApprovalCurve,
    approval_curve,
    moved_cutoff,
    policy_counts,
)
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.policy.deciding.knock_outs import formula_of
from rulegrove.services.runtime.phrases import percent

NOTICEABLE = 0.01
NOBODY = "The knock-outs stop every row, so no cut-off can approve anyone."


def for_approval_share(curve: ApprovalCurve, cutoffs: Cutoffs, share: float) -> Cutoffs:
    """The nearest share that can be had, counted after the knock-outs."""
    if not 0 < share <= 1:
        raise InputError("The share to approve lies above 0 and up to 1, such as 0.8 for 80%.")
    if not curve.approval_rate[-1]:
        raise InputError(NOBODY)
    return _approving_up_to(curve.cutoff_near(share), cutoffs)


def describe_miss(curve: ApprovalCurve, cutoffs: Cutoffs, share: float) -> str:
    """Why the cut-offs approve noticeably more or fewer than was asked for, if they do."""
    reached = curve.rate_at(cutoffs.refer_above)
    if abs(reached - share) <= NOTICEABLE:
        return ""
    if share > curve.approval_rate[-1]:
        return f"The knock-outs leave only {percent(reached)} to approve, not {percent(share)}."
    return (
        f"Applicants with the same score stay together, so the nearest to {percent(share)} that "
        f"can be approved is {percent(reached)}."
    )


def for_bad_rate(curve: ApprovalCurve, cutoffs: Cutoffs, bad_rate: float) -> Cutoffs:
    """Approve as many as can be, with at most this bad rate among them."""
    if not 0 < bad_rate < 1:
        raise InputError("A bad rate lies between 0 and 1, such as 0.05 for 5%.")
    if np.isnan(curve.bad_rate).all():
        raise InputError("No row that could be approved has a known outcome.")
    within = np.flatnonzero(curve.bad_rate <= bad_rate)
    if not within.size:
        raise InputError(
            f"No cut-off keeps the bad rate to {percent(bad_rate)}. "
            f"The lowest that can be had is {percent(np.nanmin(curve.bad_rate))}."
        )
    return _approving_up_to(curve.cutoff_near(curve.approval_rate[within[-1]]), cutoffs)


def for_most_profit(curve: ApprovalCurve, cutoffs: Cutoffs, economics: Economics) -> Cutoffs:
    profit = curve.profit(economics)
    if not profit.max() > 0:
        raise InputError("At this margin and loss given default, no cut-off makes a profit.")
    return _approving_up_to(curve.cutoff_near(curve.approval_rate[profit.argmax()]), cutoffs)


def carried_over(policy: Policy, rule_set: RuleSet, sample: Sample) -> Cutoffs:
    """Cut-offs at which other rules approve and decline about as many as the policy does."""
    policy = sample.runnable(policy)
    if rule_set.combination is not policy.rule_set.combination:  # Its results are of another kind.
        on_data = tuple(k for k in policy.knock_outs if not formula_of(k).results)
        policy = replace(policy, knock_outs=on_data)
    old, new = (
        approval_curve(policy_counts(replace(policy, rule_set=rules), sample))
        for rules in (policy.rule_set, rule_set)
    )
    is_same_scale = rule_set.combination is policy.rule_set.combination

    def carried(cutoff: float) -> float:
        share = old.rate_at(cutoff)
        stays = is_same_scale and abs(new.rate_at(cutoff) - share) <= NOTICEABLE
        return cutoff if stays else new.cutoff_near(share)

    return Cutoffs(*sorted(map(carried, astuple(policy.cutoffs))))


def _approving_up_to(score: float, cutoffs: Cutoffs) -> Cutoffs:
    """A band of referrals stays where it can; without one, none appears."""
    if cutoffs.refer_above == cutoffs.decline_above:
        return Cutoffs(score, score)
    return moved_cutoff(cutoffs, "refer_above", score)
