"""Order the trees by a pruner, and keep the first of them."""

from models.forest import PrunedForest, TrainedForest
from models.settings import PruningSettings
from services.progress import Progress


def prune(forest: TrainedForest, settings: PruningSettings, progress: Progress) -> PrunedForest:
    n_trees = forest.trees.n_trees
    n_kept = max(1, round(settings.keep_share * n_trees))
    return PrunedForest(forest, settings, tuple(range(n_trees)), n_kept, (0.0,) * n_trees, ())
