"""The decimal mark and the date order: what a column shows, and what settles the rest."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.table import Kind, ReadOptions
from rulegrove.services.data.reading.values.cells import matches
from rulegrove.services.data.reading.values.columns import ColumnReader, Typed, is_birth
from rulegrove.services.data.reading.values.dates import DAY_ZERO, serial_dates
from rulegrove.services.data.reading.wording import cure, excerpt

OPTION_OF = {Kind.NUMBER: "decimal", Kind.DATE: "date_order"}
MARK_NAMES = {".": "point", ",": "comma"}
LAST_SAS_DAY = 33_000  # In 2050. In a spreadsheet, it is in 1990.


@dataclass(frozen=True)
class Question:
    """Something that the file leaves open, and the answer that was assumed."""

    option: str  # The field of ReadOptions that settles it.
    text: str
    answers: dict[str, str]  # Each possible value of the option, with what it would mean here.
    assumed: str
    column: str = ""
    is_guess: bool = False  # Whether another answer is at all likely.

    @property
    def note(self) -> str:
        answer = self.answers[self.assumed]
        return Message.ASSUMED(question=self.text, answer=answer, cure=cure(self.option))


def refuse_guesses(questions: Iterable[Question]) -> None:
    if guess := next((question for question in questions if question.is_guess), None):
        flag = f"--{guess.option.replace('_', '-')}"
        choices = [f"{flag} {MARK_NAMES.get(choice, choice)}" for choice in guess.answers]
        raise InputError(
            f"{guess.text} Choose in the file's preview.", f"Give {' or '.join(choices)}."
        )


@dataclass(frozen=True)
class Evidence:
    """The choices that read a column best. Several remain if it is ambiguous or indifferent."""

    choices: tuple[str, ...]
    example: int | None = None  # A distinct value whose meaning depends on the choice.
    tolerable: tuple[str, ...] = ()  # The choices that leave few cells unreadable.


def evidence_of(column: ColumnReader, kind: Kind) -> Evidence:
    readings = _readings(column, kind)
    rows = {choice: column.cells.rows(values == values) for choice, values in readings.items()}
    most = max(rows.values())
    best = tuple(choice for choice in rows if rows[choice] == most)
    tolerable = tuple(choice for choice in rows if rows[choice] >= 0.9 * most)
    first = readings[best[0]]
    differs = np.any([(readings[choice] != first) & (first == first) for choice in best], axis=0)
    return Evidence(best, int(differs.argmax()) if differs.any() else None, tolerable)


@dataclass
class Conventions:
    """What one file has shown so far, between the user's choices and a project's saved ones."""

    given: ReadOptions
    separator: str | None
    saved: ReadOptions = field(default_factory=ReadOptions)
    questions: dict[str, Question] = field(default_factory=dict)  # By column.
    _shown: dict[str, str] = field(default_factory=dict)
    _votes: dict[Kind, Counter[str]] = field(
        default_factory=lambda: {kind: Counter() for kind in OPTION_OF}
    )

    def observe(self, name: str, kind: Kind, evidence: Evidence) -> None:
        if len(evidence.choices) == 1 and name not in self._shown:
            self._shown[name] = evidence.choices[0]
            self._votes[kind][evidence.choices[0]] += 1

    def understood(self, kind: Kind) -> str | None:
        option = OPTION_OF[kind]
        shown = [choice for choice, _ in self._votes[kind].most_common()]
        assumed = [q.assumed for q in self.questions.values() if q.option == option]
        return getattr(self.given, option) or next(iter(shown + assumed), None)

    @property
    def day_count(self) -> str | None:
        assumed = (q.assumed for q in self.questions.values() if q.option == "day_count")
        return self.given.day_count or next(assumed, None)

    def read(
        self,
        column: ColumnReader,
        kind: Kind,
        evidence: Evidence | None,
        known: Sequence[str] | None = None,
    ) -> Typed:
        choice = self.choose(column, kind, evidence) if evidence else ""
        day_count = self._choose_day_count(column) if kind is Kind.DATE else "excel"
        return column.as_kind(kind, choice, known, day_count)

    def _choose_day_count(self, column: ColumnReader) -> str:
        """Day 18,000 is in 1949 to a spreadsheet and in 2009 to SAS. Only births are so early."""
        days = column.numbers.by_mark["."]
        days = days[(days > 0) & (days < 80_000)]
        if self.given.day_count or not days.size or days.max() > LAST_SAS_DAY:
            return self.given.day_count or "excel"
        is_spreadsheets = is_birth(column.name) and days.min() > 10_000
        assumed = "excel" if is_spreadsheets else self.saved.day_count or "sas"
        answers = {
            count: _said(serial_dates(days.max(keepdims=True), count)[0]) for count in DAY_ZERO
        }
        text = Message.COUNT_OF_DAYS(
            example=f"{days.max():g}", column=excerpt(column.name), **answers
        )
        question = Question("day_count", text, answers, assumed, column.name)
        self.questions.setdefault(column.name, question)
        return assumed

    def choose(self, column: ColumnReader, kind: Kind, evidence: Evidence) -> str:
        option = OPTION_OF[kind]
        for choice in (getattr(self.given, option), self._shown.get(column.name)):
            if choice in evidence.tolerable:
                return str(choice)
        if evidence.example is None:
            return evidence.choices[0]
        shown = [choice for choice in self._votes[kind] if choice in evidence.choices]
        if len(shown) == 1:
            return shown[0]
        if (asked := self.questions.get(column.name)) and asked.option == option:
            return asked.assumed
        saved = getattr(self.saved, option)
        if saved in evidence.choices and (kind is Kind.DATE or self._separated_as_saved()):
            return str(saved)
        return self._assume(column, kind, evidence, saved)

    def _separated_as_saved(self) -> bool:
        return self.separator == self.saved.separator

    def _assume(self, column: ColumnReader, kind: Kind, evidence: Evidence, saved: str) -> str:
        assert evidence.example is not None
        example = column.cells.text[evidence.example].as_py()
        if kind is Kind.NUMBER:
            assumed = self._likely_mark(column, example)
            # Whoever writes a decimal comma does not separate cells by commas.
            if "," not in example and assumed == "." and self.separator in (",", " "):
                return assumed
        else:
            assumed = self._likely_order(column, evidence)
            if assumed == "dmy" and matches(column.cells.text, r"\d+\.\d+\.\d{4}.*").any():
                return assumed
        if saved in evidence.choices:
            assumed = saved
        readings = _readings(column, kind)
        answers = {choice: _said(readings[choice][evidence.example]) for choice in evidence.choices}
        text = Message.AMBIGUOUS(
            example=excerpt(example),
            column=excerpt(column.name),
            readings=[*dict.fromkeys(answers.values())],
        )
        # Cells between commas have no decimal comma, and dates are seldom all in January.
        is_likely = self.separator == "," if kind is Kind.NUMBER else _all_firsts(readings[assumed])
        self.questions[column.name] = Question(
            OPTION_OF[kind], text, answers, assumed, column.name, not is_likely
        )
        return assumed

    def _likely_mark(self, column: ColumnReader, example: str) -> str:
        if self.separator == ",":
            return "."
        written, other = (",", ".") if "," in example else (".", ",")
        # Beside 950, the value 1.200 is more likely twelve hundred than a little over one.
        values = np.abs(column.numbers.by_mark["."][~column.numbers.either_way])
        if ((values >= 100) & (values < 1000)).any():
            return other
        return written if self.separator == ";" else "."

    def _likely_order(self, column: ColumnReader, evidence: Evidence) -> str:
        """Dates that all fall on the 1st are more likely than dates that all fall in January."""
        likely = (order for order in evidence.choices if _all_firsts(column.dates.by_order[order]))
        return next(likely, evidence.choices[0])


def _all_firsts(dates: np.ndarray) -> bool:
    dates = dates[~np.isnat(dates)]
    return bool((dates.astype("datetime64[M]") == dates).all())


def _readings(column: ColumnReader, kind: Kind) -> dict[str, np.ndarray]:
    return column.numbers.by_mark if kind is Kind.NUMBER else column.dates.by_order


def _said(value: np.generic) -> str:
    if isinstance(value, np.datetime64):
        return (
            Message.NO_DATE() if np.isnat(value) else value.item().strftime("%d %B %Y").lstrip("0")
        )
    return f"{value:g}" if float(value).is_integer() else Message.WITH_DECIMALS(number=f"{value:g}")
