"""What the share of rules that pre-selection keeps does to Vote's accuracy and size."""

from collections.abc import Sequence
from functools import partial

from rulegrove.models.settings.experiments import ExperimentSettings
from rulegrove.models.settings.rules import Method
from rulegrove.services.research.experiments.baselines import searched_trial
from rulegrove.services.research.experiments.entry import Contender, Experiment, Trial
from rulegrove.services.research.experiments.fold import Fold
from rulegrove.services.research.experiments.references import references


def _vote(phi: float, fold: Fold) -> Trial:
    rules = fold.settings.rules
    return searched_trial(fold, rules.changed(method=Method.VOTE, vote=rules.vote.changed(phi=phi)))


def _contenders(options: ExperimentSettings) -> Sequence[Contender]:
    shares = (Contender(f"phi {phi:g}", partial(_vote, phi), phi) for phi in options.phi.grid)
    return [*shares, *references()]


PHI = Experiment(
    "phi",
    "Pre-selection share (phi)",
    "Vote with ever more candidate rules, on the same folds and pruned forests.",
    _contenders,
    ("accuracy", "precision", "recall", "f1", "auc", "rules", "conditions_per_rule", "candidates"),
    depends_on=("forest", "pruning", "rules"),
    quick={"lowest": 0.1, "step": 0.1},
    parameter="phi",
    shown=(
        "auc",
        "accuracy",
        "precision",
        "recall",
        "f1",
        "covered",
        "fidelity",
        "rules",
        "conditions_per_rule",
        "candidates",
    ),
)
