"""What the user asks of an experiment. Data, forest and rule settings are the project's."""

from rulegrove.models.options import NO_LIMIT, Options, setting
from rulegrove.models.settings.fuzzy import FuzzySettings
from rulegrove.models.settings.svm import SvmSettings


class BaselineSettings(Options):
    repeats: int = setting(
        5,
        "Searches per baseline",
        "RF+HC, RF+DHC, IRFRE and TSREM search this often, and keep their best on training rows.",
        ge=1,
        le=100,
    )
    steps: int = setting(
        2000, "Steps per search", "How many rule sets each search tries.", ge=50, le=1_000_000
    )
    rulefit_terms: int = setting(
        30,
        "Maximum RuleFit terms",
        "RuleFit keeps at most this many rules and slopes.",
        ge=1,
        le=200,
    )


class PhiSettings(Options):
    lowest: float = setting(0.05, "Lowest phi", "The first share that is tried.", ge=0.01, le=1)
    highest: float = setting(0.3, "Highest phi", "No larger share is tried.", ge=0.01, le=1)
    step: float = setting(0.05, "Step", "From one share to the next.", ge=0.01, le=1)

    @property
    def grid(self) -> tuple[float, ...]:
        low, high = sorted((self.lowest, self.highest))
        steps = int(round((high - low) / self.step, 9))
        return tuple(round(low + n * self.step, 9) for n in range(steps + 1))


class ExperimentSettings(Options):
    """An experiment's own settings are the field that bears its name."""

    folds: int = setting(
        0,
        "Folds",
        "How often every method is trained and tested. Automatic is what the experiment's paper "
        "does.",
        labels={0: "Automatic"},
        ge=0,
        le=100,
    )
    repeats: int = setting(
        1,
        "Repeats of the folds",
        "How often the folds are drawn anew. More repeats narrow the intervals a little.",
        ge=1,
        le=100,
    )
    balance_first: bool = setting(
        False,
        "Balance before splitting",
        "Keep equally many rows of each class, in the test rows too, as Vote's paper appears to "
        "do. Accuracy, precision and F1 then do not hold for the real population.",
        advanced=True,
    )
    max_rows: int = setting(
        0,
        "Maximum rows per file",
        "A larger file is represented by a random draw of about this many rows.",
        advanced=True,
        labels=NO_LIMIT,
        ge=0,
        le=100_000_000,
    )
    shuffle_labels: bool = setting(
        False,
        "Shuffle the outcomes",
        "A check for leaks: with outcomes dealt out at random, every AUC should be near 0.5.",
        advanced=True,
    )
    methods: tuple[str, ...] = ()  # Empty: all that the experiment has.
    baselines: BaselineSettings = BaselineSettings()
    phi: PhiSettings = PhiSettings()
    fuzzy: FuzzySettings = FuzzySettings()
    svm: SvmSettings = SvmSettings()
