"""What every export must know to read categories as RuleGrove does."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from rulegrove.models.rules import CategorySet
from rulegrove.models.table import Kind, category_key, kind_of
from rulegrove.services.data.derived import formulas_needed, raw_columns
from rulegrove.services.data.formulas.parsing import Formula
from rulegrove.services.data.reading.values.categories import (
    plain_number,
    to_categories,
    to_text,
    with_value_labels,
)
from rulegrove.services.data.reading.values.cells import MISSING_WORDS, distinct_cells
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.knock_outs import formula_of
from rulegrove.services.policy.deciding.reference import known_categories

OUTER_SPACES = " \t\n\r\u00a0\u3000"  # The last two: the no-break and the Chinese space.
MAX_DECIMALS = 38
YES_AND_NO = (("true", "false"), ("yes", "no"), ("t", "f"), ("y", "n"))


@dataclass(frozen=True, slots=True)
class Spellings:
    labels: tuple[str, ...]  # Those that a rule or a formula names.
    missing_values: tuple[str, ...]  # Keys that stand for a missing value.
    codes: dict[str, str]  # How a number column prints a code, such as 7.0, and its label, 007.
    flags: dict[str, str]  # The same for a column of yes and no that was loaded as a boolean.
    decimals: dict[str, str]  # Each number whose label it is with any count of trailing zeros.

    @property
    def stand_ins(self) -> dict[str, str]:
        return self.codes | self.flags

    @property
    def forms_of_stand_ins(self) -> dict[str, list[str]]:
        forms: dict[str, list[str]] = {}
        for form, key in self.stand_ins.items():
            forms.setdefault(key, []).append(form)
        return forms

    @property
    def cased_beyond_ascii(self) -> list[str]:
        """The labels on whose lower case engines may differ."""
        return [
            label
            for label in self.labels
            if any(not letter.isascii() and letter.lower() != letter.upper() for letter in label)
        ]


def spellings(policy: Deployed, column: str) -> Spellings:
    named = {category_key(label): label for label in _named_categories(policy, column)}
    known = {category_key(label) for label in _known_categories(policy, column)}
    coded = value_labels(policy, column)
    numbers = [*filter(None, dict.fromkeys(map(plain_number, [*named, *coded])))]
    whole = [
        f"{number}{zeros}" for number in numbers if "." not in number for zeros in (".0", ".00")
    ]
    codes = _named_by(policy, column, [*numbers, *whole, *map(category_key, coded)], named)
    padded = {decimal_form(number, MAX_DECIMALS): number for number in numbers}
    decimals = {padded[form]: key for form, key in _named_by(policy, column, padded, named).items()}
    missing_values = tuple(sorted(MISSING_WORDS - known))
    return Spellings(tuple(named.values()), missing_values, codes, _flags(known), decimals)


def value_labels(policy: Deployed, column: str) -> dict[str, str]:
    """Empty where a code is also a category's name, since a table could then mean either."""
    labels = policy.project.table.value_labels.get(column, {})
    return labels if labels.keys().isdisjoint(_known_categories(policy, column)) else {}


def decimal_form(number: str, places: int) -> str:
    whole, _, fraction = number.partition(".")
    return f"{whole}.{fraction:0<{places}}"


def _named_by(
    policy: Deployed, column: str, forms: Iterable[str], named: Collection[str]
) -> dict[str, str]:
    """The key of the named category that each form is read as, where that is not the form."""
    forms = list(forms)
    read = as_read(policy, column, pd.Series(forms, dtype="str"))
    keys = [category_key(label) if isinstance(label, str) else "" for label in read]
    return {form: key for form, key in zip(forms, keys, strict=True) if form != key in named}


def as_read(policy: Deployed, column: str, texts: pd.Series) -> pd.Categorical:
    """The labels that these cells would be in a file that is scored."""
    cells = distinct_cells(pa.array(texts.astype("str"), pa.string()))
    if _is_free_text(policy, column):
        return pd.Categorical(to_text(cells))
    if labels := value_labels(policy, column):
        cells = with_value_labels(cells, labels)
    return pd.Categorical(to_categories(cells, _known_categories(policy, column)))


def listed_keys(condition: CategorySet) -> list[str]:
    return list(dict.fromkeys(map(category_key, condition.labels)))


def case_forms(label: str) -> list[str]:
    """The usual ways to write a label, all of which RuleGrove takes for it."""
    key, label = category_key(label), label.strip()
    forms = [label, label.upper(), label.title(), key.upper(), key.title()]
    forms = [unicodedata.normalize(way, form) for form in forms for way in ("NFC", "NFD")]
    return [form for form in dict.fromkeys(forms) if category_key(form) == key]


def formulas_of(policy: Deployed) -> list[Formula]:
    """Those of its derived columns, knock-outs and outputs."""
    derived = formulas_needed(policy.project.table, policy.all_columns)
    return [*derived.values(), *map(formula_of, (*policy.knock_outs, *policy.outputs))]


def _named_categories(policy: Deployed, column: str) -> Iterator[str]:
    """Also those that it may be compared with by way of a derived column."""
    table = policy.project.table
    for tested, tests in policy.conditions.items():
        if column in raw_columns(table, [tested]):
            yield from (x for test in tests if isinstance(test, CategorySet) for x in test.labels)
    for formula in formulas_of(policy):
        if column in raw_columns(table, formula.columns):
            yield from (node.name for node in formula.tree.walk() if node.is_string)


def _flags(known: set[str]) -> dict[str, str]:
    for yes, no in YES_AND_NO:
        if known and known <= {yes, no}:
            forms = {"true": yes, "1": yes, "false": no, "0": no}
            return {form: key for form, key in forms.items() if form != key}
    return {}


def _is_free_text(policy: Deployed, column: str) -> bool:
    return kind_of(policy.project.table.frame[column]) is Kind.TEXT


def _known_categories(policy: Deployed, column: str) -> list[str]:
    if _is_free_text(policy, column):
        return []
    return known_categories(policy.project.table, policy.context.dataset, column)
