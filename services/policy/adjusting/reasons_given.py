"""For each column of a policy: what applicants are told about it, and how often."""

from dataclasses import dataclass

from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.policy.deciding.decisions import APPROVE
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.reasons import rank_reasons


@dataclass(frozen=True, slots=True)
class ReasonsGiven:
    sentences: tuple[str, ...] = ()
    lacks_wording: bool = False  # Some of them are drafts.
    is_wording_unused: bool = False  # It might be untrue, or a rule's own takes its place.
    main_reason_for: int = 0  # Rows whose first reason has the column's code.


def reasons_given(policy: Deployed, sample: Sample | None) -> dict[str, ReasonsGiven]:
    """By column, in the order of the policy."""
    letters, counts, given = policy.letters, {}, {}
    if sample is not None:
        frame = sample.frame[list(policy.columns)].take(sample.rows)
        frame = policy.for_knock_outs(frame, sample.scores(policy.rule_set))
        ranked = rank_reasons(letters, frame, sample.decisions(policy) != APPROVE)
        counts = ranked.codes[0].value_counts().to_dict()
    for name in policy.columns:
        told = letters.possible(name)
        texts = tuple(dict.fromkeys(sentence.text for sentence in told))
        given[name] = ReasonsGiven(
            texts,
            any(sentence.is_draft for sentence in told),
            bool(texts) and policy.dictionary.entry(name).reason not in ("", *texts),
            counts.get(policy.dictionary.code(name), 0),
        )
    return given
