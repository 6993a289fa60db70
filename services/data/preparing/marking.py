"""Mark the outcome's values as bad, good or left out, starting from a first guess."""

import re

import pandas as pd

from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import Column, Kind, Table, category_key
from rulegrove.services.data.preparing.outcome import (
    MAX_CLASSES,
    bad_or_good,
    require_column,
    split_comparison,
    value_counts,
)
from rulegrove.services.data.preparing.vocabulary import has, plain
from rulegrove.services.runtime.phrases import quoted

BAD, GOOD, LEFT_OUT, UNMARKED = "bad", "good", "left out", "–"
NEGATION = re.compile(r"\b(no|not|non) ?(default|bad|fraud)[a-z]*")
YES = {"1", "yes", "y", "true", "是"}
NAMES_OF_TROUBLE = re.compile(r"bad|default|delinq|dlq|fraud|违约|逾期")


def guessed_mark(label: str) -> str:
    """What the words of a value say of a loan. One that is still running is neither."""
    words = NEGATION.sub("good", plain(label))
    marks = {"bad": BAD, "running": LEFT_OUT, "good": GOOD}
    return next((mark for kind, mark in marks.items() if has(words, "outcome", kind)), UNMARKED)


def with_target(table: Table, settings: DataSettings, name: str | None) -> DataSettings:
    """The guess is only a start, which the user sees and corrects."""
    # What gave one outcome away need not give away another.
    roles = {n: role for n, role in settings.roles.items() if n not in settings.leak_reasons}
    blank = settings.changed(target=name, bad=(), good=(), target_as_classes=False)
    if name != settings.target:
        blank = blank.changed(roles=roles, leak_reasons={}, ordinary_ranges={})
    if name is None:
        return blank
    column = require_column(table, name)
    if not 2 <= column.distinct <= MAX_CLASSES:
        return blank
    marks = {label: guessed_mark(label) for label in value_counts(table.frame[name])}
    labels, bad, good = list(marks), _marked(marks, BAD), _marked(marks, GOOD)
    if len(labels) == 2 and len(bad) != 1:
        yes = [label for label in labels if category_key(label) in YES]
        if len(good) == 1:
            bad = tuple(label for label in labels if label not in good)
        else:
            bad = (yes[0] if yes and NAMES_OF_TROUBLE.search(name.lower()) else labels[-1],)
    if not bad or len(bad) == len(labels):
        return blank
    good = good or _marked(marks, UNMARKED)
    leaves_some_out = len(labels) > 2 and len(bad) + len(good) < len(labels)
    return blank.changed(bad=bad, good=good if leaves_some_out else ())


def qualified_bad_values(table: Table, settings: DataSettings) -> tuple[str, ...]:
    """A named bad value behind a qualifier, as in "Exception: Charged Off", if its twin is good.

    To keep only that group's good loans would make whatever marks the group look safe.
    """
    column = require_column(table, str(settings.target))
    if settings.good or not settings.bad or column.kind is Kind.NUMBER:
        return ()
    marks = _guessed_marks_of_others(table.frame[column.name], settings)
    good = set(map(category_key, _marked(marks, GOOD)))

    def has_good_twin(key: str, bad: str) -> bool:
        return key.endswith(bad) and any(key.removesuffix(bad) + each in good for each in good)

    return tuple(
        label
        for label in _marked(marks, BAD)
        if any(has_good_twin(category_key(label), category_key(bad)) for bad in settings.bad)
    )


def good_values(table: Table, settings: DataSettings) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Where only bad values were named: the good ones by their words, and any that are unclear.

    No good ones means all that are not bad.
    """
    values = table.frame[require_column(table, str(settings.target)).name]
    if settings.good or not settings.bad or any(split_comparison(bad)[0] for bad in settings.bad):
        return settings.good, ()
    marks = _guessed_marks_of_others(values, settings)
    good, unclear = _marked(marks, GOOD), _marked(marks, UNMARKED)
    is_status = len(unclear) < len(marks) or has(plain(str(values.name)), "outcome", "statuses")
    if len(marks) < 2 or len(good) == len(marks) or not is_status:
        return (), ()
    return good, unclear if good else tuple(marks)


def _guessed_marks_of_others(values: pd.Series, settings: DataSettings) -> dict[str, str]:
    """For each value that was not named as bad."""
    others = value_counts(values[bad_or_good(values, settings) == 0])
    return {label: guessed_mark(label) for label in others}


def _marked(marks: dict[str, str], mark: str) -> tuple[str, ...]:
    return tuple(label for label in marks if marks[label] == mark)


def role_refusal(column: Column, role: Role, settings: DataSettings) -> str:
    """Why the column cannot be given this role, or "" if it can."""
    if role is Role.TARGET:
        return ""
    if role is Role.WEIGHT and column.kind is not Kind.NUMBER:
        return "The weight must be a number column."
    if role is Role.AMOUNT and column.kind is not Kind.NUMBER:
        return "The amount at risk must be a number column."
    if role.is_input and column.kind is Kind.DATE:
        return "Rules cannot use a date: such a rule would not hold next year."
    if column.name == settings.target:
        return f"{quoted(column.name)} is the outcome. Choose another one first."
    return ""


def mark_of(label: str, settings: DataSettings) -> str:
    if not settings.bad:
        return UNMARKED
    if category_key(label) in map(category_key, settings.bad):
        return BAD
    return (
        GOOD
        if not settings.good or category_key(label) in map(category_key, settings.good)
        else LEFT_OUT
    )


def with_mark(labels: list[str], settings: DataSettings, label: str, mark: str) -> DataSettings:
    marks = {each: mark_of(each, settings) for each in labels}
    if not settings.bad:
        marks = {each: LEFT_OUT if guessed_mark(each) == LEFT_OUT else GOOD for each in labels}
    was_bad, marks[label] = marks[label] == BAD, mark
    if len(labels) == 2 and mark != LEFT_OUT:  # With two values, marking one decides the other.
        marks = {each: mark if each == label else {BAD: GOOD, GOOD: BAD}[mark] for each in labels}
    bad, good = _marked(marks, BAD), _marked(marks, GOOD)
    if not bad and was_bad:
        return settings.changed(bad=(), good=())
    if not bad:
        raise InputError("First mark a value as bad. The others then count as good.")
    if not good:
        raise InputError("At least one value must stay good. Mark another as good first.")
    return settings.changed(bad=bad, good=good if LEFT_OUT in marks.values() else ())
