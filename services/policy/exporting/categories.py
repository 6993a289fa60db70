"""What every export must know to read labels as RuleGrove does."""

from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from rulegrove.models.rules import CategorySet
from rulegrove.models.table import category_key
from rulegrove.services.data.reading.categories import to_categories
from rulegrove.services.data.reading.cells import MISSING_WORDS, distinct_cells
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.reference import known_categories

OUTER_SPACES = " \t\n\r\u00a0\u3000"  # The last two: the no-break and the Chinese space.
YES_AND_NO = (("true", "false"), ("yes", "no"), ("t", "f"), ("y", "n"))


@dataclass(frozen=True, slots=True)
class Spellings:
    labels: tuple[str, ...]  # Those that a rule names.
    missing_values: tuple[str, ...]  # Keys that stand for a missing value.
    codes: dict[str, str]  # How a number column prints a code, such as 7.0, and its label, 007.
    flags: dict[str, str]  # The same for a column of yes and no that was loaded as a boolean.

    @property
    def stand_ins(self) -> dict[str, str]:
        return self.codes | self.flags


def spellings(policy: Deployed, column: str) -> Spellings:
    tests = [test for test in policy.conditions[column] if isinstance(test, CategorySet)]
    named = {category_key(label): label for test in tests for label in test.labels}
    known = {category_key(label) for label in _known_categories(policy, column)}
    numbers = [key for key in named if key.removeprefix("-").isdecimal() and key.isascii()]
    printed = [f"{int(key)}{decimals}" for key in numbers for decimals in ("", ".0", ".00")]
    read = as_read(policy, column, pd.Series(printed, dtype="str"))
    codes = {
        form: key for form, key in zip(printed, read, strict=True) if key in named and form != key
    }
    return Spellings(
        tuple(named.values()), tuple(sorted(MISSING_WORDS - known)), codes, _flags(known)
    )


def as_read(policy: Deployed, column: str, texts: pd.Series) -> pd.Categorical:
    """The labels that these cells would be in a file that is scored."""
    cells = distinct_cells(pa.array(texts.astype("str"), pa.string()))
    return pd.Categorical(to_categories(cells, _known_categories(policy, column)))


def listed_keys(condition: CategorySet) -> list[str]:
    return list(dict.fromkeys(map(category_key, condition.labels)))


def _flags(known: set[str]) -> dict[str, str]:
    for yes, no in YES_AND_NO:
        if known and known <= {yes, no}:
            forms = {"true": yes, "1": yes, "false": no, "0": no}
            return {form: key for form, key in forms.items() if form != key}
    return {}


def _known_categories(policy: Deployed, column: str) -> list[str]:
    return known_categories(policy.project.table, policy.context.dataset, column)
