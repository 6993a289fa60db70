"""Decline rules for 5% of the rows, beside LightGBM, the best leaves of a small tree, and Iguanas.

python -m tests.benchmarks.mining [--sets HMEQ ...] [--inner K] [--show]

Every fourth row is a test row. With --inner, those are left out, and the K-th quarter is tested.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
from iguanas.rule_combination import combine_rules_budgeted
from iguanas.rule_evaluation import apply_rules
from iguanas.rule_generation import rule_grid_search_sequential
from lightgbm import LGBMClassifier, early_stopping
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from rulegrove.models.policy.mining import EVERYONE, MiningRequest
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.table import describe_columns
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.deciding.knock_outs import fires
from rulegrove.services.policy.mining.mine import mine
from rulegrove.services.runtime.progress import Progress
from tests.benchmarks.peers_sets import SETS

NAMES = ("HMEQ", "Taiwan", "Lending Club", "Give Me Some Credit", "claim_fraud", "shoppers")
BUDGET, MAX_ROWS = 0.05, 40_000


def prepared(name, inner=0):
    """A fitted project, its test rows and their outcomes, the peers' scores, and the fit's time."""
    table, data, bad = replace(SETS[name], max_rows=MAX_ROWS).load()
    bad, quarter = np.asarray(bad), np.arange(len(table)) % 4
    is_test = quarter == inner
    is_training = ~is_test & (quarter > 0)
    frame = table.frame[is_training].reset_index(drop=True)
    training = replace(table, frame=frame, columns=describe_columns(frame))
    start = time.process_time()
    project = build_rules(Project(training, Settings(data=data)), Progress())
    seconds = time.process_time() - start
    inputs = table.frame.drop(columns=data.target)
    inputs.columns = [f"c{n}" for n in range(inputs.shape[1])]
    peers = {
        peer.__name__: peer(inputs, bad, is_training)[is_test] for peer in (boosting, small_tree)
    }
    peers["iguanas"] = iguanas_rules(inputs, bad, is_training)[is_test]
    return project, table.frame[is_test], bad[is_test], peers, seconds


def boosting(inputs, bad, is_training):
    x, y = inputs[is_training], bad[is_training]
    held, options = np.arange(len(y)) % 5 == 0, {"learning_rate": 0.05, "verbose": -1, "n_jobs": 1}
    stopped = LGBMClassifier(n_estimators=2000, **options).fit(
        x[~held],
        y[~held],
        eval_X=x[held],
        eval_y=y[held],
        callbacks=[early_stopping(50, verbose=False)],
    )
    model = LGBMClassifier(n_estimators=stopped.best_iteration_, **options).fit(x, y)
    return model.predict_proba(inputs)[:, 1]


def small_tree(inputs, bad, is_training):
    x = pd.get_dummies(inputs).astype(float)
    tree = DecisionTreeClassifier(max_depth=3, min_samples_leaf=20, random_state=0)
    return tree.fit(x[is_training], bad[is_training]).predict_proba(x)[:, 1]


def iguanas_rules(inputs, bad, is_training):
    """Whom its budgeted OR of five stops, from boosted trees of depth 3 at four class weights."""
    x = pd.get_dummies(inputs).astype(float)
    x = x.fillna(x[is_training].min() - 1)
    x = pl.from_pandas(x.set_axis([f"x{n}" for n in range(x.shape[1])], axis=1))
    training, y = x.filter(is_training), pl.Series(bad[is_training])
    trees = XGBClassifier(n_estimators=50, max_depth=3, n_jobs=1, random_state=0)
    found = rule_grid_search_sequential(
        trees, training, y, [0.5, 1, 3, 10], leaf_selection="all_positive"
    )
    matches = apply_rules(training, sorted(set(found["rule"])))
    chosen = combine_rules_budgeted(matches, y, BUDGET, 5).columns
    return apply_rules(x, chosen).to_numpy().any(axis=1)


def measured(project, frame, bad, peers, fit_seconds, show=False):
    start = time.process_time()
    mining = mine(project, MiningRequest(BUDGET, among=EVERYONE), Progress())
    seconds = time.process_time() - start
    knock_outs = [rule.knock_out for rule in mining.sets[-1]]
    stopped, seen = (
        np.any([fires(knock_out, rows) for knock_out in knock_outs], axis=0)
        for rows in (frame, project.table.frame)
    )
    if show:
        print(*(knock_out.formula for knock_out in knock_outs), "", sep="\n")
    tie_breaks = np.random.default_rng(0).random(len(bad))

    def found_by(peer, rows):
        return bad[np.lexsort([tie_breaks, -peers[peer]])[: rows.sum()]].sum()

    theirs = peers["iguanas"]
    outcome = project.front.dataset.outcome
    estimate = outcome.mean() + mining.retained * (outcome[seen].mean() - outcome.mean())
    return {
        "Bad rows stopped / LightGBM's": bad[stopped].sum() / found_by("boosting", stopped),
        "A tree of depth 3": found_by("small_tree", stopped) / found_by("boosting", stopped),
        "Iguanas": bad[theirs].sum() / found_by("boosting", theirs),
        "Its share of the test rows": theirs.mean(),
        "Share of the test rows stopped": stopped.mean(),
        "Rules": len(knock_outs),
        "Columns tested": sum(len(knock_out.columns) for knock_out in knock_outs),
        "Bad rate, training": outcome[seen].mean(),
        "Bad rate, estimated": estimate,
        "Bad rate, test": bad[stopped].mean(),
        "CPU time / that of fit": seconds / fit_seconds,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", default=NAMES)
    parser.add_argument("--inner", type=int, default=0, choices=(1, 2, 3))
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    found = pd.DataFrame(
        {name: measured(*prepared(name, options.inner), options.show) for name in options.sets}
    )
    print(found.assign(Mean=found.mean(axis=1)).round(3).to_string())


if __name__ == "__main__":
    main()
