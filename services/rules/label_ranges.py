"""Lists of grades in short: "A1" to "C3"."""

import re
from collections.abc import Sequence
from itertools import groupby

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.table import category_key
from rulegrove.services.runtime.phrases import quoted

MIN_LABELS_IN_A_RANGE = 5
GRADE = re.compile(r"([a-z])([1-9]?)")


def describe_labels(column: str, labels: Sequence[str], dictionary: Dictionary | None) -> list[str]:
    """Each in quotes. A range has no gap: a grade that training never saw would not be in it."""
    places = _places(dict(dictionary.orders).get(column, ()) if dictionary else ())
    texts = {label: quoted(label) for label in labels}
    graded = sorted(
        (places[key], label) for label in labels if (key := category_key(label)) in places
    )
    for _, found in groupby(enumerate(graded), lambda pair: pair[1][0] - pair[0]):
        if len(run := [label for _, (_, label) in found]) >= MIN_LABELS_IN_A_RANGE:
            texts |= dict.fromkeys(run, f"{quoted(run[0])} to {quoted(run[-1])}")
    return list(dict.fromkeys(texts.values()))


def _places(order: Sequence[str]) -> dict[str, int]:
    """On the full scale of letters and steps. Empty unless that is the column's order."""
    grades = [grade for label in order if (grade := GRADE.fullmatch(category_key(label)))]
    steps = max((int(grade[2] or 1) for grade in grades), default=1)
    places = {grade[0]: ord(grade[1]) * steps + int(grade[2] or 1) for grade in grades}
    is_the_scale = len(set(places.values())) == len(order) and list(places) == sorted(places)
    return places if is_the_scale else {}
