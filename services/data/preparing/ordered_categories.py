"""Categories that lie in an order: 0, 1, 2, 3+; 36 and 60 months; A to G; poor to excellent."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import chdtrc

from rulegrove.models.arrays import Numbers
from rulegrove.models.bins import CategoryBins
from rulegrove.models.errors import InputError
from rulegrove.models.table import Table, category_key
from rulegrove.services.runtime.phrases import quoted

MOST_CATEGORIES = 64
MOST_APART = 3  # Such as "unknown", beside those in the order.
LESS = r"<|≤|under|below|less than|up to"
MORE = r">|≥|over|above|more than"
QUANTITY = re.compile(
    rf"[^\w<>≤≥-]*(?:(?P<less>{LESS})|(?P<more>{MORE}))?[^\w-]*"
    r"(?P<number>-?\d+(?:\.\d+)?)(?P<rest>.*)"
)
RANGE_SIGN = re.compile(r"[+<>≤≥~–-]|\bto\b|\bor (?:more|less)\b|以上|以下")
UNIT = re.compile(r"(?!(?:to|or|and|more|less|over)\b)\b[^\W\d]+|(?<=\d)[^\W\d]+")
THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
GRADE = re.compile(r"(?P<letters>([a-z])\2*)(?P<notch>[+-]|\d)?")
RATINGS = ["very poor", "poor", "fair", "below average", "average", "typical", "above average"]
RATINGS += ["good", "very good", "excellent", "very excellent"]
NOTCHES = {"+": -1, "-": 1, None: 0}


def order_by_spelling(categories: Sequence[str]) -> tuple[str, ...]:
    """The categories that read as quantities or as grades, rising; none if too few do."""
    for places in (_quantities(categories), _grades(categories), _ratings(categories)):
        apart = len(categories) - len(places)
        is_plain = len(set(places.values())) == len(places) <= MOST_CATEGORIES
        if is_plain and len(places) > max(apart, 1) and apart <= MOST_APART:
            return tuple(sorted(places, key=places.__getitem__))
    return ()


def spelt_order(table: Table, column: str) -> tuple[str, ...]:
    """For a column that the user has given a direction, and so takes to be ordered."""
    values = table.frame[column]
    is_text = isinstance(values.dtype, pd.CategoricalDtype)
    if is_text and (order := order_by_spelling(list(values.dropna().unique()))):
        return order
    raise InputError(
        f"{quoted(column)} is not a number column, and its values show no order. To give it a "
        "direction, put its categories in order first."
    )


def checked_order(table: Table, column: str, order: Sequence[str]) -> tuple[str, ...]:
    """An order that the user typed, in the column's own spelling."""
    values = table.frame[column]
    if not isinstance(values.dtype, pd.CategoricalDtype):
        raise InputError(f"{quoted(column)} holds no categories, so it cannot be given an order.")
    known = {category_key(name): name for name in values.cat.categories}
    keys = [category_key(name) for name in order]
    if unknown := [name for name, key in zip(order, keys, strict=True) if key not in known]:
        raise InputError(f"{quoted(column)} has no category {quoted(unknown[0])}.")
    if len(set(keys)) < len(keys) or len(keys) == 1 or len(keys) > MOST_CATEGORIES:
        raise InputError(
            f"The order of {quoted(column)} needs 2 to {MOST_CATEGORIES} categories, each once."
        )
    return tuple(known[key] for key in keys)


def recognised_order(
    values: pd.Series, response: Numbers, weights: Numbers | None = None
) -> tuple[str, ...]:
    """Ranges and ratings are taken at their word. Letters and plain numbers may be mere codes, so
    their order counts only if the outcome follows it."""
    found = pd.Categorical(values).remove_unused_categories()
    order = order_by_spelling(list(found.categories))
    if not order or (_quantities(order) and any(RANGE_SIGN.search(name) for name in order)):
        return order
    if len(_ratings(order)) > 2:
        return order
    if response.shape[1] > 1 or all(name.isdecimal() for name in order):
        return ()
    if len(order) == 2:
        return order if _quantities(order) else ()
    codes = found.set_categories(order).codes
    known, weights = codes >= 0, np.ones(len(codes)) if weights is None else weights
    return order if _follows(codes[known], response[known, 0], weights[known]) else ()


def ordered_bins(values: pd.Series, order: Sequence[str]) -> CategoryBins:
    """The order first, then the other categories, then a missing value."""
    counts = values.value_counts()
    seen = {category_key(name): name for name in counts.index[counts > 0]}
    ordered = [seen.pop(key) for key in dict.fromkeys(map(category_key, order)) if key in seen]
    others = [seen[key] for key in sorted(seen)]
    groups = [(name,) for name in ordered]
    groups += [(name,) for name in others] if len(others) <= MOST_APART else [tuple(others)]
    commonest = int(np.argmax([counts[list(group)].sum() for group in groups])) if groups else 0
    has_missing = bool(values.isna().any())
    return CategoryBins(
        str(values.name),
        (*groups, *[()] * has_missing),
        missing_code=len(groups) if has_missing else commonest,
        unseen_code=commonest,
        has_missing=has_missing,
        n_ordered=len(ordered) if len(ordered) > 1 else 0,
    )


def _quantities(categories: Sequence[str]) -> dict[str, tuple[float, ...]]:
    """Each one's place: its first number, and whether it lies below, at or above that."""
    places, units = {}, set[str]()
    for name in categories:
        if found := QUANTITY.fullmatch(THOUSANDS.sub("", category_key(name))):
            rest = found["rest"]
            is_less = found["less"] or "or less" in rest or "以下" in rest
            side = -1 if is_less else 2 if found["more"] else bool(RANGE_SIGN.search(rest))
            places[name] = (float(found["number"]), float(side))
            units.update(unit.removesuffix("s")[:1] for unit in UNIT.findall(rest)[:1])
    return dict(places) if len(units) <= 1 else {}  # 6 months and 1 year do not compare.


def _grades(categories: Sequence[str]) -> dict[str, tuple[float, ...]]:
    places: dict[str, tuple[float, ...]] = {}
    for name in categories:
        if found := GRADE.fullmatch(category_key(name)):
            letters, notch = found["letters"], found["notch"]
            within = NOTCHES[notch] if notch in NOTCHES else int(notch)
            places[name] = (ord(letters[0]), -len(letters), within)
    return places if any(place[0] == ord("a") for place in places.values()) else {}


def _ratings(categories: Sequence[str]) -> dict[str, tuple[float, ...]]:
    words = {name: category_key(name).replace("_", " ") for name in categories}
    return {name: (RATINGS.index(word),) for name, word in words.items() if word in RATINGS}


def _follows(codes: Numbers, response: Numbers, weights: Numbers) -> bool:
    """Whether one direction explains the differences: beyond chance, and nearly all."""
    rows, mean = np.bincount(codes, weights), np.average(response, weights=weights)
    means = np.bincount(codes, weights * response) / rows
    noise = max(np.average((response - mean) ** 2, weights=weights), 1e-12)
    fits = (isotonic_regression(means, weights=rows, increasing=up).x for up in (True, False))
    left = min(rows @ (means - fitted) ** 2 for fitted in fits) / noise
    between = rows @ (means - mean) ** 2 / noise
    return bool(chdtrc(2, between - left) < 0.01 and left < 0.1 * between + len(rows) / 2)
