"""Category labels and free text."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rulegrove.models.arrays import Mask
from rulegrove.models.table import category_key
from rulegrove.services.data.reading.values.cells import MISSING_WORDS, Cells, mask, matches

_WHOLE_NUMBER = r"^(-?\d+)[.,]0{1,2}$"
# Beside these, NA is North America or Namibia.
_PLACES = ("eu", "emea", "apac", "latam", "us", "gb", "za", "bw")


def missing_categories(cells: Cells, known: Sequence[str] | None = None) -> Mask:
    missing_values = cells.among(MISSING_WORDS)
    if known is None:
        # A file that leaves missing cells blank does not write NA for them as well.
        is_code = has_na_among_codes(cells) and cells.among([""]).any()
        is_label = bool(is_code or (cells.among(_PLACES).any() and matches(cells.text, "NA").any()))
    else:
        is_label = "na" in map(category_key, known)
    if is_label:
        missing_values &= ~cells.among(["na"])
    return missing_values


def has_na_among_codes(cells: Cells) -> bool:
    if not mask(pc.equal(cells.text, "NA")).any():
        return False
    others = ~cells.among(MISSING_WORDS)
    return cells.rows(others & matches(cells.text, "[A-Z][A-Z0-9]{1,3}")) > 0.6 * cells.rows(others)


def to_text(cells: Cells) -> pd.Series:
    text = pc.if_else(missing_categories(cells), None, cells.text.cast(pa.large_string()))
    return pd.Series(pd.array(text.take(cells.codes), dtype="str"))


def without_zero_decimals(label: str) -> str:
    """A typed 1.0 or 1,00 as `to_categories` spells it: 1."""
    return re.sub(_WHOLE_NUMBER, r"\1", label)


def with_value_labels(cells: Cells, labels: dict[str, str]) -> Cells:
    """A later file, or a database, may hold the codes for which the project's file had labels."""
    texts = [labels.get(t) or labels.get(plain_number(t), t) for t in cells.text.to_pylist()]
    return replace(cells, text=pa.array(texts, pa.string()))


def to_categories(cells: Cells, known: Sequence[str] | None = None) -> pd.Series:
    """One spelling for each label: the one already known, or else the commonest."""
    missing_values = missing_categories(cells, known)
    spaced = pc.replace_substring(cells.text, "\xa0", " ")
    spellings = pc.replace_substring_regex(spaced, _WHOLE_NUMBER, r"\1").to_pylist()
    rows: dict[str, int] = {}
    for spelling, count, missing in zip(
        spellings, cells.counts.tolist(), missing_values, strict=True
    ):
        if not missing:
            rows[spelling] = rows.get(spelling, 0) + count
    chosen = {category_key(label): label for label in known or ()}
    # A scored file has an apostrophe before a label that a spreadsheet would run.
    chosen = {f"'{key}": x for key, x in chosen.items() if key.startswith(tuple("=@+-"))} | chosen
    by_value = _by_value(known or ())
    for spelling in sorted(rows, key=lambda spelling: (-rows[spelling], spelling)):
        chosen.setdefault(category_key(spelling), by_value.get(plain_number(spelling), spelling))
    labels = pd.Index(sorted({chosen[category_key(spelling)] for spelling in rows}), dtype="str")
    places = labels.get_indexer([chosen.get(category_key(spelling), "") for spelling in spellings])
    return pd.Series(
        pd.Categorical.from_codes(np.where(missing_values, -1, places)[cells.codes], labels)
    )


def _by_value(known: Sequence[str]) -> dict[str, str]:
    """A spreadsheet saves the code 007 as 7, and 1.5 as 1,5. Each is still the known label."""
    alike: dict[str, list[str]] = {}
    for label in known:
        alike.setdefault(plain_number(label), []).append(label)
    return {digits: labels[0] for digits, labels in alike.items() if digits and len(labels) == 1}


def plain_number(label: str) -> str:
    """7 for 007 and for 7.0000, as a DECIMAL column prints it. Empty if it is no number."""
    parts = re.fullmatch(r"(-?)(?=[.,]?[0-9])0*([0-9]*)(?:[.,]([0-9]*?)0*)?", label)
    return f"{parts[1]}{parts[2] or 0}.{parts[3] or ''}".removesuffix(".") if parts else ""
