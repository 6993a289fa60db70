"""The text of a column's cells, kept once for each distinct value."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rulegrove.models.arrays import Integers, Mask, Numbers

# Precedes the text of a number that the file stored as a number, so no decimal mark is in doubt.
STORED = "\x01"
DAYS = "days"  # The unit of a column that the file stores as lengths of time.
MISSING_WORDS = frozenset(
    {"", "?", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "nat", "null", "(null)"}
    | {"<null>", "[null]", "\\n", "#null!", "#nv", "(blank)"}
)
# These can be labels, but among numbers or dates they can only mean a missing value.
MISSING_AMONG_VALUES = MISSING_WORDS | {
    "none",
    "missing",
    "unknown",
    "nil",
    "n/d",
    "k.a.",
    "not available",
}
MISSING_AMONG_VALUES |= {".", "..", "-", "--", "---", "–", "—", "$-", "$ -", "0000-00-00"}
_PADDING = " \t\r\n\x00\xa0\u2007\u202f\u200b\u3000\ufeff"


@dataclass(frozen=True, eq=False)
class Cells:
    text: pa.Array  # The distinct values, trimmed; "" for an empty cell.
    stored: Mask  # Which of them the file held as numbers.
    counts: Integers  # The rows that have each.
    codes: np.ndarray  # For each row, its place in `text`.

    def among(self, spellings: Collection[str]) -> Mask:
        """For words and signs, not numbers. Letter case is ignored."""
        found, words = np.zeros(len(self.text), bool), self.text.filter(~self.are_digits)
        listed = pa.array(list(spellings), pa.string())
        found[~self.are_digits] = mask(pc.is_in(pc.utf8_lower(words), listed))
        return found

    @cached_property
    def may_be_values(self) -> Mask:
        """Short and with a digit: only these are worth trying as numbers or dates."""
        short = mask(pc.less(pc.binary_length(self.text), 60))
        others = matches_among(self.text, "(?s).*[0-9０-９].*", short & ~self.are_digits)
        return (short & self.are_digits) | others

    @cached_property
    def are_digits(self) -> Mask:
        """With one point at most. Most cells are, and need no slower test."""
        return mask(
            pc.ascii_is_decimal(pc.replace_substring(self.text, ".", "", max_replacements=1))
        )

    def rows(self, chosen: Mask) -> int:
        return int(self.counts[chosen].sum())


def distinct_cells(column: pa.Array | pa.ChunkedArray) -> Cells:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_null(column.type):
        column = column.cast(pa.string())
    encoded = pc.dictionary_encode(column, null_encoding="encode")
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    text = as_text(encoded.dictionary)
    if _holds_numbers(column.type):
        stored = np.ones(len(text), bool)
    else:
        stored = mask(pc.starts_with(text, STORED))
    text = pc.utf8_trim(text, _PADDING + STORED)
    if mask(pc.starts_with(text, '="')).any():  # How exports keep leading zeros in Excel.
        text = pc.replace_substring_regex(text, '^="(.*)"$', r"\1")
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.utf8_normalize(text, "NFC")
    codes = encoded.indices.to_numpy()
    return Cells(text, stored, np.bincount(codes, minlength=len(text)), codes)


def as_text(values: pa.Array) -> pa.Array:
    """Any plain column as text, with "" for a missing value."""
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    if pa.types.is_duration(values.type):
        days = values.to_numpy(zero_copy_only=False) / np.timedelta64(1, "D")
        values = pa.array(days, from_pandas=True)
    if pa.types.is_timestamp(values.type):
        clock = pc.local_timestamp(values).cast(pa.timestamp("s"), safe=False)
        return pc.replace_substring(clock.cast(pa.string()), " 00:00:00", "").fill_null("")
    text = values.cast(pa.string())
    if pa.types.is_float64(values.type):
        # A long account number is to be written in full, not as 1.2e+11.
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 1e15))
        digits = pc.if_else(whole, values, 0.0).cast(pa.int64()).cast(pa.string())
        text = pc.if_else(whole, digits, text)
    elif pa.types.is_decimal(values.type):  # The code 7 is not 7.0000, and 0 not 0E-18.
        text = pc.replace_substring_regex(
            text, r"^(-?\d+)(?:\.0*|(\.\d*?)0+)$|^(0)E-\d+$", r"\1\2\3"
        )
    return text.fill_null("") if text.null_count else text


def as_written(values: pa.Array) -> pa.Array:
    text = as_text(values)
    return pc.utf8_ltrim(text, STORED) if may_contain(text, STORED) else text


def may_contain(text: pa.Array, signs: str) -> bool:
    """False if no cell has any of these ASCII signs. Far quicker than asking cell by cell."""
    content = bytes(text.buffers()[2] or b"")
    return any(sign.encode() in content for sign in signs)


def tidy(cell: str) -> str:
    return cell.strip(_PADDING + STORED)


def mask(flags: pa.Array) -> Mask:
    return np.array(
        (flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False)
    )


def matches(text: pa.Array, pattern: str) -> Mask:
    return mask(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def matches_among(text: pa.Array, pattern: str, candidates: Mask) -> Mask:
    """As `matches`, for when a cheaper test has ruled out most cells."""
    found = np.zeros(len(text), bool)
    if candidates.any():
        found[candidates] = matches(text.filter(candidates), pattern)
    return found


def floats(text: pa.Array, readable: Mask) -> Numbers:
    """The chosen values as numbers, and NaN for the others."""
    values = np.full(len(text), np.nan)
    values[readable] = text.filter(readable).cast(pa.float64()).to_numpy()
    return values


def _holds_numbers(stored_as: pa.DataType) -> bool:
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration)
    return any(test(stored_as) for test in tests)
