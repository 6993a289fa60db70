"""Rows repeat themselves, so each distinct one is worked on only once."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask

BETWEEN_RULES = "; "
MAX_KEY = 1 << 62


def distinct_rows(
    digits: Iterable[tuple[np.ndarray, int]], n_rows: int
) -> tuple[Integers, Integers]:
    """From columns of digits, each with its base: a row of each kind, and every row's kind."""
    keys, size = np.zeros(n_rows, dtype=np.int64), 1
    for digit, base in digits:
        if size * base > MAX_KEY:
            keys, size = pd.factorize(keys)[0].astype(np.int64), n_rows
        keys *= base
        keys += digit
        size *= base
    kinds, distinct = pd.factorize(keys)
    examples = np.zeros(len(distinct), dtype=np.int64)
    examples[kinds] = np.arange(n_rows)
    return examples, kinds


def as_digits(answers: Iterable[Mask]) -> Iterable[tuple[np.ndarray, int]]:
    """Eight answers to a digit."""
    answers = iter(answers)
    while some := list(islice(answers, 8)):
        digit = some[0].astype(np.uint8)
        for answer in some[1:]:
            digit += digit
            digit += answer.view(np.uint8)
        yield digit, 1 << len(some)


def names_met(names: Sequence[str], matches: Mask) -> pd.Categorical:
    """Such as "R1; R4", from names x rows."""
    examples, kinds = distinct_rows(as_digits(matches), matches.shape[1])
    listed = np.array(names, dtype=object)
    texts = [BETWEEN_RULES.join(listed[met]) for met in matches[:, examples].T]
    return categoricals(texts, [kinds])[0]


def joined_texts(columns: Sequence[pd.Categorical], between: str) -> pd.Categorical:
    """Each row's texts, without empty ones and repeats. The columns share their categories."""
    texts, picks = columns[0].categories.to_numpy(), np.array([c.codes for c in columns])
    examples, kinds = distinct_rows(((pick, len(texts)) for pick in picks), picks.shape[1])
    lines = (dict.fromkeys(filter(None, row)) for row in texts[picks[:, examples].T].tolist())
    return categoricals([between.join(line) for line in lines], [kinds])[0]


def categoricals(texts: Sequence[str], picks: Iterable[Integers]) -> list[pd.Categorical]:
    """One for each array of positions in `texts`, which may repeat themselves."""
    places, distinct = pd.factorize(pd.Index(texts, dtype="str"))
    kind = pd.CategoricalDtype(distinct)
    places = places.astype(np.min_scalar_type(-len(distinct) - 1))
    return [pd.Categorical.from_codes(places[pick], dtype=kind, validate=False) for pick in picks]
