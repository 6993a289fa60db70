"""How one case's points or votes add up, written out."""

from rulegrove.models.rules import Combination, RuleSet
from rulegrove.services.rules.scoring import Scores, count_votes, probability, verdicts
from rulegrove.services.runtime.phrases import listing, percent


def describe_working(rule_set: RuleSet, scores: Scores, row: int = 0) -> str:
    pairs = zip(rule_set.rules, scores.matches[:, row], strict=True)
    fired = [rule for rule, matched in pairs if matched and rule.enabled]
    score, verdict = float(scores.score[row]), verdicts(rule_set, scores)[row]
    ending = "predicted bad" if scores.flagged[row] else "predicted good"
    if rule_set.combination is Combination.POINTS:
        terms = [rule.weight for rule in fired]
        linear = [score - rule_set.base - sum(terms)] if rule_set.linear_terms else []
        added = "".join(f" {'−' if term < 0 else '+'} {abs(term):.4g}" for term in terms + linear)
        chance = percent(probability(scores.score)[row])
        return (
            f"{rule_set.base:.4g} to start{added}{' from linear terms' * len(linear)} = "
            f"{score:.4g} points, a probability of bad of {chance}. "
            f"That is {'' if scores.flagged[row] else 'not '}above {rule_set.cutoff:.4g}: {ending}."
        )
    if not fired:
        return f"No rule applies, so the applicant is {ending}."
    if rule_set.combination is Combination.FIRST_MATCH:
        return f"{fired[0].id} is the first rule that applies, and it says {verdict}: {ending}."
    bad, good = (votes[row] for votes in count_votes(rule_set, scores.matches))
    voters = [listing([r.id for r in fired if r.predicts_bad == side]) or "none" for side in (1, 0)]
    result = "A tie counts as good" if verdict == "tied" else f"{verdict.capitalize()} wins"
    return (
        f"For bad: {bad:.3g} ({voters[0]}). For good: {good:.3g} ({voters[1]}). {result}: {ending}."
    )
