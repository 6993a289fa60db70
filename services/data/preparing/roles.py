"""What each column is used for, and why one is set aside."""

import re
from dataclasses import dataclass

import numpy as np

from rulegrove.models.settings import DataSettings, Role
from rulegrove.models.table import Column, Kind, Table

IDENTIFIER_WORDS = {"id", "key", "uuid", "guid", "identifier", "编号"}
SERIAL_WORDS = {"number", "no", "nr", "num", "ref", "reference", "index", "row"}
POSTCODE_WORDS = {"zip", "zipcode", "postcode", "postal", "plz"}
PROTECTED_WORDS = {
    "sex": {"sex", "gender", "geschlecht", "sexe", "sexo", "性别"},
    "marital status": {"marital", "marriage", "married", "familienstand", "婚姻", "婚姻状况"},
    "age": {"age", "birth", "birthdate", "dob", "alter", "edad", "年龄"},
    "origin": {"race", "ethnicity", "ethnic", "nationality", "foreign", "citizenship", "民族"},
}
# "Age of the account" is no person's age.
THING_WORDS = {"account", "line", "loan", "credit", "trade", "vehicle", "car", "property", "file"}
ROWS_TO_SPOT_A_SERIAL = 30


@dataclass(frozen=True, slots=True)
class Assignment:
    role: Role
    reason: str = ""  # Why the forest does not get this column.


def assign_roles(table: Table, settings: DataSettings) -> dict[str, Assignment]:
    return {column.name: _assign(table, column, settings) for column in table.columns}


def input_columns(table: Table, settings: DataSettings) -> list[str]:
    return [name for name, given in assign_roles(table, settings).items() if given.role.is_input]


def columns_with_role(table: Table, settings: DataSettings, role: Role) -> list[str]:
    return [name for name, given in assign_roles(table, settings).items() if given.role is role]


def looks_protected(name: str) -> str | None:
    """The protected trait that a column's name suggests."""
    words = set(name_words(name))
    if words & THING_WORDS:
        return None
    return next((trait for trait, known in PROTECTED_WORDS.items() if words & known), None)


def name_words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W_]+", spaced.lower())


def _assign(table: Table, column: Column, settings: DataSettings) -> Assignment:
    if column.name == settings.target:
        return Assignment(Role.TARGET, "it is the outcome")
    if settings.split == "date" and column.name == settings.split_column:
        return Assignment(Role.DATE, "it splits training from test rows")
    chosen = settings.roles.get(column.name)
    if chosen is None or chosen is Role.TARGET:
        return _default(table, column, settings.max_empty_share)
    if chosen.is_input and column.kind is Kind.DATE:
        return Assignment(Role.DATE, "a rule on a calendar date would not hold next year")
    return Assignment(chosen, "" if chosen.is_input else f"you marked it as {chosen}")


def _default(table: Table, column: Column, max_empty_share: float) -> Assignment:
    n_rows = len(table) + table.rows_removed
    present = n_rows - column.missing
    if present == 0:
        return Assignment(Role.IGNORED, "it is empty")
    if column.missing > max_empty_share * n_rows:
        return Assignment(Role.IGNORED, f"{column.missing / n_rows:.1%} of it is empty")
    if column.distinct == 1 and column.missing == 0:
        return Assignment(Role.IGNORED, "every row has the same value")
    if column.kind is Kind.DATE:
        return Assignment(Role.DATE, "it holds dates")
    if _identifies_rows(table, column, present):
        return Assignment(Role.IDENTIFIER, "it looks like an identifier")
    if POSTCODE_WORDS & set(name_words(column.name)):
        return Assignment(Role.IGNORED, "it holds postcodes, which can stand in for origin")
    if column.kind is Kind.TEXT:
        return Assignment(Role.IGNORED, "it holds free text")
    return Assignment(Role.FEATURE)


def _identifies_rows(table: Table, column: Column, present: int) -> bool:
    last_word = (name_words(column.name) or [""])[-1]
    if last_word in IDENTIFIER_WORDS and column.distinct > min(0.5 * present, 100):
        return True
    if column.distinct < 0.98 * present or present < ROWS_TO_SPOT_A_SERIAL:
        return False
    values = table.frame[column.name].iloc[:2000].dropna()
    if len(values) < 2:
        return False
    if column.kind is not Kind.NUMBER:
        return not values.astype("str").str.contains(" ").any()
    numbers = values.to_numpy()
    if np.any(numbers != np.round(numbers)):
        return False
    # An amount can be all distinct too, but it does not count up in steps of one.
    return last_word in SERIAL_WORDS or bool(np.mean(np.diff(numbers) == 1) > 0.5)
