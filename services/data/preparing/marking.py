"""Mark the outcome's values as bad, good or left out, starting from a first guess."""

import re

from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import Column, Kind, Table, category_key
from rulegrove.services.data.preparing.outcome import MAX_CLASSES, require_column, value_counts
from rulegrove.services.runtime.phrases import quoted

BAD, GOOD, LEFT_OUT, UNMARKED = "bad", "good", "left out", "–"
NEGATION = re.compile(r"\b(no|not|non)[\s_-]*(default|bad|fraud)")
BAD_WORDS = re.compile(r"\bbad\b|default|charged?[\s_-]?off|writ(e|ten)[\s_-]?off|unpaid|not paid")
GOOD_WORDS = re.compile(r"\bgood\b|paid|completed")
YES = {"1", "yes", "y", "true", "是"}
NAMES_OF_TROUBLE = re.compile(r"bad|default|delinq|dlq|fraud|违约|逾期")


def with_target(table: Table, settings: DataSettings, name: str | None) -> DataSettings:
    """The guess is only a start, which the user sees and corrects."""
    blank = settings.changed(target=name, bad=(), good=(), target_as_classes=False)
    if name is None:
        return blank
    column = require_column(table, name)
    if not 2 <= column.distinct <= MAX_CLASSES:
        return blank
    labels = list(value_counts(table.frame[name]))
    plain = {label: NEGATION.sub("good", category_key(label)) for label in labels}
    bad = tuple(label for label in labels if BAD_WORDS.search(plain[label]))
    good = tuple(label for label in labels if label not in bad and GOOD_WORDS.search(plain[label]))
    if len(labels) == 2 and len(bad) != 1:
        yes = [label for label in labels if plain[label] in YES]
        if len(good) == 1:
            bad = tuple(label for label in labels if label not in good)
        else:
            bad = (yes[0] if yes and NAMES_OF_TROUBLE.search(name.lower()) else labels[-1],)
    if not bad or len(bad) == len(labels):
        return blank
    leaves_some_out = len(bad) + len(good) < len(labels) and column.kind is not Kind.NUMBER
    return blank.changed(bad=bad, good=good if leaves_some_out else ())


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
    marks = {each: mark_of(each, settings).replace(UNMARKED, GOOD) for each in labels}
    was_bad, marks[label] = marks[label] == BAD, mark
    if len(labels) == 2 and mark != LEFT_OUT:  # With two values, marking one decides the other.
        marks = {each: mark if each == label else {BAD: GOOD, GOOD: BAD}[mark] for each in labels}
    bad, good = (tuple(each for each in labels if marks[each] == kind) for kind in (BAD, GOOD))
    if not bad and was_bad:
        return settings.changed(bad=(), good=())
    if not bad:
        raise InputError("First mark a value as bad. The others then count as good.")
    if not good:
        raise InputError("At least one value must stay good. Mark another as good first.")
    return settings.changed(bad=bad, good=good if LEFT_OUT in marks.values() else ())
