"""A policy and its update, side by side on rows that neither learnt from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from rulegrove.models.metrics import Rows
from rulegrove.models.policy.policy import Policy
from rulegrove.services.data.metrics import auc, auc_interval, share
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.policy.monitoring.scored import MIN_OF_A_CLASS
from rulegrove.services.runtime.phrases import percent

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

    @property
    def ginis(self) -> tuple[float, float]:
        return 2 * self.auc_before - 1, 2 * self.auc_after - 1

    @property
    def is_better(self) -> bool:
        return self.gain_interval[0] > 0

    @property
    def is_worse(self) -> bool:
        return self.gain_interval[1] < 0


def try_update(sample: Sample, before: Policy, after: Policy) -> Trial:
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
    )


def describe_gain(trial: Trial) -> str:
    low, high = (2 * bound for bound in trial.gain_interval)
    if math.isnan(low):
        return "too few outcomes to judge"
    word = "better" if trial.is_better else "worse" if trial.is_worse else "no clear difference"
    return f"{word}: {low:+.3f} to {high:+.3f} (95%)"


def describe_update(trials: Sequence[Trial]) -> str:
    """The first trial that can tell decides, so that two tries do not double the luck."""
    judged = [trial for trial in trials if not math.isnan(trial.gain_interval[0])]
    if not judged:
        verdict = "There are too few held-out outcomes to tell whether the update is better."
    elif judged[0].is_better and any(trial.is_worse for trial in judged):
        verdict = "The update ranks the new cases better, but the earlier test rows worse."
    elif judged[0].is_better:
        verdict = f"The update is better on the {judged[0].part.phrase}, by more than chance."
    elif worse := [trial for trial in judged if trial.is_worse]:
        verdict = f"The update is worse on the {worse[0].part.phrase}, by more than chance."
    else:
        verdict = "The update is not clearly better: the difference could be chance."
    if not trials:
        return verdict
    before, after = map(percent, trials[0].approval_rates)
    return (
        f"{verdict} It would approve {after} of the {trials[0].part.phrase}, against {before} now."
    )
