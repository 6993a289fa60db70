"""Before training: set aside what evidently leaks, and find what only the user can answer."""

from dataclasses import dataclass
from enum import Enum, auto

from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import Table
from rulegrove.services.data.derived import sources_of
from rulegrove.services.data.preparing.dataset import Selection, select
from rulegrove.services.data.preparing.leakage import (
    MAX_ROWS,
    Leak,
    find_leaks,
    training_sample,
    unconfirmed,
    with_leaks_set_aside,
    with_role,
)
from rulegrove.services.data.preparing.weights import are_counts, find_weights, weight_column
from rulegrove.services.runtime.phrases import listing, quoted
from rulegrove.services.runtime.progress import Progress


class Doubt(Enum):
    MAY_BE_WEIGHTS = auto()
    COUNTS_OR_SAMPLE = auto()
    MAY_LEAK = auto()


@dataclass(frozen=True, eq=False)
class Question:
    doubt: Doubt
    columns: tuple[str, ...]
    text: str  # Whole sentences.
    answers: dict[str, DataSettings]  # By their wording, the safest first.

    @property
    def safest(self) -> DataSettings:
        return next(iter(self.answers.values()))


@dataclass(frozen=True, eq=False)
class Screening:
    settings: DataSettings  # With the evident leaks set aside.
    leaks: dict[str, Leak]  # All suspects, also those that the user has chosen to use.
    set_aside: dict[str, Leak]
    questions: tuple[Question, ...]  # An answer to one can change those after it.


def screen(
    table: Table, settings: DataSettings, progress: Progress, chosen: Selection | None = None
) -> Screening:
    chosen = chosen or select(table, settings)
    rows = training_sample(chosen, MAX_ROWS)
    unasked = [name for name in chosen.inputs if name not in settings.roles]
    weights = find_weights(table, settings, unasked, rows, chosen.outcome.values[rows])
    leaks = find_leaks(table, settings, progress, chosen)
    leaks = {name: leak for name, leak in leaks.items() if name not in weights}
    suspects = unconfirmed(leaks, settings)
    evident = {name: leak for name, leak in suspects.items() if leak.is_evident}
    settings = with_leaks_set_aside(settings, evident)
    questions = [_about_weights(name, reason, settings) for name, reason in weights.items()]
    if are_counts(table, settings) is None:
        questions.append(_about_counts(str(weight_column(settings)), settings))
    # A computed column follows the answer for its source.
    strong = {
        name: leak
        for name, leak in suspects.items()
        if name not in evident and not set(unasked) & set(suspects) & {*sources_of(table, [name])}
    }
    if strong:
        questions.append(_about_leaks(strong, settings))
    return Screening(settings, leaks, evident, tuple(questions))


def without_leaks(table: Table, settings: DataSettings) -> DataSettings:
    """Without any suspect, be it evident or merely very strong."""
    found = screen(table, settings, Progress())
    return with_leaks_set_aside(found.settings, unconfirmed(found.leaks, found.settings))


def _about_weights(name: str, reason: str, settings: DataSettings) -> Question:
    text = (
        f"{quoted(name)} may hold weights, the number of loans that each row stands for: {reason}. "
        "If it does, every rate and probability would be wrong without them."
    )
    roles = {"It holds weights": Role.WEIGHT, "Set it aside": Role.IGNORED}
    roles["Let rules use it"] = Role.FEATURE
    answers = {answer: with_role(settings, [name], role) for answer, role in roles.items()}
    return Question(Doubt.MAY_BE_WEIGHTS, (name,), text, answers)


def _about_counts(name: str, settings: DataSettings) -> Question:
    text = (
        f"The weights in {quoted(name)} may count loans that were all observed, or belong to a "
        "sample in which each row is one loan. Counts are far more evidence."
    )
    kinds = {"Each row is one loan": "sampling", "They are counts": "counts"}
    answers = {answer: settings.changed(weights_are=kind) for answer, kind in kinds.items()}
    return Question(Doubt.COUNTS_OR_SAMPLE, (name,), text, answers)


def _about_leaks(leaks: dict[str, Leak], settings: DataSettings) -> Question:
    named = listing([f"{quoted(name)} ({leak.reason})" for name, leak in leaks.items()], most=8)
    text = (
        f"Suspiciously strong, and so perhaps a leak: {named}. Rules on what is known only after "
        "the decision would look excellent here, and fail on new applicants."
    )
    answers = {
        "Set aside": with_leaks_set_aside(settings, leaks),
        "Known at the decision": with_role(settings, list(leaks), Role.FEATURE),
    }
    return Question(Doubt.MAY_LEAK, tuple(leaks), text, answers)
