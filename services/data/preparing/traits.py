"""Columns that say who a person is, or where they live, known by their names and their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from rulegrove.models.table import Kind, Table, kind_of
from rulegrove.services.data.derived import sources_of
from rulegrove.services.data.preparing.ordered_categories import order_by_spelling
from rulegrove.services.data.preparing.vocabulary import (
    has,
    is_about_a_thing,
    plain,
    sections,
    split_terms,
    stands_alone,
    terms,
)

MAX_TRAIT_CATEGORIES = 12
MIN_STATES, MAX_STATES = 5, 70
SAMPLED_ROWS = 5000
ADULT_AGES = (16, 110)
MEDIAN_AGES = (25, 70)


class AgeScale(Enum):
    HIGHER_IS_OLDER = auto()
    HIGHER_IS_YOUNGER = auto()  # A year of birth, or days counted backwards.
    NO_ORDER = auto()


@dataclass(frozen=True, slots=True)
class Traits:
    protected: str | None
    is_postcode: bool
    is_place: bool
    age: AgeScale | None


# Roles are assigned anew after each click, and a table never changes.
_KNOWN: WeakKeyDictionary[Table, dict[str, Traits]] = WeakKeyDictionary()


def traits_of(table: Table, name: str) -> Traits:
    known = _KNOWN.setdefault(table, {})
    if name not in known:
        values = table.frame[name]
        known[name] = Traits(
            trait_of(values), holds_postcodes(values), holds_places(values), age_scale(table, name)
        )
    return known[name]


def trait_of(values: pd.Series) -> str | None:
    name, traits = plain(str(values.name)), sections()["protected"]
    if stands_alone(name, "age", "alone"):  # A senior citizen is no nationality.
        return None
    for trait in traits:
        if _is_named(name, "protected", trait):
            return str(trait)
    categories = _categories(values, MAX_TRAIT_CATEGORIES)
    if any(has(category, "protected", "public assistance", "names") for category in categories):
        return "public assistance"
    return next((trait for trait in traits if _are_values_of(trait, categories)), None)


def holds_postcodes(values: pd.Series) -> bool:
    name = plain(str(values.name))
    return has(name, "postcode", "names") and not has(name, "postcode", "unless")


def holds_places(values: pd.Series) -> bool:
    """Where someone lives, and not where a branch or an employer is."""
    name, categories = plain(str(values.name)), _categories(values, MAX_STATES)
    if _is_named(name, "place"):
        return not any(has(category, "place", "unless_values") for category in categories)
    states = sum(bool(terms("place", "states").fullmatch(category)) for category in categories)
    return states >= max(MIN_STATES, 0.9 * len(categories)) and not is_about_a_thing(name)


def is_birth_date(name: str) -> bool:
    return has(plain(name), "age", "birth")


def age_scale(table: Table, name: str) -> AgeScale | None:
    """None unless the column holds a person's age, or is computed from one."""
    sources = sources_of(table, [name])
    sample = {column: table.frame[column].iloc[:SAMPLED_ROWS] for column in (name, *sources)}
    values, scales = sample[name], {source: _named_scale(sample[source]) for source in sources}
    source = next((source for source, scale in scales.items() if scale), None)
    if kind_of(values) is Kind.CATEGORY and (source or _named_scale(values)):
        # A formula's bands are taken at their word only if it reads nothing but the age.
        is_ordered = len(sources) < 2 and order_by_spelling(list(values.cat.categories))
        scale = scales[source] if source else _named_scale(values)
        return scale if is_ordered else AgeScale.NO_ORDER
    if source is None:
        return _named_scale(values)
    ages = sample[source]
    is_comparable = kind_of(values) is Kind.NUMBER and kind_of(ages) in (Kind.NUMBER, Kind.DATE)
    if is_comparable and (sign := _direction(ages, values)):
        is_older = (sign > 0) == (scales[source] is AgeScale.HIGHER_IS_OLDER)
        return AgeScale.HIGHER_IS_OLDER if is_older else AgeScale.HIGHER_IS_YOUNGER
    is_plain_age = stands_alone(plain(name), "age", "names")
    return AgeScale.HIGHER_IS_OLDER if is_plain_age else AgeScale.NO_ORDER


def _is_named(name: str, *section: str) -> bool:
    return has(name, *section, "names") or stands_alone(name, *section, "alone")


def _named_scale(values: pd.Series) -> AgeScale | None:
    name, kind = plain(str(values.name)), kind_of(values)
    name = terms("age", "moment").split(name)[0] or name
    numbers = values.dropna() if kind is Kind.NUMBER else pd.Series([], dtype=float)
    if trait_of(values) or is_about_a_thing(name):
        return None
    if has(name, "age", "birth"):
        is_time_since = len(numbers) and numbers.min() >= 0 and not _are_dates(numbers)
        if has(name, "never", "time") and is_time_since and numbers.median() > ADULT_AGES[0]:
            return AgeScale.HIGHER_IS_OLDER
        return AgeScale.HIGHER_IS_YOUNGER
    if stands_alone(name, "age", "alone"):
        return AgeScale.HIGHER_IS_OLDER
    if not has(name, "age", "names"):
        return None
    is_flag = len(numbers) > 0 and numbers.isin((0, 1)).all()
    if not (stands_alone(name, "age", "names") or is_flag or _are_adult_ages(numbers)):
        return None
    is_reversed = has(name, "age", "younger") or (len(numbers) > 0 and numbers.max() < 0)
    return AgeScale.HIGHER_IS_YOUNGER if is_reversed else AgeScale.HIGHER_IS_OLDER


def _are_dates(numbers: pd.Series) -> bool:
    """Years, or years with months and days, such as 1984 and 19840317."""
    return any(1900 <= numbers.median() / scale < 2100 for scale in (1, 100, 10_000))


def _are_adult_ages(numbers: pd.Series) -> bool:
    low, median, high = numbers.quantile([0.05, 0.5, 0.95])
    is_within = ADULT_AGES[0] <= low and high <= ADULT_AGES[1]
    return bool(is_within and MEDIAN_AGES[0] <= median <= MEDIAN_AGES[1])


def _direction(ages: pd.Series, values: pd.Series) -> int:
    """1 if the values rise with the ages, -1 if they fall, and 0 if they do neither."""
    ranks = pd.DataFrame({"age": ages.rank(), "value": values.rank()}).dropna()
    steps = np.diff(ranks.sort_values("age")["value"])
    if not steps.any():
        return 0
    if (steps >= 0).all() or (steps <= 0).all():
        return int(np.sign(steps.sum()))
    # An age on the day of application follows the date of birth closely, but not exactly.
    correlation = ranks["age"].corr(ranks["value"])
    return int(np.sign(correlation)) if abs(correlation) > 0.95 else 0


def _categories(values: pd.Series, most: int) -> list[str]:
    if kind_of(values) is not Kind.CATEGORY or len(values.cat.categories) > most:
        return []
    return [plain(category) for category in values.cat.categories]


def _are_values_of(trait: str, categories: Sequence[str]) -> bool:
    entry = sections()["protected"][trait]
    known = [name for name in categories if not terms("words", "unknown").fullmatch(name)]
    if any(set(known) == set(split_terms(codes)) for codes in entry.get("codes", ())):
        return True
    matches = map(terms("protected", trait, "values").search, known)
    found = [match[0] for match in matches if match]
    is_telling = "values_needed" not in entry or any(
        has(name, "protected", trait, "values_needed") for name in known
    )
    return len(set(found)) >= 2 and len(found) > len(known) / 2 and is_telling
