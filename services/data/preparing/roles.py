"""What each column is used for, and why one is set aside."""

from dataclasses import dataclass

from rulegrove.models.messages import Message
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import Column, Kind, Table
from rulegrove.services.data.column_names import english_words
from rulegrove.services.data.derived import sources_of
from rulegrove.services.data.preparing.identifiers import is_identifier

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
CHOSEN_ROLES = {
    Role.IDENTIFIER: Message.MARKED_IDENTIFIER,
    Role.DATE: Message.MARKED_DATE,
    Role.PROTECTED: Message.MARKED_PROTECTED,
    Role.IGNORED: Message.MARKED_IGNORED,
    Role.WEIGHT: Message.HOLDS_WEIGHTS,
    Role.EXISTING_SCORE: Message.EXISTING_SCORE,
}


@dataclass(frozen=True, slots=True)
class Assignment:
    role: Role
    reason: str = ""  # Why the forest does not get this column.


def assign_roles(table: Table, settings: DataSettings) -> dict[str, Assignment]:
    roles = {column.name: _assign(table, column, settings) for column in table.columns}
    # A derived outcome is given away by the columns that it is computed from.
    telling = set(sources_of(table, [settings.target or ""]))
    for name in telling.difference(settings.roles):
        roles[name] = Assignment(Role.IGNORED, Message.SOURCE_OF_OUTCOME())
    for column in table.derived:
        if column not in settings.derived:
            roles[column.name] = Assignment(Role.IGNORED, Message.FORMULA_REMOVED())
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
            return Assignment(Role.PROTECTED, Message.MADE_FROM_PROTECTED(column=source))
    if settings.target in sources:
        return Assignment(Role.IGNORED, Message.MADE_FROM_OUTCOME())
    for source in () if name in settings.roles else sources:
        role = settings.roles.get(source)
        if role is Role.IGNORED and source in settings.leak_reasons:
            return Assignment(role, Message.MADE_FROM_LEAK(column=source))
        if role is Role.WEIGHT or (role is None and source in telling):
            return Assignment(Role.IGNORED, Message.MADE_FROM_TELLING(column=source))
    return None


def _assign(table: Table, column: Column, settings: DataSettings) -> Assignment:
    if column.name == settings.target:
        return Assignment(Role.TARGET, Message.IS_OUTCOME())
    if settings.split == "date" and column.name == settings.split_column:
        return Assignment(Role.DATE, Message.SPLITS_ROWS())
    chosen = settings.roles.get(column.name)
    if chosen is None or chosen is Role.TARGET:
        return _default(table, column, settings)
    if chosen.is_input and column.kind is Kind.DATE:
        return Assignment(Role.DATE, Message.CALENDAR_DATE())
    if chosen is Role.IGNORED and (reason := settings.leak_reasons.get(column.name)):
        return Assignment(chosen, Message.SUSPECTED_LEAK(reason=reason))
    return Assignment(chosen, "" if chosen.is_input else CHOSEN_ROLES[chosen]())


def _default(table: Table, column: Column, settings: DataSettings) -> Assignment:
    n_rows = len(table) + table.rows_removed
    present = n_rows - column.missing
    if present == 0:
        return Assignment(Role.IGNORED, Message.EMPTY())
    if column.missing > settings.max_empty_share * n_rows:
        share = f"{column.missing / n_rows:.1%}"
        return Assignment(Role.IGNORED, Message.MOSTLY_EMPTY(share=share))
    if column.distinct == 1 and column.missing == 0:
        return Assignment(Role.IGNORED, Message.CONSTANT())
    if column.kind is Kind.DATE:
        return Assignment(Role.DATE, Message.HOLDS_DATES())
    words = english_words(column.name)
    if is_identifier(table, column, words):
        return Assignment(Role.IDENTIFIER, Message.LIKE_IDENTIFIER())
    if POSTCODE_WORDS & set(words):
        return Assignment(Role.IGNORED, Message.HOLDS_POSTCODES())
    if column.kind is Kind.TEXT:
        return Assignment(Role.IGNORED, Message.HOLDS_FREE_TEXT())
    return Assignment(Role.FEATURE)
