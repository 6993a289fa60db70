"""The settings of each step of the pipeline."""

from datetime import date
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from rulegrove.models.derived import DerivedColumn
from rulegrove.models.options import NO_LIMIT, Options, setting
from rulegrove.models.saved_text import Text
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.teacher import TeacherSettings

MAX_FIXED_CUTS = 64
ALL_COLUMNS = "*"  # In place of a name, for special codes that any number column may have.


class Role(StrEnum):
    FEATURE = "feature"
    TARGET = "target"
    IDENTIFIER = "identifier"
    DATE = "date"
    AMOUNT = "amount"  # The amount at risk. Known at the decision, so rules may use it too.
    PROTECTED = "protected"  # Kept for audit, never in a rule.
    IGNORED = "ignored"
    WEIGHT = "weight"  # How many loans a row stands for.
    EXISTING_SCORE = "existing_score"  # A score or grade to compare with, never in a rule.

    @property
    def is_input(self) -> bool:
        return self in (Role.FEATURE, Role.AMOUNT)


class Task(StrEnum):
    TWO_CLASSES = "two_classes"
    MANY_CLASSES = "many_classes"
    REGRESSION = "regression"


class DataSettings(Options):
    target: str | None = None
    # Empty: predict the target as it is, a number or many classes. For a number, "> 90" works too.
    bad: tuple[str, ...] = ()
    good: tuple[str, ...] = ()  # Empty: every value that is not bad.
    target_as_classes: bool = False  # Without bad values: a number target holds class codes.
    roles: dict[str, Role] = Field(default_factory=dict)  # Set by the user, or for leaks.
    special_codes: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    split: Literal["random", "date", "file"] = setting(
        "random",
        "Test rows",
        "Which rows are held out, to measure the result on rows it has not seen.",
        labels={"random": "At random", "date": "By date (out of time)", "file": "A second file"},
    )
    holdout: float = setting(
        0.25, "Test share", "The share of rows kept for testing. 0 trains on all.", ge=0, le=0.9
    )
    split_column: str | None = None
    test_from: date | None = None  # Empty: the latest `holdout` share of the rows.
    undersample: bool = setting(
        False,
        "Balance by undersampling",
        "Train on equally many good and bad rows. Probabilities are corrected back afterwards.",
        advanced=True,
    )
    max_empty_share: float = setting(
        0.95,
        "Maximum share missing",
        "A column with a larger share of empty cells is set aside.",
        advanced=True,
        ge=0,
        le=1,
    )
    drop_incomplete_rows: bool = setting(
        False,
        "Leave out rows with missing values",
        "Normally a missing value is a value like any other, and often a telling one.",
        advanced=True,
    )
    max_cuts: int = setting(
        0,
        "Thresholds per column",
        "How many round thresholds a number column offers to the trees.",
        advanced=True,
        labels={0: "Automatic"},
        ge=0,
        le=200,
    )
    seed: int = setting(
        0,
        "Random seed",
        "The same data, settings and seed always give the same rules.",
        advanced=True,
        ge=0,
        le=2**31 - 1,
    )
    find_special_codes: bool = setting(
        True,
        "Find special codes",
        "Keep numbers such as -9 or 365243 apart, if they lie far from a column's other values.",
        advanced=True,
    )
    keep_repeats_together: bool = setting(
        True,
        "Keep repeats together",
        "Rows of one identifier, and exact copies, are all training rows or all test rows.",
        advanced=True,
    )
    weights_are: Literal["automatic", "counts", "sampling"] = setting(
        "automatic",
        "Weights are",
        "Counts: each row sums up so many loans that were all observed. Sampling weights: each "
        "row is one loan, which stands for others that were not kept.",
        advanced=True,
        labels={"automatic": "Automatic", "counts": "Counts", "sampling": "Sampling weights"},
    )
    blank_means_never: dict[str, bool] = Field(default_factory=dict)  # Only as the user declared.
    # Off in experiments, as in their papers: traits and places are inputs, and rules may count age
    # and blanks either way.
    safeguards: bool = True
    leak_reasons: dict[str, Text] = Field(default_factory=dict)  # Of columns ignored as leaks.
    # The range of a column's ordinary values, where those beyond it give the outcome away. Their
    # rows are left out, unless the column has a role. None is no limit.
    ordinary_ranges: dict[str, tuple[float | None, float | None]] = Field(default_factory=dict)
    derived: tuple[DerivedColumn, ...] = ()
    cuts: dict[str, Annotated[tuple[float, ...], Field(max_length=MAX_FIXED_CUTS)]] = Field(
        default_factory=dict
    )
    rounding: dict[str, PositiveFloat] = Field(default_factory=dict)  # Cuts are multiples of it.
    # Lowest first. An empty order says that the column has none, however it reads.
    category_orders: dict[str, Annotated[tuple[str, ...], Field(max_length=MAX_FIXED_CUTS)]] = (
        Field(default_factory=dict)
    )
    where: str = ""  # The condition that training and test rows meet. A policy refers the rest.


class ForestSettings(Options):
    n_trees: int = setting(100, "Trees", "More trees give a steadier forest.", ge=1, le=2000)
    max_depth: int = setting(
        10, "Depth", "The most questions a tree asks of one row.", labels=NO_LIMIT, ge=0, le=100
    )
    min_leaf_rows: int = setting(
        5, "Minimum rows in a leaf", "Larger leaves give smoother trees.", ge=1, le=100_000
    )
    column_share: float = setting(
        0.0,
        "Columns tried per split",
        "The share of columns a split chooses from. Automatic is the square root of their "
        "number, or a third of them for a number target.",
        advanced=True,
        labels={0: "Automatic"},
        ge=0,
        le=1,
    )
    max_rows_per_tree: int = setting(
        15_000,
        "Maximum rows per tree",
        "Each tree draws at most this many rows, which keeps large files quick. Raise it if "
        "fewer than 1% of the rows are bad.",
        advanced=True,
        labels=NO_LIMIT,
        ge=0,
        le=5_000_000,
    )


class Pruner(StrEnum):
    DISC = "disc"
    MRMR = "mrmr"
    MDEP = "mdep"
    AUC = "auc"


PRUNER_NAMES = {
    Pruner.DISC: "DISC",
    Pruner.MRMR: "MRMR",
    Pruner.MDEP: "MDEP",
    Pruner.AUC: "AUC-greedy",
}


class PruningSettings(Options):
    pruner: Pruner = setting(
        Pruner.DISC,
        "Pruner",
        "How the trees that supply the rules are picked.",
        labels=PRUNER_NAMES,
    )
    keep_share: float = setting(
        0.2,
        "Share of trees kept",
        "AUC-greedy ignores this: it stops when no tree raises the AUC.",
        ge=0.01,
        le=1,
    )
    min_trees: int = setting(
        1,
        "Minimum trees (AUC-greedy)",
        "AUC-greedy goes on adding trees until it has this many.",
        advanced=True,
        ge=1,
        le=2000,
    )
    balance: bool = setting(
        True,
        "Prune on balanced rows",
        "DISC, MRMR and MDEP judge the trees on equally many good and bad rows, as their paper "
        "does, and a tree votes bad above the bad rate. Without this it votes bad above 50%, "
        "which where bad loans are rare is almost never.",
        advanced=True,
    )
    mdep_margin_weight: float = setting(
        0.2,
        "Margin weight (MDEP)",
        "How much MDEP values a row's margin against its diversity.",
        advanced=True,
        ge=0,
        le=1,
    )


class Settings(Options):
    data: DataSettings = DataSettings()
    forest: ForestSettings = ForestSettings()
    pruning: PruningSettings = PruningSettings()
    rules: RuleSettings = RuleSettings()
    teacher: TeacherSettings = TeacherSettings()
