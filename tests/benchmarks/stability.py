"""How many of ten rules come back with another seed, beside SIRUS and RuleFit.

python -m tests.benchmarks.stability [--cache FOLDER]
"""

import argparse
from itertools import permutations

import numpy as np

from rulegrove.services.validation.stability import LEAST_OVERLAP, best_overlaps
from tests.benchmarks.peers_methods import METHODS, Trial
from tests.benchmarks.peers_runs import add_cache_option, measured, print_markdown
from tests.benchmarks.peers_sets import SETS, folds

NAMES = ("German", "HMEQ", "Australian", "Pima")
N_FITS = 4
N_RULES = 10
CHANGES = ("seed", "seed and rows")


def returning_share(name, method, change):
    """Over all pairs of fits, the share of one's rules that the other has too."""
    table, data, bad = SETS[name].load()
    fits = []
    for seed in range(N_FITS):
        training = folds(bad, 0 if change == "seed" else seed)[0][0]
        matches = np.array(
            METHODS[method](Trial(table, data, bad, training, seed), N_RULES).matches()
        )
        fits.append((matches, [bad[matched].mean() > bad.mean() for matched in matches]))
    overlaps = [best_overlaps(*a, *b, with_opposites=True) for a, b in permutations(fits, 2)]
    return float(np.mean([np.mean(found >= LEAST_OVERLAP) for found in overlaps]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_cache_option(parser)
    cache = parser.parse_args().cache

    def cell(name, method):
        shares = (measured(cache, returning_share, name, method, change) for change in CHANGES)
        return " / ".join(f"{share:.0%}" for share in shares)

    rows = (
        [method, *(cell(name, method) for name in NAMES)]
        for method in ("SIRUS", "RuleFit", "RuleGrove")
    )
    print_markdown(["Another seed / another seed and 80% of the rows", *NAMES], rows)


if __name__ == "__main__":
    main()
