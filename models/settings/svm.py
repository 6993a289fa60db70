"""The settings of the SVM-rules experiment."""

from rulegrove.models.options import Options, setting


class SvmSettings(Options):
    n_splits: int = setting(
        20,
        "Splits for the ranking",
        "The columns are ranked on this many random 70:30 splits of the training rows, "
        "and the rankings are combined.",
        ge=1,
        le=200,
    )
    max_conditions: int = setting(
        5, "Maximum conditions in a rule", "Shorter rules are easier to read.", ge=1, le=10
    )
    required_accuracy: float = setting(
        0.0,
        "Required accuracy",
        "You are warned if the rules are less accurate than this on a fold's test rows.",
        labels={0: "None"},
        ge=0,
        le=1,
    )
    frequency_weight: float = setting(
        1.0,
        "Weight of frequency (sigma)",
        "The larger, the more it counts how often a column is picked, against how high it ranks.",
        advanced=True,
        ge=0,
        le=100,
    )
    tuning_folds: int = setting(
        10,
        "Folds for tuning",
        "The SVM's penalty and kernel width are chosen by cross-validation on training rows.",
        advanced=True,
        ge=2,
        le=20,
    )
    tune_each_split: bool = setting(
        False,
        "Tune on every split",
        "As the paper does. Several times slower than tuning once for the whole ranking.",
        advanced=True,
    )
    beam_width: int = setting(
        5,
        "Beam width",
        "Partial rules kept at each step of the search.",
        advanced=True,
        ge=1,
        le=50,
    )
    min_ratio: float = setting(
        2.0,
        "Minimum rule quality",
        "A rule must match bad support vectors this many times as readily as good ones.",
        advanced=True,
        ge=1,
        le=1000,
    )
    group_categories: bool = setting(
        True,
        "Group categories",
        "A condition may list several categories. With one each, rules split into tiny pieces.",
        advanced=True,
    )
    smoothing: float = setting(
        0.1,
        "Preference for wide rules",
        "Rules are ranked as if each also matched this share of the good support vectors. "
        "Without it, a faultless rule on three rows beats a nearly faultless one on thirty.",
        advanced=True,
        labels={0: "None"},
        ge=0,
        le=1,
    )
    weigh_classes: bool = setting(
        True,
        "Weigh the classes equally",
        "In the final SVM. Tuned for plain accuracy it finds few bad rows, and so do its rules.",
        advanced=True,
    )
    significance: float = setting(
        0.05,
        "Pruning level",
        "A rule is cut unless it raises the training AUC significantly at this level.",
        advanced=True,
        ge=0.001,
        le=0.5,
    )
    max_rows: int = setting(
        0,
        "Maximum training rows",
        "From a larger table, all four methods learn on the same sample. "
        "Automatic is 1,000 rows, and fewer above 20 columns.",
        advanced=True,
        labels={0: "Automatic"},
        ge=0,
        le=3000,
    )
    least_rare_share: float = setting(
        0.3,
        "Minimum share of the rarer class",
        "In a sample. An SVM tuned for accuracy declines nobody when bad rows are very rare.",
        advanced=True,
        labels={0: "As in the table"},
        ge=0,
        le=0.5,
    )
