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
    BY_VALUES = "its values in {columns:column}"

    # What an explanation was measured on, and what it shows.
    TEST_ROWS = "{rows:test row}"
    TRAINING_ROWS = "{rows:training row}"
    SOME_ROWS = "a random {count} of the {rows}"
    NO_TEST_ROWS = "{rows} (there are no test rows)"
    ROWS_SET_ASIDE = "{rows} set aside"
    PREDICTED = "Predicted {column}"
    PROBABILITY_OF_BAD = "Probability of bad"
    PROBABILITY_OF_GOOD = "Probability of good"
    PROBABILITY_OF_CLASS = 'Probability of "{label}"'
    OUT_OF_BAG_ROWS = "{rows:training row}, out of bag (there are no test rows)"
    AMOUNT_STAYS = '"{column}" stays because it is the amount at risk.'
    TWINS_DROPPED = (
        "Dropped columns that move together can hide each other's importance: {pairs}. Consider "
        "keeping one of each pair."
    )
    CHOSEN_RULES = "Chosen rule set"
    POLICY = "Policy"
    ENDS_LEFT_OUT = "The rarest values at either end are left out."
    COMMONEST_ONLY = "Only the commonest {count} of {labels:label} show."
    SHARE_OF_VOTES = "{rules} (share of votes)"
    MEAN = "Mean {column}"
    BAD_RATE = "Bad rate"
    GOOD_RATE = "Good rate"
    SHARE_OF_CLASS = 'Share "{label}"'

    # Notes on a model.
    CATEGORY_ABSENT = "No row has the category of {inputs}, so that input is 0."
    CLASS_READ_AS_BAD = 'The model\'s class "{label}" is read as bad.'
    TURNED_ROUND = "The model gives the probability of good, so it was turned round."
    READS_BARRED = "The model reads {columns}, which rules may not use."
    CLASS_WEIGHT = (
        "The model was trained with a class weight, so its probabilities are not bad rates. "
        "They are shown as the model gives them."
    )
    HIGHER_IS_SAFER = 'A higher "{column}" is read as safer.'
    HIGHER_IS_RISKIER = 'A higher "{column}" is read as riskier.'
    SCORES_AS_LOG_ODDS = "Its scores are taken as log-odds."
    SCALE_ARBITRARY = (
        "Without an outcome its scores have no true probabilities, so the scale is arbitrary."
    )
    SCORES_CALIBRATED = (
        "Its scores were turned into probabilities by their bad rates on the training rows."
    )
    ROWS_UNSCORED = "The model gives no probability for {rows:row}, which are left out."
    STOPPED_EARLY = (
        "Training stopped early, so the first {count} of the file's {total} trees are used, as "
        "XGBoost's predict_proba does."
    )

    # Notes on a search for rules.
    NO_SIGNAL = (
        "No column tells bad from good more than chance would. Do not rely on any of these rules."
    )
    LONGEST_RULE = "A Points rule has at most {count} conditions."
    STILL_IMPROVING = "The search was still improving at its last generation. Allow it more."
    NO_RULE_FOR_GOOD = "No rule from the trees says good."
    NO_RULE_FOR_BAD = "No rule from the trees says bad."
    GOOD_RULE_ADDED = "Pre-selection left no rule that says good, so the best one was added."
    BAD_RULE_ADDED = "Pre-selection left no rule that says bad, so the best one was added."
    UNUSED_SETTINGS = 'The scorecard has settings for "{column}", which is no column in use.'
    OUTSIDE_BINS = (
        'The bins of "{column}" leave out categories with {rows:training row}, which get 0 points.'
    )

    # Notes on an experiment.
    TEST_ROWS_APART = "Held-out test rows ({count}) take no part."
    BALANCED = (
        "Balancing keeps {count} of {total} rows, before they are split. Accuracy, precision and "
        "F1 therefore do not hold at the real bad rate."
    )
    SOME_TAKE_PART = "A random {count} of {total} rows take part."
    SHUFFLED = "The outcomes are shuffled, so every AUC should be near 0.5."
    REPEATS_TOGETHER = "Rows of one identifier, and exact copies, stay in one fold."
    VALIDATION_ROWS = "Single rules are judged on {count} validation rows, which are in no fold."
    RARER_IS_BAD = 'No bad value was named, so the rarer one is taken: "{label}".'
    FEWER_FOLDS = "A class has too few rows for {planned} folds: {count} are used."
    FOLDS_LACK_CLASSES = (
        "Some classes have fewer rows than there are folds, so some folds lack them."
    )
    FORESTS_SUBSAMPLED = (
        "The table is subsampled: in each fold the forests learn from the same random {count} "
        "training rows, and are tested on all test rows."
    )
    METHODS_SUBSAMPLED = (
        "The table is subsampled: in each fold all methods learn from the same random {count} "
        "training rows, and are tested on all test rows."
    )
    BAD_ROWS_FAVOURED = (
        "{sampling} Bad rows are {sample} of the sample and {table} of the table, which gives up "
        "accuracy to catch the rarer class."
    )
    NO_SVM_RULE = "Fold {number} has no SVM rule, only the default: {reason}."
    ACCURACY_TOO_LOW = (
        "In fold {number} the SVM rules' test accuracy, {reached}, is below the required "
        "{required}."
    )
    NO_BAD_VECTORS = "the SVM gets none of its bad support vectors right"
    NO_GOOD_VECTORS = "the SVM gets none of its good support vectors right"
    NO_RULE_GOOD_ENOUGH = "no rule reaches the least quality"

    WORKBOOK = "Excel workbook"
    TEST_FILE_NOTE = "Test file: {note}"
    SEARCHING_RULES = "Searching rules, generation {number} of {total}"

    def __call__(self, **values: str | int) -> "Worded":
        values = {k: v if isinstance(v, str) else _Count(v) for k, v in values.items()}
        worded = Worded(self.value.format(**values))
        worded.message, worded.values = self, values
        return worded

    def is_in(self, text: str) -> bool:
        """Whether the text is this message, whatever its words."""
        return isinstance(text, Worded) and text.message is self


class Worded(str):
    """A message in today's words, which remembers what it was made from."""

    message: Message
    values: dict[str, str | int]


class _Count(int):
    """{rows} reads "1,200", and {rows:test row} reads "1,200 test rows"."""

    def __format__(self, noun: str) -> str:
        return f"{int(self):,} {noun}{'s' * (self != 1)}" if noun else f"{int(self):,}"


def saved_form(text: str | int) -> object:
    """The same in every language, unless the text is no message."""
    if not isinstance(text, Worded):
        return int(text) if isinstance(text, int) else str(text)
    return {"message": text.message.name, **{k: saved_form(v) for k, v in text.values.items()}}


def _read(saved: object) -> str:
    match saved:
        case str():
            return saved
        case {"message": str(name), **values}:
            try:
                own = {str(k): v if isinstance(v, int) else _read(v) for k, v in values.items()}
                return Message[name](**own)
            except (KeyError, TypeError):
                pass
    raise ValueError("expected text, or a known message with its values")


def _written(text: str, info: SerializationInfo) -> object:
    # Only a project file is written with a context. Other outputs are for people.
    return str(text) if info.context is None else saved_form(text)


# Saved by name if it is a message, and worded anew on opening. Other text stays as it is.
Text = Annotated[str, PlainValidator(_read), PlainSerializer(_written)]
