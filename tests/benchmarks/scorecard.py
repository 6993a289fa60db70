"""The scorecard's test AUC, bins and CPU time beside optbinning's and LightGBM's.

python -m tests.benchmarks.scorecard [--uci] [--seed N] [--cache FOLDER]
"""

import argparse

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from tests.benchmarks.peers_methods import Trial
from tests.benchmarks.peers_runs import add_cache_option, measured, print_markdown
from tests.benchmarks.peers_scorecards import SCORECARD_METHODS
from tests.benchmarks.peers_sets import CREDIT, ONE_FOLD_ABOVE, SETS, UCI

TABLES = {"Test AUC": "{:.4f}", "Bins": "{:.0f}", "CPU seconds per fit": "{:.1f}"}


def scorecard_figures(name, method, seed):
    """Means over five folds, or for a large set over the first three."""
    table, data, bad = SETS[name].load()
    folds = list(StratifiedKFold(5, shuffle=True, random_state=seed).split(bad, bad))
    figures = []
    for training, test in folds[:3] if len(bad) > ONE_FOLD_ABOVE else folds:
        trial = Trial(table, data, bad, training)
        fitted = SCORECARD_METHODS[method](trial, 0)
        area = roc_auc_score(bad[test], fitted.scores[test])
        figures.append((area, fitted.rules, trial.cpu_seconds))
    return np.mean(figures, axis=0).tolist()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uci", action="store_true", help="the UCI sets, not the credit sets")
    parser.add_argument("--seed", type=int, default=0, help="of the folds")
    add_cache_option(parser)
    options = parser.parse_args()
    names = list(UCI if options.uci else CREDIT)
    results = {
        method: np.array(
            [measured(options.cache, scorecard_figures, n, method, options.seed) for n in names]
        )
        for method in SCORECARD_METHODS
    }
    for place, (title, form) in enumerate(TABLES.items()):
        rows = [
            [method, *map(form.format, (*found[:, place], found[:, place].mean()))]
            for method, found in results.items()
        ]
        print_markdown([title, *names, "Mean"], rows)


if __name__ == "__main__":
    main()
