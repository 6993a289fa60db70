"""Text that a project saves, or that logic must recognise, known by a name and not by its words."""

from enum import Enum, unique

Value = str | int | list[str]


@unique
class Message(Enum):
    """Project files hold the names and placeholders, so only the words are free to change."""

    # How a file was read.
    SET_ENCODING = "The encoding can be chosen in the import preview."
    SET_SEPARATOR = "The separator can be chosen in the import preview."
    SET_SHEET = "The sheet can be chosen in the import preview."
    SET_HEADER_ROW = "The header row can be chosen in the import preview."
    SET_KIND = "The kind can be chosen in the import preview."
    SET_DECIMAL = "The decimal mark can be chosen in the import preview."
    SET_DATE_ORDER = "The date order can be chosen in the import preview."
    SET_DAY_COUNT = "The day count can be chosen in the import preview."
    ENCODING_GUESSED = (
        "The text was taken to be in the encoding {encoding}, which gives {example}. {cure}"
    )
    ENCODING_UNSTATED = "No encoding is stated, so check that {example} is not garbled. {cure}"
    LARGEST_READ = "{file} was read, the largest file in the archive. {cure}"
    ONE_SHEET_READ = "Sheet {sheet} was read, and not {others}. {cure}"
    SKIPPED_ABOVE = "Skipped above the data: {rows}. {cure}"
    SKIPPED_EMPTY = "Skipped {rows:empty row}."
    SKIPPED_TOTALS = "Skipped as totals, remarks or a repeated header: {rows}."
    SKIPPED_SUMS = "Skipped row {row}, which holds the sums of its columns."
    SKIPPED_HEADER = "Row {row} was skipped as a header; columns count by position."
    NO_HEADER = "The first row looks like data, so the columns are numbered. {cure}"
    NAMES_NUMBERED = "Repeated column names were numbered: {columns}."
    NESTED_LEFT_OUT = "Left out, as their cells are nested or binary: {columns}."
    VALUE_LABELS = "Codes were replaced by their value labels in {columns}."
    AMBIGUOUS = "{example} in column {column} is ambiguous: {readings:or}."
    COUNT_OF_DAYS = (
        '"{example}" in column {column} is a count of days: {excel} in a spreadsheet, or {sas} '
        "in SAS."
    )
    ASSUMED = "{question} It was read as {answer}. {cure}"
    WITH_DECIMALS = "{number} with decimals"
    NO_DATE = "no date"
    NOT_NUMBERS = (
        "Column {column}: {cells:cell} could not be read as a number and will count as missing: "
        "{rows}."
    )
    NOT_DATES = (
        "Column {column}: {cells:cell} could not be read as a date and will count as missing: "
        "{rows}."
    )
    COUNT_AS_MISSING = 'Values such as "{example}" in "{column}" count as missing.'
    ROW_WITH_TEXT = "row {row} ({text})"
    OF_COLUMN = "Column {columns}: {remark}"
    OF_COLUMNS = "Columns {columns}: {remark}"
    LEADING_ZEROS = "read as numbers despite leading zeros, though they may be codes. {cure}"
    SIGNS_DROPPED = "only some values have {signs}; the signs were dropped, not converted."
    PERCENTAGES = "percentages keep their face value, so 13.5% is 13.5."
    READ_AS_MONTHS = "years and months were read as a number of months."
    UNIT_DROPPED = "the unit {unit} was dropped."
    INFINITIES = "infinite values lie beyond every threshold, and are not missing."
    SHORT_YEARS = "years of two digits are taken to be {first} to {last}."
    YEAR_AND_MONTH = "a date like 16-Jun is taken to be a year and a month, June 2016."
    NUMBERS_AS_DATES = "numbers like 20170304, or counts of days like 42798, were read as dates."
    UNITS_AS_LABELS = "numbers with a unit were kept as labels. {cure}"
    NA_IS_MISSING = "NA was read as missing."
    NA_IS_CODE = "NA was read as a code like the others."
    NUMBERS_AS_CODES = "the numbers were read as codes, with no order. {cure}"
    TEST_FILE_NOTE = "Test file: {note}"
    ROWS_FROM = "{rows:row} from {file}."
    DOUBTFUL_ROWS = "{count:row} with doubtful cells: {rows}."
    DATA_ROW_WITH_TEXT = "data row {row} ({text})"
    NEW_LABELS = "Column {column} has labels that {file} lacks: {labels}."

    # Why rows are left out.
    CELL_EMPTY = '"{column}" is empty'
    OUTCOME_UNMARKED = '"{column}" is "{value}", which is neither bad nor good'
    OUTCOMES_UNMARKED = '"{column}" is another value, which is neither bad nor good'
    FILTER_NOT_MET = "the row filter {formula} is not met"
    INCOMPLETE = "a column in use has a missing value"
    LEAKING_VALUES = '"{column}" is {values}, a suspected leak; the other rows stand in for them'
    SEEN_IN_TRAINING = "it would be a test row, but its applicant has a training row"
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
    HOLDS_PLACES = "it says where someone lives, which can stand in for origin"
    HOLDS_TRAIT = "it looks like {trait}, which the law protects"
    AGE_WITHOUT_ORDER = "it tells age, but not who is older, so a rule could count against the old"
    MADE_FROM_PLACE = 'it is made from "{column}", which says where someone lives'
    HOLDS_FREE_TEXT = "it holds free text"

    # Why a column is suspected of leaking the outcome.
    BAD_WHERE_FILLED = "{share} of the rows where it is filled in are bad"
    BAD_WHERE_EMPTY = "{share} of the rows where it is empty are bad"
    VALUES_ONLY_BAD = "some of its values occur almost only in bad rows, and mark {share} of them"
    GROUP_ALL_BAD = "the rows where it is {values} are {share} bad, unlike those next to them"
    GROUP_ALL_GOOD = "the rows where it is {values} are {share} good, unlike those next to them"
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
    ALL_ROWS = "all {rows:row}, training rows included"
    NO_TEST_ROWS = "{rows} (there are no test rows)"
    ROWS_SET_ASIDE = "{rows} set aside"
    PREDICTED = "Predicted {column}"
    PROBABILITY_OF_BAD = "Probability of bad"
    PROBABILITY_OF_GOOD = "Probability of good"
    PROBABILITY_OF_CLASS = 'Probability of "{label}"'
    OUT_OF_BAG_ROWS = "{rows:training row}, out of bag (there are no test rows)"
    AMOUNT_STAYS = '"{column}" stays because it is the amount at risk.'
    TWINS_DROPPED = (
        "Dropped columns that move together can hide each other's importance: {pairs:and}. "
        "Consider keeping one of each pair."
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
    ACCURACY = "Accuracy"
    BAND = "{low} to under {high}"
    MISSING = "missing"
    NEVER = "never"

    # Notes on a model.
    CATEGORY_ABSENT = "No row has the category of {inputs:and}, so that input is 0."
    CLASS_READ_AS_BAD = 'The model\'s class "{label}" is read as bad.'
    TURNED_ROUND = "The model gives the probability of good, so it was turned round."
    READS_BARRED = "The model reads {columns:and}, which rules may not use."
    CLASS_WEIGHT = (
        "The model was trained with a class weight, so its probabilities are not bad rates. "
        "They are shown as the model gives them."
    )
    HIGHER_IS_SAFER = 'A higher "{column}" is read as safer.'
    HIGHER_IS_RISKIER = 'A higher "{column}" is read as riskier.'
    FIRST_TREES = "The first {count} of the file's {total} trees are used."
    NO_SCORE_CODES = 'Read as "no score": {codes:and}.'
    SCORES_AS_PERCENT = "Its scores are taken as probabilities in per cent."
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
    NO_SIGNAL_AT_ALL = (
        "No column predicts the outcome better than chance would. Do not rely on these rules."
    )
    RARE_CLASSES = (
        "Too few training rows to learn: {classes}. No rule gives points to such a class, and the "
        "estimates leave it out."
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
    EVERY_COLUMN = (
        "As in the papers, columns take part that rules for lending would not use: {columns:and}."
    )
    LEAKS_SET_ASIDE = "Set aside as suspected leaks: {columns:and}."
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
    BOXES_ALONE = (
        "SVM + prototypes has an SVM of its own, on all columns. Its figures include the rows "
        "that the nearest prototype decides; its rule set, when opened, is the boxes alone."
    )
    DETAIL_INCOMPLETE = "The detail view is incomplete: {reason}"

    # Why a method failed in an experiment.
    NO_VOTE_RULES = (
        "The trees give no rule. Loosen the limits on the rules, or give the forest more rows or "
        "smaller leaves."
    )
    NO_CANDIDATE = (
        "The model holds no rule that keeps the limits. Give it more rows or smaller leaves, "
        "lower the minimum coverage, or remove a direction."
    )
    NO_POINTS = "No rule is worth a whole point. Use more rows or columns, or less shrinkage."
    NO_SCORECARD = (
        "No column is left for a scorecard. Use more rows or columns, lower the minimum "
        "information value, or allow more rules."
    )
    TOO_FEW_FOR_SVM = (
        "An SVM needs at least {least} bad and {least} good training rows. Use a larger table or "
        "sample."
    )
    TOO_FEW_TO_TRAIN = "Only {rows:row} would be left for training; at least {least} are needed."
    ONE_OUTCOME = "All training rows have the same outcome; at least two must occur."
    NO_MEMORY = "There is not enough memory. Close other programs, or use fewer rows or columns."
    OWN_FAULT = "RuleGrove met a fault of its own ({kind}: {detail}). Please report it."

    # A comparison, which a project without rows keeps.
    CURRENT_RULES = "Current rules"
    FOREST = "Forest"
    BOOSTED_TREES = "Boosted trees"
    FUZZY_FOREST = "Fuzzy forest"
    IMPORTED_MODEL = "Imported model"
    SCORE_COLUMN = "Score column"
    NEWLY_APPROVED = "Newly approved"
    NEWLY_REFERRED = "Newly referred"
    NEWLY_DECLINED = "Newly declined"
    STILL_APPROVED = "Still approved"
    STILL_REFERRED = "Still referred"
    STILL_DECLINED = "Still declined"
    ROWS_LACK_SCORE = "Of {total} held-out rows, {count} lack a score and are left out for all."
    ROUGH_INTERVALS = "With only {count} rows of the rarer outcome, the intervals are rough."
    RULES_USE_SCORE = (
        "Some of the rules use a score that they are compared with: {columns:and}. To see whether "
        "they can replace it, give it the role existing score and build them again."
    )
    LENDER_OPINIONS = (
        "These columns look like the lender's own opinion of the applicant, such as a grade or a "
        "price set from it: {columns:and}. Rules that use them repeat that opinion, and cannot "
        "replace it."
    )
    ONLY_GRANTED = (
        "Only granted loans have an outcome. A score that helped to grant them looks weaker on "
        "these rows than it would on all applicants."
    )
    WITHOUT_KNOCK_OUTS = "The policy is compared by its score, without its knock-outs."
    POLICY_MAY_FLATTER = (
        "The policy was imported, or changed with the test rows in view, so its metrics may "
        "flatter it."
    )
    MODEL_MAY_FLATTER = (
        '"{name}" may have been trained on these rows, so its metrics may flatter it.'
    )
    BUILT_FOR_OTHER_ROWS = (
        '"{name}" is left out: it was built for other rows, columns or outcomes. Build it again.'
    )
    SCORE_LEFT_OUT = '"{column}" is left out. {reason}'
    DATES_ARE_NO_SCORE = '"{column}" holds dates, so it cannot be compared as a score.'
    SCORE_OF_ONE_CLASS = "It has no values among the good, or among the bad, training rows."
    FEW_SHARED_ROWS = (
        '"{column}" is left out: only {share} of the held-out rows have both it and the other '
        "scores."
    )
    READ_IN_ORDER = '"{column}" is read from "{safest}", the safest, to "{riskiest}".'
    RANKED_BY_BAD_RATE = (
        'The categories of "{column}" are ranked by their bad rate on training rows.'
    )

    ITEMS = "{items}"
    ITEMS_AND_MORE = "{items} and {count} more"
    MORE = "{count} more"
    WORKBOOK = "Excel workbook"
    SEARCHING_RULES = "Searching rules, generation {number} of {total}"

    def __call__(self, **values: Value) -> "Worded":
        worded = Worded(self.value.format(**{k: _formattable(v) for k, v in values.items()}))
        worded.message, worded.values = self, values
        return worded

    def is_in(self, text: str) -> bool:
        """Whether the text is this message, whatever its words."""
        return isinstance(text, Worded) and text.message is self


class Worded(str):
    """A message in today's words, which remembers what it was made from."""

    message: Message
    values: dict[str, Value]


class _Count(int):
    """{rows} reads "1,200", and {rows:test row} reads "1,200 test rows"."""

    def __format__(self, noun: str) -> str:
        return f"{int(self):,} {noun}{'s' * (self != 1)}" if noun else f"{int(self):,}"


class _Items(list[str]):
    """{items} reads "a, b, c", and {items:or} reads "a, b or c"."""

    def __format__(self, joiner: str) -> str:
        *first, last = self or [""]
        return f"{', '.join(first)} {joiner} {last}" if joiner and first else ", ".join(self)


def _formattable(value: Value) -> object:
    if isinstance(value, str):
        return value
    return _Items(value) if isinstance(value, list) else _Count(value)
