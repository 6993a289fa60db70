"""What each column is used for, and why one is set aside."""

from dataclasses import dataclass

from rulegrove.models.settings import DataSettings, Role
from rulegrove.models.table import Column, Kind, Table
from rulegrove.services.data.column_names import english_words, name_words
from rulegrove.services.data.derived import sources_of
from rulegrove.services.data.preparing.identifiers import is_identifier
from rulegrove.services.runtime.phrases import quoted

POSTCODE_WORDS = {"zip", "zipcode", "postcode", "postal", "plz"}
PROTECTED_WORDS = {
    "sex": {"sex", "gender", "geschlecht", "sexe", "sexo"},
    "marital status": {"marital", "marriage", "married", "familienstand"},
    "age": {"age", "birth", "birthdate", "dob", "alter", "edad"},
    "origin": {"race", "ethnicity", "ethnic", "nationality", "foreign", "citizenship"},
    "religion": {"religion"},
}
# "Age of the account" is no person's age.
THING_WORDS = {"account", "line", "loan", "credit", "trade", "vehicle", "car", "property", "file"}


@dataclass(frozen=True, slots=True)
class Assignment:
    role: Role
    reason: str = ""  # Why the forest does not get this column.


def assign_roles(table: Table, settings: DataSettings) -> dict[str, Assignment]:
    roles = {column.name: _assign(table, column, settings) for column in table.columns}
    # A derived outcome is given away by the columns that it is computed from.
    telling = set(sources_of(table, [settings.target or ""]))
    for name in telling.difference(settings.roles):
        roles[name] = Assignment(Role.IGNORED, "the outcome is computed from it")
    for column in table.derived:
        if column not in settings.derived:
            roles[column.name] = Assignment(Role.IGNORED, "its formula was removed")
        elif roles[column.name].role.is_input:
            roles[column.name] = (
                _inherited(table, column.name, settings, telling) or roles[column.name]
            )
    return roles


def input_columns(table: Table, settings: DataSettings) -> list[str]:
    return [name for name, given in assign_roles(table, settings).items() if given.role.is_input]


def columns_with_role(table: Table, settings: DataSettings, role: Role) -> list[str]:
    return [name for name, given in assign_roles(table, settings).items() if given.role is role]


def looks_protected(name: str) -> str | None:
    """The protected trait that a column's name suggests."""
    words = set(english_words(name))
    if words & THING_WORDS:
        return None
    return next((trait for trait, known in PROTECTED_WORDS.items() if words & known), None)


def protected_trait(table: Table, name: str) -> str | None:
    """The trait that a column's name suggests, or that of a column that it is computed from."""
    return next(filter(None, map(looks_protected, (name, *sources_of(table, [name])))), None)


def _inherited(
    table: Table, name: str, settings: DataSettings, telling: set[str]
) -> Assignment | None:
    """A derived column is no way round a column that rules must not use."""
    sources = sources_of(table, [name])
    for source in sources:
        if settings.roles.get(source) is Role.PROTECTED:
            return Assignment(
                Role.PROTECTED, f"it is made from {quoted(source)}, which is protected"
            )
    if settings.target in sources:
        return Assignment(Role.IGNORED, "it is made from the outcome")
    for source in () if name in settings.roles else sources:
        role = settings.roles.get(source)
        if role is Role.IGNORED and source in settings.leak_reasons:
            return Assignment(role, f"it is made from {quoted(source)}, a suspected leak")
        if role is Role.WEIGHT or (role is None and source in telling):
            return Assignment(
                Role.IGNORED, f"it is made from {quoted(source)}, which tells the outcome"
            )
    return None


def _assign(table: Table, column: Column, settings: DataSettings) -> Assignment:
    if column.name == settings.target:
        return Assignment(Role.TARGET, "it is the outcome")
    if settings.split == "date" and column.name == settings.split_column:
        return Assignment(Role.DATE, "it splits training from test rows")
    chosen = settings.roles.get(column.name)
    if chosen is None or chosen is Role.TARGET:
        return _default(table, column, settings)
    if chosen.is_input and column.kind is Kind.DATE:
        return Assignment(Role.DATE, "a rule on a calendar date would not hold next year")
    if chosen is Role.IGNORED and (reason := settings.leak_reasons.get(column.name)):
        return Assignment(chosen, f"it is a suspected leak, as {reason}")
    if chosen is Role.WEIGHT:
        return Assignment(chosen, "it holds the rows' weights")
    if chosen is Role.EXISTING_SCORE:
        return Assignment(chosen, "it is an existing score, kept to compare with")
    return Assignment(chosen, "" if chosen.is_input else f"you marked it as {chosen}")


def _default(table: Table, column: Column, settings: DataSettings) -> Assignment:
    n_rows = len(table) + table.rows_removed
    present = n_rows - column.missing
    if present == 0:
        return Assignment(Role.IGNORED, "it is empty")
    if column.missing > settings.max_empty_share * n_rows:
        return Assignment(Role.IGNORED, f"{column.missing / n_rows:.1%} of it is empty")
    if column.distinct == 1 and column.missing == 0:
        return Assignment(Role.IGNORED, "every row has the same value")
    if column.kind is Kind.DATE:
        return Assignment(Role.DATE, "it holds dates")
    words = (english_words if settings.find_identifiers else name_words)(column.name)
    if is_identifier(table, column, words, settings.find_identifiers):
        return Assignment(Role.IDENTIFIER, "it looks like an identifier")
    if POSTCODE_WORDS & set(words):
        return Assignment(Role.IGNORED, "it holds postcodes, which can stand in for origin")
    if column.kind is Kind.TEXT:
        return Assignment(Role.IGNORED, "it holds free text")
    return Assignment(Role.FEATURE)
