"""Text that a project saves, or that logic must recognise, known by a name and not by its words."""

from enum import Enum, unique
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, SerializationInfo


@unique
class Message(Enum):
    """Project files hold the names and placeholders, so only the words are free to change."""

    # Why rows are left out.
    CELL_EMPTY = '"{column}" is empty'
    OUTCOME_UNMARKED = '"{column}" is "{value}", which is neither bad nor good'
    OUTCOMES_UNMARKED = '"{column}" is another value, which is neither bad nor good'
    FILTER_NOT_MET = "the row filter {formula} is not met"
    INCOMPLETE = "a column in use has a missing value"
    ZERO_WEIGHT = "the weight is 0"
    UNDERSAMPLED = "undersampling balanced the training rows"
    NO_PROBABILITY = "the model gives no probability"

    # Why a column is left out.
    IS_OUTCOME = "it is the outcome"
    SOURCE_OF_OUTCOME = "the outcome is computed from it"
    FORMULA_REMOVED = "its formula was removed"
    MADE_FROM_PROTECTED = 'it is made from "{column}", which is protected'
    MADE_FROM_OUTCOME = "it is made from the outcome"
    MADE_FROM_LEAK = 'it is made from "{column}", a suspected leak'
    MADE_FROM_TELLING = 'it is made from "{column}", which tells the outcome'
    SPLITS_ROWS = "it splits training from test rows"
    CALENDAR_DATE = "a rule on a calendar date would not hold next year"
    SUSPECTED_LEAK = "it is a suspected leak, as {reason}"
    HOLDS_WEIGHTS = "it holds the rows' weights"
    EXISTING_SCORE = "it is an existing score, kept to compare with"
    MARKED_IDENTIFIER = "you marked it as identifier"
    MARKED_DATE = "you marked it as date"
    MARKED_PROTECTED = "you marked it as protected"
    MARKED_IGNORED = "you marked it as ignored"
    EMPTY = "it is empty"
    MOSTLY_EMPTY = "{share} of it is empty"
    CONSTANT = "every row has the same value"
    HOLDS_DATES = "it holds dates"
    LIKE_IDENTIFIER = "it looks like an identifier"
    HOLDS_POSTCODES = "it holds postcodes, which can stand in for origin"
    HOLDS_FREE_TEXT = "it holds free text"

    # Why a column is suspected of leaking the outcome.
    BAD_WHERE_FILLED = "{share} of the rows where it is filled in are bad"
    BAD_WHERE_EMPTY = "{share} of the rows where it is empty are bad"
    VALUES_ONLY_BAD = "some of its values occur almost only in bad rows, and mark {share} of them"
    TELLS_ALONE = "alone it nearly gives the outcome (AUC {auc})"
    TELLS_AS_RATIO = 'divided by "{column}" it nearly gives the outcome (AUC {auc})'
    NAMES_REPAYMENTS = "its name speaks of repayments"
    NAMES_LOSS = "its name speaks of collection or loss"
    NAMES_RESTRUCTURING = "its name speaks of a restructuring"
    NAMES_LATER_STATE = "its name speaks of the loan's later state"
    NAMES_FUNDING = "its name speaks of funding, which follows the decision"
    RELATIVES_SUSPECTED = "most other columns that begin with {prefix}_ are suspected"

    # What a live case is recognised by.
    BY_IDENTIFIER = "its identifier"
    BY_POSITION = "its place in its own file"
    BY_ONE_VALUE = "its values in 1 column"
    BY_VALUES = "its values in {count} columns"

    TEST_FILE_NOTE = "Test file: {note}"
    SEARCHING_RULES = "Searching rules, generation {number} of {total}"

    def __call__(self, **values: str) -> "Worded":
        worded = Worded(self.value.format(**values))
        worded.message, worded.values = self, values
        return worded

    def is_in(self, text: str) -> bool:
        """Whether the text is this message, whatever its words."""
        return isinstance(text, Worded) and text.message is self


class Worded(str):
    """A message in today's words, which remembers what it was made from."""

    message: Message
    values: dict[str, str]


def saved_form(text: str) -> object:
    """The same in every language, unless the text is no message."""
    if not isinstance(text, Worded):
        return text
    return {"message": text.message.name, **{k: saved_form(v) for k, v in text.values.items()}}


def _read(saved: object) -> str:
    match saved:
        case str():
            return saved
        case {"message": str(name), **values}:
            try:
                return Message[name](**{str(k): _read(v) for k, v in values.items()})
            except (KeyError, TypeError):
                pass
    raise ValueError("expected text, or a known message with its values")


def _written(text: str, info: SerializationInfo) -> object:
    # Only a project file is written with a context. Other outputs are for people.
    return str(text) if info.context is None else saved_form(text)


# Saved by name if it is a message, and worded anew on opening. Other text stays as it is.
Text = Annotated[str, PlainValidator(_read), PlainSerializer(_written)]
