"""Whether an update keeps the rules of a stable book, and finds a new risk.

python -m tests.benchmarks.updating [BOOKS]

Each book has 30,000 training rows, and then 5,000 live cases with all outcomes. The new risk
trebles the odds of the tenth of them that has the largest loans, which made no difference before.
"""

import sys

import numpy as np
import pandas as pd

from rulegrove.models.policy import edits
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.monitoring.update import propose_update
from rulegrove.services.runtime.progress import Progress
from tests.simulated_books import World, built, with_live_cases

OLD_ROWS, NEW_ROWS, ODDS_RATIO = 37_500, 5000, 3  # A fifth of the old rows are test rows.
LARGE = 27_000


def drawn(world, seed, n, odds_ratio=1):
    rows, probability = world.draw(seed, n)
    rng = np.random.default_rng([seed, 1])
    rows["amount"] = rng.uniform(0, 30_000, n).round(-2)
    odds = probability / (1 - probability) * np.where(rows["amount"] > LARGE, odds_ratio, 1)
    return rows.assign(bad=1.0 * (rng.random(n) < odds / (1 + odds)))


def book(world, seed, n=OLD_ROWS):
    return edit_project(built(drawn(world, seed, n)), edits.SetOwner("Risk"))


def updated(project, rows):
    return propose_update(with_live_cases(project, rows), Progress()).edit.rule_set


def points_of_large_loans(rule_set, rows):
    """Beyond those of the same applicants with a small loan."""
    large, small = (rows.assign(amount=amount) for amount in (28_500.0, 10_000.0))
    return sum(
        r.weight * (r.covers(large).mean() - r.covers(small).mean()) for r in rule_set.active
    )


def measured(seed):
    world = World((0.14, 0.08, 0.2)[seed % 3])
    project = book(world, seed)
    old = project.policy.rule_set.active
    stable, drifted = (
        updated(project, rows := drawn(world, 100 + seed, NEW_ROWS, ratio))
        for ratio in (1, ODDS_RATIO)
    )
    now = {rule.id: rule for rule in stable.active}
    return {
        "Rules": len(old),
        "Stable: rules that stay": np.mean([rule.id in now for rule in old]),
        "With the same conditions": np.mean(
            [r.id in now and now[r.id].conditions == r.conditions for r in old]
        ),
        "And the same points": np.mean([now.get(rule.id) == rule for rule in old]),
        "New rules": len(now.keys() - {rule.id for rule in old}),
        "New risk: its points (32 are true)": points_of_large_loans(drifted, rows),
        "Rules that stay": np.mean([r.id in {n.id for n in drifted.active} for r in old]),
    }


if __name__ == "__main__":
    found = pd.DataFrame({seed: measured(seed) for seed in range(int((*sys.argv, 6)[1]))})
    print(found.assign(Mean=found.mean(axis=1)).round(2).to_string())
