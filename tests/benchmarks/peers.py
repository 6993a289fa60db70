"""Test AUC, size, time and memory beside rule learners, optbinning and LightGBM.

python -m tests.benchmarks.peers [--uci] [--seed N] [--cache FOLDER]
"""

import argparse

import numpy as np
from sklearn.metrics import roc_auc_score

from tests.benchmarks.peers_methods import METHODS, PEERS, Trial
from tests.benchmarks.peers_runs import add_cache_option, measured, peak_megabytes, print_markdown
from tests.benchmarks.peers_scorecards import SCORECARD_METHODS
from tests.benchmarks.peers_sets import CREDIT, SETS, UCI, folds

BUDGETS = dict.fromkeys(METHODS, (10, 20)) | {
    "Forest": (0,),
    "RuleGrove, by conditions": (20,),
    **dict.fromkeys(SCORECARD_METHODS, (0,)),
}
TABLES = {
    "Test AUC": lambda found: f"{found['auc']:.3f}",
    "Rules (conditions)": lambda found: f"{found['rules']:.0f} ({found['conditions']:.0f})",
    "Seconds per fit": lambda found: f"{found['seconds']:.1f}",
    "CPU seconds per fit": lambda found: f"{found['cpu_seconds']:.1f}",
    "Peak megabytes, reading the file included": lambda found: f"{found['megabytes']:.0f}",
}


def cross_validated(name, method, budget, seed):
    table, data, bad = SETS[name].load()
    names = ("auc", "rules", "conditions", "seconds", "cpu_seconds")
    metrics = []
    for training, test in folds(bad, seed):
        trial = Trial(table, data, bad, training)
        try:
            fitted = (METHODS | SCORECARD_METHODS)[method](trial, budget)
        except IndexError:  # RuleFit's, when even its strongest penalty keeps too many rules.
            if method != "RuleFit":
                raise
            return dict.fromkeys((*names, "megabytes"), np.nan)
        area = roc_auc_score(bad[test], fitted.scores[test])
        metrics.append((area, fitted.rules, fitted.conditions, trial.seconds, trial.cpu_seconds))
    means = dict(zip(names, np.mean(metrics, axis=0).tolist(), strict=True))
    return means | {"megabytes": peak_megabytes()}


def print_leads(results, names):
    def aucs(method, budget):
        return np.array([results[name, method, budget]["auc"] for name in names])

    leads = {
        f"Over the best peer, {budget} rules": aucs("RuleGrove", budget)
        - np.nanmax([aucs(peer, budget) for peer in PEERS], axis=0)
        for budget in (10, 20)
    }
    by_conditions = aucs("RuleGrove, by conditions", 20)
    leads["Over FastRiskScore, 20 conditions"] = by_conditions - aucs("FastRiskScore", 20)
    leads["Over the forest, 20 rules"] = aucs("RuleGrove", 20) - aucs("Forest", 0)
    print_markdown(
        ["RuleGrove's lead", *names, "Mean"],
        [[title, *(f"{x:+.4f}" for x in (*lead, lead.mean()))] for title, lead in leads.items()],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uci", action="store_true", help="the UCI sets, not the credit sets")
    parser.add_argument("--seed", type=int, default=0, help="of the folds")
    add_cache_option(parser)
    options = parser.parse_args()
    names = list(UCI if options.uci else CREDIT)
    results = {
        (name, method, budget): measured(
            options.cache, cross_validated, name, method, budget, options.seed
        )
        for method, budgets in BUDGETS.items()
        for name in names
        for budget in budgets
    }
    for title, cell in TABLES.items():
        rows = [
            [method, *(" / ".join(cell(results[n, method, b]) for b in budgets) for n in names)]
            for method, budgets in BUDGETS.items()
        ]
        print_markdown([title, *names], rows)
    print_leads(results, names)


if __name__ == "__main__":
    main()
