"""Which model the rules are drawn from."""

from enum import StrEnum
from typing import Literal

from pydantic import Field, PositiveInt

from rulegrove.models.messages import Message
from rulegrove.models.options import Options, setting
from rulegrove.models.settings.fuzzy import FuzzySettings


class TeacherKind(StrEnum):
    FOREST = "forest"
    BOOSTED = "boosted"
    FUZZY = "fuzzy"
    IMPORTED = "imported"
    SCORES = "scores"

    @property
    def is_from_elsewhere(self) -> bool:
        return self in (TeacherKind.IMPORTED, TeacherKind.SCORES)


TEACHER_NAMES: dict[TeacherKind, str] = {
    TeacherKind.FOREST: Message.FOREST(),
    TeacherKind.BOOSTED: Message.BOOSTED_TREES(),
    TeacherKind.FUZZY: Message.FUZZY_FOREST(),
    TeacherKind.IMPORTED: Message.IMPORTED_MODEL(),
    TeacherKind.SCORES: Message.SCORE_COLUMN(),
}
# As a line beside other figures on training rows.
HELD_OUT_NAMES = TEACHER_NAMES | {
    TeacherKind.FOREST: "Forest (out of bag)",
    TeacherKind.BOOSTED: "Boosted trees (cross-fitted)",
    TeacherKind.FUZZY: "Fuzzy forest (out of bag)",
}


class InputSource(Options):
    """Where one input of a model comes from."""

    column: str
    # For a one-hot input: it is 1 where the column holds this category; "" stands for missing.
    category: str | None = None
    categories: tuple[str, ...] = ()  # In the model's order, where its file does not name them.
    missing_value: float | None = None  # A number that the model reads as missing.
    missing_position: int | None = None  # The category that the model reads an empty cell as.


class BoostingSettings(Options):
    max_trees: int = setting(
        1000,
        "Maximum trees",
        "Training stops earlier, when more trees no longer help on rows that they have not seen.",
        advanced=True,
        ge=1,
        le=10_000,
    )
    learning_rate: float = setting(
        0.05,
        "Learning rate",
        "How much each tree corrects. Lower is steadier, and needs more trees.",
        advanced=True,
        ge=0.001,
        le=1,
    )
    max_leaves: int = setting(
        0,
        "Leaves per tree",
        "More leaves find deeper interactions. Automatic is 4 to 31, growing with the bad rows.",
        advanced=True,
        labels={0: "Automatic"},
        ge=0,
        le=255,
    )
    folds: int = setting(
        5,
        "Folds",
        "Each training row is judged by trees that were trained on the other folds.",
        advanced=True,
        ge=2,
        le=20,
    )


class TeacherSettings(Options):
    kind: TeacherKind = TeacherKind.FOREST
    boosting: BoostingSettings = BoostingSettings()
    fuzzy: FuzzySettings = FuzzySettings()
    model_file: str = ""  # The name of the imported file.
    model_checksum: str = ""  # Its SHA-256, so that another file makes results out of date.
    mapping: dict[str, InputSource] = Field(default_factory=dict)  # Only what the user set.
    missing_value: float | None = None  # A number that the imported model reads as missing.
    model_trees: Literal["auto", "best", "all"] | PositiveInt = "auto"  # Or the first so many.
    inputs_confirmed: bool = False  # The user vouches for columns that its thresholds do not fit.
    score_column: str | None = None
    higher_is: Literal["auto", "riskier", "safer"] = "auto"
    # The table has no outcome, so the model's own decisions stand in for one.
    without_outcome: bool = False
