"""What the user asks of the rule search, whichever method runs it."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from rulegrove.models.options import Options, setting
from rulegrove.models.settings.points import PointsSettings, Style
from rulegrove.models.settings.scorecard import ScorecardSettings
from rulegrove.models.settings.vote import VoteSettings


class Method(StrEnum):
    POINTS = "points"
    VOTE = "vote"
    SCORECARD = "scorecard"


class Direction(StrEnum):
    """What a higher value of a number or an ordered category may do to the risk."""

    RAISES_RISK = "raises"
    LOWERS_RISK = "lowers"


class RuleSettings(Options):
    method: Method = setting(
        Method.POINTS,
        "Method",
        "Points: each rule adds points, and the total gives a probability. "
        "Vote: the published method, in which each rule casts one vote. "
        "Scorecard: the usual weight-of-evidence bins, with points for each.",
        labels={
            Method.POINTS: "Points",
            Method.VOTE: "Vote",
            Method.SCORECARD: "Scorecard",
        },
    )
    max_rules: int = setting(
        0,
        "Maximum rules",
        "No rule set has more rules. Automatic is 20 for Compact, and no limit otherwise.",
        labels={0: "Automatic"},
        ge=0,
        le=200,
    )
    max_conditions: int = setting(
        0,
        "Maximum conditions in all",
        "No rule set has more conditions, counted over all its rules. Automatic is 32 for Clear, "
        "and no limit otherwise.",
        labels={0: "Automatic"},
        ge=0,
        le=2000,
    )
    max_rule_length: int = setting(
        0,
        "Maximum conditions per rule",
        "Automatic is 3 for Points (which allows up to 5), and no limit for Vote.",
        labels={0: "Automatic"},
        ge=0,
        le=20,
    )
    min_coverage: float = setting(
        0.0,
        "Minimum coverage",
        "Every rule matches at least this share of the training rows.",
        labels={0: "Automatic"},
        ge=0,
        le=0.5,
    )
    directions: dict[str, Direction] = Field(default_factory=dict)
    pick: Literal["knee", "best"] = setting(
        "knee",
        "Pick by default",
        "Which rule set is selected after the search. Test rows never take part in this.",
        advanced=True,
        labels={"knee": "Small and nearly best", "best": "Most accurate"},
    )
    points: PointsSettings = PointsSettings()
    vote: VoteSettings = VoteSettings()
    may_turn: tuple[str, ...] = ()  # Columns in which Points accepts a turn on weak evidence.
    imitate: bool = False  # Fit the teacher alone, and not the outcome.
    scorecard: ScorecardSettings = ScorecardSettings()

    @property
    def counts_conditions(self) -> bool:
        """Whether a rule set's size is its conditions, and not its rules."""
        if self.method is not Method.POINTS:
            return self.method is Method.VOTE
        return self.imitate or self.points.style is Style.CLEAR or bool(self.max_conditions)
