"""A whole policy in a few sentences."""

from collections.abc import Sequence

from rulegrove.models.metrics import Rows
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.policy import Decider
from rulegrove.models.project import Project
from rulegrove.services.policy.adjusting.curves import Group, decision_groups, policy_counts
from rulegrove.services.policy.adjusting.editing import policy_of
from rulegrove.services.policy.adjusting.samples import Sample, training_sample
from rulegrove.services.policy.adjusting.swaps import Comparison
from rulegrove.services.policy.adjusting.targets import NOTICEABLE
from rulegrove.services.policy.deciding.knock_outs import describe_knock_out, in_force
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.runtime.phrases import figure, percent

KNOCK_OUTS = {"decline": "{id}: Decline if {condition}.", "refer": "{id}: Refer if {condition}."}


def policy_summary(project: Project) -> list[str]:
    """The knock-outs, how the score is made, and the cut-offs."""
    policy = policy_of(project)
    units = ScoreUnits.of(policy)
    knock_outs = [
        KNOCK_OUTS[k.decision].format(id=k.id, condition=describe_knock_out(k, project.dictionary))
        for k in in_force(policy.knock_outs)
    ]
    return [*knock_outs, units.describe_score(), units.describe_cutoffs(policy.cutoffs)]


def policy_outcome(policy: Decider, sample: Sample) -> str:
    counts = policy_counts(policy, sample)
    return describe_outcome(decision_groups(counts, policy.cutoffs), counts.bad_rate, sample.part)


def describe_takeover(before: Project, after: Project) -> str:
    """What new rules do to approvals."""
    policies = policy_of(before), policy_of(after)
    cutoffs = ScoreUnits.of(policies[1]).describe_cutoffs(policies[1].cutoffs)
    if not len(after.table):
        return cutoffs
    sample = training_sample(after.table, policies[1].front.dataset)
    was, now = (decision_groups(policy_counts(p, sample), p.cutoffs)[0].share for p in policies)
    text = f"The policy now approves {percent(now)} of the training rows, against {percent(was)}."
    if abs(now - was) > NOTICEABLE and policies[1].cutoffs != Cutoffs.of(policies[1].rule_set):
        text += " Applicants with the same score stay together, so no cut-off comes nearer."
    return f"{text} {cutoffs}"


def describe_outcome(groups: Sequence[Group], overall_bad_rate: float, part: Rows) -> str:
    """`groups` are the approved, the referred and the declined among the rows of `part`."""
    approved, referred, declined = (percent(group.share) for group in groups)
    refers = f", refers {referred}" * bool(groups[1].rows)
    text = f"This policy approves {approved} of the {part.noun}{refers} and declines {declined}."
    if not groups[0].known:
        return text
    return (
        f"{text} The approved have a bad rate of {percent(groups[0].bad_rate)}, "
        f"against {percent(overall_bad_rate)} in all."
    )


def describe_swap(comparison: Comparison) -> str:
    (old, new), aucs = comparison.approved, comparison.auc
    text = (
        f"Approved {percent(old.share)} → {percent(new.share)}, "
        f"their bad rate {percent(old.bad_rate)} → {percent(new.bad_rate)}."
    )
    return text + (f" AUC {figure(aucs[0])} → {figure(aucs[1])}." if aucs else "")


def describe_profit(profit: float, has_amounts: bool) -> str:
    return f"{profit:,.0f}" if has_amounts else f"{profit:,.2f} per 100 applied for"
