"""The evidence for the rules of a set, in figures and in words."""

from collections.abc import Sequence

from rulegrove.models.rules import RuleSet
from rulegrove.models.search.evidence import FIRM_FREQUENCY, STEADY_FREQUENCY, RuleEvidence
from rulegrove.models.search.front import Front

WEAK = "weak"
WEAK_TIP = (
    f"A rule is weak if its selection frequency is below {STEADY_FREQUENCY:.0%}. It is also weak "
    "if its interval includes 0, unless it is a step in a column whose effect is beyond doubt and "
    f"has a frequency of {FIRM_FREQUENCY:.0%} or more. A weak rule may still help the ranking, but "
    "do not present it as a finding."
)


def evidence_for(front: Front | None, rule_set: RuleSet) -> tuple[RuleEvidence | None, ...]:
    """Per rule; None where its conditions or points were edited. Empty if no rule has any."""
    keys = [(rule.conditions, rule.weight) for rule in rule_set.rules]
    found: list[tuple[RuleEvidence | None, ...]] = []
    for member in front.members if front else ():
        pairs = zip(member.rule_set.rules, member.evidence, strict=False)
        known = {(rule.conditions, rule.weight): evidence for rule, evidence in pairs}
        found.append(tuple(map(known.get, keys)))
        if member.rule_set == rule_set:
            return member.evidence
    nearest = min(found, key=lambda own: own.count(None), default=())
    return nearest if any(nearest) else ()


def describe_interval(evidence: RuleEvidence | None, factor: float = 1.0) -> str:
    """`factor` is what one point is worth on the policy's scale."""
    if evidence is None:
        return ""
    low, high = sorted((factor * evidence.low, factor * evidence.high))
    return f"{low:+z.0f} to {high:+z.0f}"


def describe_evidence(evidence: RuleEvidence, factor: float = 1.0) -> str:
    interval = describe_interval(evidence, factor)
    facts = f"95%: {interval}; selection frequency {evidence.frequency:.0%}"
    return f"{facts}; {WEAK}" if evidence.is_weak else facts


def describe_frequency(front: Front) -> str:
    return (
        f"Selection frequency is the share of {front.n_resamples} refits, each on 80% of the "
        "training rows, that chose the rule or one with nearly the same rows."
    )


def describe_weak_rules(evidence: Sequence[RuleEvidence | None]) -> str:
    known = [own for own in evidence if own]
    weak = sum(own.is_weak for own in known)
    if not weak:
        return "No rule is weak." if known else ""
    return f"Weak rules: {weak} of {len(known)}."
