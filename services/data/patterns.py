"""Rows repeat themselves, so each distinct one is worked on only once."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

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
    met = matches.take(examples, axis=1).T
    return categoricals(_lists(names, met.nonzero()[1], met.sum(axis=1), BETWEEN_RULES), [kinds])[0]


def joined_texts(columns: Sequence[pd.Categorical], between: str) -> pd.Categorical:
    """Each row's texts, without empty ones and repeats. The columns share their categories."""
    texts = columns[0].categories.tolist()
    examples, kinds = distinct_rows(((c.codes, len(texts)) for c in columns), len(columns[0]))
    picks = np.column_stack([column.codes.take(examples) for column in columns])
    is_repeat = np.tril(picks[:, :, None] == picks[:, None, :], -1).any(axis=2)
    is_told = np.array([*map(bool, texts)]).take(picks) & ~is_repeat
    return categoricals(_lists(texts, picks[is_told], is_told.sum(axis=1), between), [kinds])[0]


def _lists(texts: Sequence[str], picks: Integers, lengths: Integers, between: str) -> pa.Array:
    """One text for each length, joined from that many of the picks."""
    offsets = np.concatenate([[0], lengths.cumsum()])
    items = pa.array(texts, pa.large_string()).take(picks)
    lists = pa.LargeListArray.from_arrays(offsets, items)
    return pc.binary_join(lists, pa.scalar(between, pa.large_string()))


def categoricals(
    texts: Sequence[str] | pa.Array, picks: Iterable[Integers]
) -> list[pd.Categorical]:
    """One for each array of positions in `texts`, which may repeat themselves."""
    places, distinct = pd.factorize(pd.Index(pd.array(texts, dtype="str")))
    kind = pd.CategoricalDtype(distinct)
    places = places.astype(np.min_scalar_type(-len(distinct) - 1))
    return [pd.Categorical.from_codes(places.take(p), dtype=kind, validate=False) for p in picks]
