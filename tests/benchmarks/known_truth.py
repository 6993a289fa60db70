"""On made-up books whose risk is known: how often the points' intervals cover, and an XOR.

python -m tests.benchmarks.known_truth [--draws N] [--seed N]
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.services.methods.points.goal import POINTS_PER_LOG_ODDS
from rulegrove.services.pipeline import build_rules
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from tests.benchmarks.peers_runs import print_markdown
from tests.tables import table_of

FRESH_ROWS = 60_000


def applicants(rng, n_rows):
    return pd.DataFrame(
        {
            "dti": rng.gamma(5, 5, n_rows).round(1),
            "income": rng.lognormal(10.9, 0.45, n_rows).round(-2),
            "late": rng.poisson(0.6, n_rows),
            "used": rng.integers(0, 101, n_rows),
            "home": rng.choice(["own", "rent", "mortgage"], n_rows),
            "channel": rng.choice(["branch", "broker", "web"], n_rows),
            "term": rng.choice([12, 24, 36, 60], n_rows),
        }
    )


def steps(f):
    risk = 0.9 * (f.dti > 30) + 0.8 * (f.income <= 40_000) + 0.7 * (f.late > 0) + 0.6 * (f.late > 1)
    return risk + 0.7 * (f.used > 70) + 0.4 * (f.home == "rent") - 3


def exclusive_or(f):
    return 2.4 * ((f.used > 50) != (f.dti > 25)) + 0.8 * (f.income <= 40_000) - 2.3


def fitted(risk, n_rows, rng):
    frame = applicants(rng, n_rows)
    table = table_of(dict(frame.assign(y=(rng.random(n_rows) < expit(risk(frame))) * 1)))
    data = DataSettings(target="y", bad=("1",), holdout=0)
    front = build_rules(Project(table, Settings(data=data)), Progress()).front
    return front.members[front.default]


def coverage(member, fresh, risk):
    """A rule's true points are those that the same rules get from the true probabilities."""
    matches, chance = score_rows(member.rule_set, fresh).matches.T, expit(risk(fresh))
    model = LogisticRegression(C=1e6, tol=1e-6).fit(
        np.vstack([matches, matches]), np.repeat([1, 0], len(fresh)), np.append(chance, 1 - chance)
    )
    true_points = POINTS_PER_LOG_ODDS * model.coef_[0]
    return [e.low <= true <= e.high for e, true in zip(member.evidence, true_points, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, rows = np.random.default_rng(options.seed), []
    fresh = applicants(rng, FRESH_ROWS)
    for risk, n_rows in ((steps, 2000), (steps, 6000), (exclusive_or, 3000)):
        members = [fitted(risk, n_rows, rng) for _ in range(options.draws)]
        bad = rng.random(FRESH_ROWS) < expit(risk(fresh))
        covered = [own for member in members for own in coverage(member, fresh, risk)]
        areas = [roc_auc_score(bad, score_rows(m.rule_set, fresh).score) for m in members]
        size = np.mean([member.rule_set.n_conditions for member in members])
        figures = f"{np.mean(areas):.3f}", f"{roc_auc_score(bad, risk(fresh)):.3f}"
        rows.append(
            [risk.__name__, f"{n_rows:,}", f"{np.mean(covered):.1%}", f"{size:.1f}", *figures]
        )
    print_markdown(["Risk", "Rows", "Intervals cover", "Conditions", "AUC", "True AUC"], rows)


if __name__ == "__main__":
    main()
