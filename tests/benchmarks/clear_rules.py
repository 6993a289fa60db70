"""Accuracy, size and stability with default settings, and how much of the rules is noise.

python -m tests.benchmarks.clear_rules [--methods Clear Compact SIRUS ...] [--sets German ...]
    [--uci | --structure] [--seed N] [--cache FOLDER]
"""

import argparse
from dataclasses import replace
from itertools import permutations

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Role, Settings
from rulegrove.models.settings.points import PointsSettings, Style
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.table import describe_columns
from rulegrove.services.pipeline import build_rules
from rulegrove.services.rules.overlap import LEAST_OVERLAP
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.stability import best_overlaps
from tests.benchmarks.peers_methods import METHODS, Trial
from tests.benchmarks.peers_runs import add_cache_option, measured, print_markdown
from tests.benchmarks.peers_scorecards import SCORECARD_METHODS
from tests.benchmarks.peers_sets import CREDIT, SETS, STRUCTURE, UCI
from tests.points.planted import planted, planted_rules

STYLES = {"RuleGrove Clear": Style.CLEAR, "RuleGrove Compact": Style.COMPACT}
# Rules, which come to about 20 conditions.
PEER_BUDGETS = {"SIRUS": 15, "RuleFit": 10, "FIGS": 20, "Forest": 0, "LightGBM": 0}
THREE_FOLDS_ABOVE = 10_000
N_SEEDS = 3
N_DRAWS = 5
COPY = "shuffled "
MEASURES = {
    "auc": ("Test AUC", "{:.3f}"),
    "conditions": ("Conditions", "{:.1f}"),
    "seed": ("Rules back with another seed", "{:.0%}"),
    "rows": ("Rules back on other rows", "{:.0%}"),
    "error": ("The front's AUC less the test AUC", "{:+.3f}"),
}


def default_member(table, frame, data, method):
    rules = RuleSettings(points=PointsSettings(style=STYLES[method]))
    table = replace(table, frame=frame.reset_index(drop=True), columns=describe_columns(frame))
    front = build_rules(Project(table, Settings(data=data, rules=rules)), Progress()).front
    return front.members[front.default]


def fitted(table, data, bad, training, method, seed):
    """Scores and matches for all rows, the conditions, and the AUC that the front showed."""
    if method not in STYLES:
        found = (METHODS | SCORECARD_METHODS)[method](
            Trial(table, data, bad, training, seed), PEER_BUDGETS[method]
        )
        return found.scores, np.array(found.matches()), found.conditions, np.nan
    member = default_member(table, table.frame.iloc[training], data.changed(seed=seed), method)
    scores, shown = score_rows(member.rule_set, table.frame), member.estimated_auc
    return scores.score, scores.matches, member.rule_set.n_conditions, shown or member.training_auc


def returning_share(fits, bad):
    """Over all pairs of fits, the share of one's rules that the other has too."""
    if not len(fits[0][1]):
        return np.nan
    rules = [(fit[1], [bad[own].mean() > bad.mean() for own in fit[1]]) for fit in fits]
    overlaps = [best_overlaps(*a, *b, with_opposites=True) for a, b in permutations(rules, 2)]
    return float(np.mean([np.mean(found >= LEAST_OVERLAP) for found in overlaps]))


def on_folds(name, method, seed):
    table, data, bad = SETS[name].load()
    bad = np.asarray(bad)
    folds = list(StratifiedKFold(5, shuffle=True, random_state=seed).split(bad, bad))
    folds = folds[:3] if len(bad) > THREE_FOLDS_ABOVE or name in STRUCTURE else folds
    fits = [fitted(table, data, bad, rows, method, n) for n, (rows, _) in enumerate(folds)]
    seeds = range(1, N_SEEDS if len(fits[0][1]) else 1)
    again = [fitted(table, data, bad, folds[0][0], method, n) for n in seeds]
    areas = [roc_auc_score(bad[t], fit[0][t]) for fit, (_, t) in zip(fits, folds, strict=True)]
    return {
        "auc": float(np.mean(areas)),
        "conditions": float(np.mean([fit[2] for fit in fits])),
        "seed": returning_share([fits[0], *again], bad),
        "rows": returning_share(fits, bad),
        "error": float(np.mean([fit[3] for fit in fits]) - np.mean(areas)),
    }


def on_noise(name, method, seed):
    """With a shuffled copy of every column: the conditions that test a copy, and all."""
    table, data, _ = SETS[name].load()
    rng, frame = np.random.default_rng(seed), table.frame.copy()
    for column in data.roles:
        frame[COPY + column] = frame[column].array.take(rng.permutation(len(frame)))
    roles = dict.fromkeys(frame.columns.drop(data.target), Role.FEATURE)
    rule_set = default_member(table, frame, data.changed(roles=roles), method).rule_set
    tested = [condition.column for rule in rule_set.rules for condition in rule.conditions]
    return sum(column.startswith(COPY) for column in tested), len(tested)


def on_planted(method, seed):
    """How many planted rules are found, in how many conditions."""
    table, data = planted(10_000, seed), DataSettings(target="y", bad=("1",), holdout=0)
    rule_set = default_member(table, table.frame, data, method).rule_set
    true = np.array([rows for rows, _ in planted_rules(table.frame)])
    found = score_rows(rule_set, table.frame).matches, [r.predicts_bad for r in rule_set.rules]
    overlaps = best_overlaps(true, [True] * len(true), *found, with_opposites=True)
    return int(np.sum(overlaps >= LEAST_OVERLAP)), rule_set.n_conditions


def print_method(method, names, seed, cache):
    results = [measured(cache, on_folds, name, method, seed) for name in names]
    rows = []
    for key, (title, form) in MEASURES.items():
        values = [result[key] for result in results]
        rows.append([title, *map(form.format, [*values, np.mean(values)])])
    print_markdown([method, *names, "Mean"], rows)
    if method in STYLES and names == list(CREDIT):
        noise = np.array([on_noise(name, method, seed) for name in names])
        cells = [f"{copies} of {total}" for copies, total in noise]
        share = noise[:, 0].sum() / noise[:, 1].sum()
        print_markdown([method, *names, "All"], [["Conditions on noise", *cells, f"{share:.0%}"]])
        draws = [on_planted(method, N_DRAWS * seed + draw) for draw in range(N_DRAWS)]
        print("Planted rules found (conditions):", *(f"{n} ({size})" for n, size in draws), "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    methods = ["Clear", "Compact", *PEER_BUDGETS]
    parser.add_argument("--methods", nargs="+", choices=methods, default=methods[:2])
    parser.add_argument("--sets", nargs="+", choices=list(SETS), default=list(CREDIT))
    parser.add_argument("--uci", action="store_true", help="the UCI sets, not the credit sets")
    parser.add_argument("--structure", action="store_true", help="the sets with interactions")
    parser.add_argument("--seed", type=int, default=0, help="of the folds, the noise and the draws")
    add_cache_option(parser)
    options = parser.parse_args()
    for method in options.methods:
        name = method if method in PEER_BUDGETS else f"RuleGrove {method}"
        sets = UCI if options.uci else STRUCTURE if options.structure else options.sets
        print_method(name, list(sets), options.seed, options.cache)


if __name__ == "__main__":
    main()
