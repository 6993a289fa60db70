"""For each column of a policy: what applicants are told about it, and how often."""

from dataclasses import dataclass, replace

from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.policy.deciding.decisions import APPROVE
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.reasons import rank_reasons


@dataclass(frozen=True, slots=True)
class ReasonsGiven:
    sentences: tuple[str, ...] = ()
    is_two_sided: bool = False  # High and low values both cost points, and get the one wording.
    main_reason_for: int = 0  # Rows whose first reason has the column's code.


def reasons_given(policy: Deployed, sample: Sample | None) -> dict[str, ReasonsGiven]:
    """By column, in the order of the policy."""
    sentences, dictionary = policy.sentences, policy.dictionary
    triggers = [trigger for reason in policy.reasons.reasons for trigger in reason.triggers]
    given = {}
    for name in policy.columns:
        told = sentences.possible(name)
        for trigger in (trigger for trigger in triggers if trigger.column == name):
            told += sentences.possible_for(trigger)
        is_two_sided = bool(dictionary.entry(name).reason) and sentences.is_two_sided(name)
        given[name] = ReasonsGiven(tuple(dict.fromkeys(told)), is_two_sided)
    if sample is None:
        return given
    frame = sample.frame[list(policy.columns)].take(sample.rows)
    stopped = sample.decisions(policy) != APPROVE
    counts = rank_reasons(policy.reasons, sentences, frame, stopped).codes[0].value_counts()
    return {
        name: replace(own, main_reason_for=int(counts.get(dictionary.code(name), 0)))
        for name, own in given.items()
    }
