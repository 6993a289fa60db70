"""The remarks and questions on a table, each with the flags that answer it."""

from collections.abc import Iterable
from contextlib import suppress

from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.table import Table
from rulegrove.services.cli.output import warn
from rulegrove.services.data.preparing.dataset import select
from rulegrove.services.data.preparing.marking import good_values, qualified_bad_values
from rulegrove.services.data.preparing.remarks import Remark, Topic, examine, leak_remarks
from rulegrove.services.data.preparing.screening import Doubt, Question, screen
from rulegrove.services.runtime.phrases import listing, quoted
from rulegrove.services.runtime.progress import Progress

ADVICE = {
    Topic.LEAK: "If it is known at the decision, see --use.",
    Topic.AGE: "See --direction.",
    Topic.NEVER: "If it means unknown, see --blank-means-unknown.",
    Topic.SPECIAL_CODES: "To change them, give --special COL=A,B, or COL= for none.",
    Topic.LENDER_OPINION: "See --existing-score, --drop and --use.",
    Topic.UNORDERED: "See --kind COL=category.",
}
ANSWERS = {
    Doubt.MAY_BE_WEIGHTS: "Give --weight COL if so, or else --use COL or --drop COL.",
    Doubt.COUNTS_OR_SAMPLE: "Give --weights-are counts or --weights-are sampling.",
    Doubt.MAY_LEAK: "Give --drop-leaks, or --use COL for each that is known at the decision.",
}


def with_qualified_bad_values(table: Table, settings: DataSettings) -> DataSettings:
    more = qualified_bad_values(table, settings)
    for label in more:
        warn(f"{quoted(label)} also counts as bad. To mark every value yourself, give --good too.")
    return settings.changed(bad=(*settings.bad, *more))


def with_good_values(table: Table, settings: DataSettings) -> DataSettings:
    settings = with_qualified_bad_values(table, settings)
    good, unclear = good_values(table, settings)
    if unclear:
        raise InputError(
            f"It is not clear which values of {quoted(str(settings.target))} are good: "
            f"{listing([*map(quoted, unclear)], most=8)}. A loan that is still running is not. "
            "Name each good value with --good; rows with any other are left out."
        )
    return settings.changed(good=good)


def settled(table: Table, settings: DataSettings, drop_leaks: bool) -> DataSettings:
    """With evident leaks set aside. It stops at a question that the flags have not answered."""
    found = screen(table, settings, Progress())
    if not found.questions:
        return found.settings
    question = found.questions[0]
    if not (drop_leaks and question.doubt is Doubt.MAY_LEAK):
        raise InputError(_question_line(question))
    return question.safest


def remark_lines(table: Table, settings: DataSettings) -> list[str]:
    chosen = None
    with suppress(InputError):  # The command itself says what is wrong with the outcome.
        chosen = select(table, settings)
    return _lines(examine(table, settings, chosen, Progress()).remarks)


def screened_lines(table: Table, settings: DataSettings) -> tuple[DataSettings, list[str]]:
    """What `settled` would do and ask, without stopping."""
    with suppress(InputError):
        found = screen(table, settings, Progress())
        lines = _lines(leak_remarks(found.set_aside))
        return found.settings, [*lines, *map(_question_line, found.questions)]
    return settings, []


def _lines(remarks: Iterable[Remark]) -> list[str]:
    return [f"{remark.text} {ADVICE.get(remark.topic, '')}".strip() for remark in remarks]


def _question_line(question: Question) -> str:
    return f"{question.text} {ANSWERS[question.doubt]}"
