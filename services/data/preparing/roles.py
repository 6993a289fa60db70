"""What each column is used for, and why one is set aside."""

from dataclasses import dataclass

from rulegrove.models.messages import Message
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import Column, Kind, Table
from rulegrove.services.data.column_names import english_words
from rulegrove.services.data.derived import sources_of
from rulegrove.services.data.preparing.identifiers import IDENTIFIER_WORDS, is_identifier
from rulegrove.services.data.preparing.traits import AgeScale, traits_of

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


def protected_trait(table: Table, name: str) -> str | None:
    """The trait that a column holds, or that one holds which it is computed from."""
    columns = (name, *sources_of(table, [name]))
    return next(filter(None, (traits_of(table, column).protected for column in columns)), None)


def tells_place(table: Table, name: str) -> bool:
    found = [traits_of(table, column) for column in (name, *sources_of(table, [name]))]
    return any(traits.is_postcode or traits.is_place for traits in found)


def is_place(given: Assignment) -> bool:
    """Whether a column is set aside for saying where someone lives."""
    reasons = (Message.HOLDS_POSTCODES, Message.HOLDS_PLACES, Message.MADE_FROM_PLACE)
    return any(reason.is_in(given.reason) for reason in reasons)


def personal_role(table: Table, name: str, settings: DataSettings) -> Assignment | None:
    """The default role of a column that says who someone is or where they live."""
    traits = traits_of(table, name)
    if traits.is_postcode:
        return Assignment(Role.IGNORED, Message.HOLDS_POSTCODES())
    if not settings.safeguards:
        return None
    if traits.protected:
        return Assignment(Role.PROTECTED, Message.HOLDS_TRAIT(trait=traits.protected))
    if settings.target is not None and not settings.bad:  # A house's price rests on where it is.
        return None
    if traits.age is AgeScale.NO_ORDER and not settings.category_orders.get(name):
        return Assignment(Role.PROTECTED, Message.AGE_WITHOUT_ORDER())
    return Assignment(Role.IGNORED, Message.HOLDS_PLACES()) if traits.is_place else None


def _is_persons_number(table: Table, column: Column) -> bool:
    """Such as "citizen_id", which says who is who, and not what nationality they have."""
    words = english_words(column.name)
    return bool(IDENTIFIER_WORDS & set(words)) and is_identifier(table, column, words)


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
        personal = None if role and role.is_input else personal_role(table, source, settings)
        if personal and is_place(personal):
            return Assignment(Role.IGNORED, Message.MADE_FROM_PLACE(column=source))
        if personal:
            return Assignment(Role.PROTECTED, Message.MADE_FROM_PROTECTED(column=source))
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
    personal = personal_role(table, column.name, settings)
    if personal and column.kind is not Kind.DATE and not _is_persons_number(table, column):
        return personal
    if column.missing > settings.max_empty_share * n_rows:
        share = f"{column.missing / n_rows:.1%}"
        return Assignment(Role.IGNORED, Message.MOSTLY_EMPTY(share=share))
    if column.distinct == 1 and column.missing == 0:
        return Assignment(Role.IGNORED, Message.CONSTANT())
    if column.kind is Kind.DATE:
        return Assignment(Role.DATE, Message.HOLDS_DATES())
    if is_identifier(table, column, english_words(column.name)):
        return Assignment(Role.IDENTIFIER, Message.LIKE_IDENTIFIER())
    if column.kind is Kind.TEXT:
        return Assignment(Role.IGNORED, Message.HOLDS_FREE_TEXT())
    return Assignment(Role.FEATURE)
