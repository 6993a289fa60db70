"""The way from all applicants to the approved ones: whom each knock-out and cut-off stops."""

from dataclasses import dataclass, replace

import numpy as np

from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.policy import Decider, Policy
from rulegrove.services.policy.adjusting.curves import Group, group_of
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.policy.deciding.decisions import APPROVE, DECLINE, REFER, decide
from rulegrove.services.runtime.phrases import percent


@dataclass(frozen=True, slots=True)
class WaterfallStep:
    decision: str
    knock_out: KnockOut | None  # None for a cut-off, and for the approved at the end.
    matched: Group  # Whatever the other steps do.
    stopped: Group  # Those whom no earlier step has stopped.
    alone: Group  # Those who would be approved but for this step.


def knock_out_waterfall(policy: Decider, sample: Sample) -> list[WaterfallStep]:
    """Declines come before referrals, so the steps add up to the final decisions.

    A knock-out that is switched off is listed, and stops nobody.
    """
    by_score = decide(sample.scores(policy.rule_set), policy.cutoffs)
    tests: list[tuple[str, KnockOut | None, np.ndarray]] = []
    for decision in (DECLINE, REFER):
        listed = (k for k in policy.knock_outs if k.enabled or sample.can_run(k))
        tests += [(decision, k, sample.fired(k, policy)) for k in listed if k.decision == decision]
        if decision == DECLINE or policy.cutoffs.refer_above < policy.cutoffs.decline_above:
            tests.append((decision, None, np.asarray(by_score == decision)))
    active = [matched & (k is None or k.enabled) for _, k, matched in tests]
    n_against = np.sum(active, axis=0, dtype=np.int16)
    left, steps = np.ones(len(sample), dtype=bool), []
    for (decision, knock_out, matched), stops in zip(tests, active, strict=True):
        masks = (matched, stops & left, stops & (n_against == 1))
        groups = (group_of(decision, mask, sample, len(sample)) for mask in masks)
        steps.append(WaterfallStep(decision, knock_out, *groups))
        left &= ~stops
    approved = group_of(APPROVE, left, sample, len(sample))
    return [*steps, WaterfallStep(APPROVE, None, approved, approved, approved)]


def describe_trial(knock_out: KnockOut, policy: Policy, sample: Sample) -> str:
    """What a new or changed knock-out would do."""
    others = tuple(other for other in policy.knock_outs if other.id != knock_out.id)
    fired, approved = (
        sample.fired(knock_out, policy),
        sample.decisions(replace(policy, knock_outs=others)) == APPROVE,
    )
    matched, new, everyone = (
        group_of("", mask, sample, len(sample)) for mask in (fired, fired & approved, sample.known)
    )
    rows = sample.part.noun
    if not matched.rows:
        return f"It matches none of the {len(sample):,} {rows}."
    text = (
        f"It matches {matched.rows:,} of the {len(sample):,} {rows} ({percent(matched.share)}), "
        f"with a bad rate of {percent(matched.bad_rate)} against "
        f"{percent(everyone.bad_rate)} in all."
    )
    if not new.rows:
        return f"{text} None of them would be approved without it."
    rate = percent(new.bad_rate)
    return f"{text} Without it, {new.rows:,} of them would be approved (bad rate {rate})."
