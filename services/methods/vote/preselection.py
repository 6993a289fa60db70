"""Keep the rules that are among the best by at least two of three measures."""

import math
from collections.abc import Sequence

import numpy as np

from rulegrove.models.arrays import Integers
from rulegrove.models.messages import Message
from rulegrove.services.data.metrics import wilson_interval
from rulegrove.services.methods.vote.candidates import Candidate


def count_marks(rules: Sequence[Candidate], phi: float, prefer_wide: bool = False) -> Integers:
    """Per rule, how many of the rankings by precision, coverage and shortness have it on top."""
    precision = -np.array(
        [wilson_interval(r.correct, r.matched)[0] if prefer_wide else r.precision for r in rules]
    )
    coverage = np.array([-rule.matched for rule in rules])
    length = np.array([rule.length for rule in rules])
    n_marked = math.ceil(round(phi * len(rules), 9))  # 0.15 * 20 is a hair above 3.
    marks = np.zeros(len(rules), dtype=np.int64)
    for keys in (
        (precision, coverage, length),
        (coverage, precision, length),
        # Lengths tie often. Settled by precision, a tiny pure leaf gets two marks for one merit.
        (length, coverage, precision) if prefer_wide else (length, precision, coverage),
    ):
        marks[np.lexsort(keys[::-1])[:n_marked]] += 1
    return marks


def preselect(
    rules: Sequence[Candidate], phi: float, prefer_wide: bool = False
) -> tuple[list[Candidate], list[int], tuple[str, ...]]:
    """The candidates, their marks, and notes for the user."""
    marks = count_marks(rules, phi, prefer_wide).tolist()
    chosen = [i for i, count in enumerate(marks) if count >= 2]
    notes: list[str] = []
    for says_bad, none, added in (
        (False, Message.NO_RULE_FOR_GOOD, Message.GOOD_RULE_ADDED),
        (True, Message.NO_RULE_FOR_BAD, Message.BAD_RULE_ADDED),
    ):
        own = [i for i, rule in enumerate(rules) if rule.predicts_bad == says_bad]
        if not own:
            notes.append(none())
        elif all(marks[i] < 2 for i in own):
            chosen.append(max(own, key=lambda i: (marks[i], rules[i].precision)))
            notes.append(added())
    return [rules[i] for i in chosen], [marks[i] for i in chosen], tuple(notes)
