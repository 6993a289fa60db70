"""Do the pruners choose better trees than chance would?"""

from collections.abc import Sequence
from functools import partial

from rulegrove.models.settings.experiments import ExperimentSettings
from rulegrove.models.settings.pipeline import PRUNER_NAMES, Pruner
from rulegrove.services.research.experiments.entry import Contender, Experiment, Trial
from rulegrove.services.research.experiments.fold import Fold
from rulegrove.services.research.experiments.references import references
from rulegrove.services.research.experiments.trials import SAME_CUTOFF, trees_trial
from rulegrove.services.teachers.pruning.prune import prune, trees_kept


def _pruned(pruner: Pruner, fold: Fold) -> Trial:
    settings = fold.settings.pruning.changed(pruner=pruner)
    return trees_trial(fold, prune(fold.forest, settings, fold.progress).kept)


def _whole(fold: Fold) -> Trial:
    return trees_trial(fold, range(fold.forest.trees.n_trees))


def _arbitrary(fold: Fold) -> Trial:
    # The trees are grown independently, so the first ones are as good as a random draw.
    return trees_trial(fold, range(trees_kept(fold.forest.trees.n_trees, fold.settings.pruning)))


def _contenders(_: ExperimentSettings) -> Sequence[Contender]:
    return [
        *(Contender(name, partial(_pruned, pruner)) for pruner, name in PRUNER_NAMES.items()),
        Contender("Full forest", _whole, is_reference=True),
        Contender("Arbitrary subset", _arbitrary),
        *references(),
    ]


PRUNERS = Experiment(
    "pruners",
    "Pruners",
    "The four pruners, against the full forest and an arbitrary subset of as many trees.",
    _contenders,
    ("accuracy", "auc", "trees"),
    depends_on=("forest", "pruning"),
    notes=(SAME_CUTOFF,),
    shown=("auc", "accuracy", "comparable_accuracy", "declined", "trees"),
)
