"""How one case's points or votes add up, written out."""

from rulegrove.models.rules import Combination, RuleSet
from rulegrove.services.rules.scoring import Scores, count_votes, probability, verdicts
from rulegrove.services.runtime.phrases import listing, percent

VOTE_RESULTS = {
    "bad": "Bad wins: {prediction}.",
    "good": "Good wins: {prediction}.",
    "tied": "A tie counts as good: {prediction}.",
}


def describe_working(rule_set: RuleSet, scores: Scores, row: int = 0) -> str:
    pairs = zip(rule_set.rules, scores.matches[:, row], strict=True)
    fired = [rule for rule, matched in pairs if matched and rule.enabled]
    score, verdict = float(scores.score[row]), verdicts(rule_set, scores)[row]
    is_bad = bool(scores.flagged[row])
    prediction = "predicted bad" if is_bad else "predicted good"
    if rule_set.combination is Combination.POINTS:
        terms = [rule.weight for rule in fired]
        linear = [score - rule_set.base - sum(terms)] if rule_set.linear_terms else []
        added = "".join(f" {'−' if term < 0 else '+'} {abs(term):.4g}" for term in terms + linear)
        chance = percent(probability(scores.score)[row])
        total = (
            f"{rule_set.base:.4g} to start{added} from linear terms = {score:.4g} points"
            if linear
            else f"{rule_set.base:.4g} to start{added} = {score:.4g} points"
        )
        decision = (
            f"That is above {rule_set.cutoff:.4g}: predicted bad."
            if is_bad
            else f"That is not above {rule_set.cutoff:.4g}: predicted good."
        )
        return f"{total}, a probability of bad of {chance}. {decision}"
    if not fired and is_bad:
        return "No rule applies, so the applicant is predicted bad."
    if not fired:
        return "No rule applies, so the applicant is predicted good."
    if rule_set.combination is Combination.FIRST_MATCH:
        if fired[0].predicts_bad:
            return f"{fired[0].id} is the first rule that applies, and it says bad: {prediction}."
        return f"{fired[0].id} is the first rule that applies, and it says good: {prediction}."
    bad, good = (votes[row] for votes in count_votes(rule_set, scores.matches))
    voters = [listing([r.id for r in fired if r.predicts_bad == side]) or "none" for side in (1, 0)]
    result = VOTE_RESULTS[verdict].format(prediction=prediction)
    return f"For bad: {bad:.3g} ({voters[0]}). For good: {good:.3g} ({voters[1]}). {result}"
