"""The settings of the fuzzy forest."""

from enum import StrEnum

from rulegrove.models.options import Options, setting


class Voting(StrEnum):
    MAJORITY = "majority"
    SUM = "sum"


class Formula(StrEnum):
    """Two readings of the paper's importance, whose formula was not available."""

    GAIN_PER_BRANCH = "gain_per_branch"
    ENTROPY_PER_BRANCH = "entropy_per_branch"


FORMULA_NAMES = {
    Formula.GAIN_PER_BRANCH: "Gain per branch",
    Formula.ENTROPY_PER_BRANCH: "Entropy per branch",
}


class FuzzySettings(Options):
    n_trees: int = setting(100, "Trees", "More trees give a steadier forest.", ge=1, le=1000)
    formula: Formula = setting(
        Formula.GAIN_PER_BRANCH,
        "Importance formula",
        "Both are reconstructions. Gain per branch cuts weak splits, as the paper describes. "
        "Entropy per branch gives negative numbers like the paper's, but cuts mixed nodes.",
        labels=FORMULA_NAMES,
    )
    voting: Voting = setting(
        Voting.MAJORITY,
        "Fuzzy voting",
        "Each tree casts one vote, or the trees' fuzzy probabilities are added up. "
        "Adding up leans harder towards the rare class.",
        labels={Voting.MAJORITY: "Majority of trees", Voting.SUM: "Sum of probabilities"},
    )
    fix_threshold: bool = setting(
        False,
        "Fix the importance threshold",
        "Use the threshold below for every tree, not the mean importance at the tree's root.",
    )
    threshold: float = setting(
        0.01,
        "Importance threshold",
        "A split of lower importance is cut away with all below it. Gain per branch is never "
        "negative; the paper's example uses -0.5.",
        enabled_by="fix_threshold",
        ge=-6,
        le=3,
    )
    columns_tried: int = setting(
        0,
        "Columns tried per split",
        "Automatic is the square root of the number of columns.",
        advanced=True,
        labels={0: "Automatic"},
        ge=0,
        le=10_000,
    )
    max_rows: int = setting(
        5000,
        "Maximum training rows",
        "From a larger table, the trees learn on a sample of this size.",
        advanced=True,
        ge=100,
        le=50_000,
    )

    @property
    def fixed_threshold(self) -> float | None:
        return self.threshold if self.fix_threshold else None
