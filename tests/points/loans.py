"""Made-up loans whose true rules are known, and a quick way to search them."""

import numpy as np
import pandas as pd
from scipy.special import expit

from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Settings
from rulegrove.models.settings.points import PointsSettings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.methods.points.search import search_points
from rulegrove.services.pipeline import build_forest
from rulegrove.services.runtime.progress import Progress
from tests.tables import table_of


def loans(n_rows=2000, seed=0):
    """Risk is high for debt > 60 in the north, for a missing income, and at both ends of term."""
    rng = np.random.default_rng(seed)
    debt, term = rng.integers(0, 20, n_rows) * 5, rng.integers(18, 80, n_rows)
    region = rng.choice(["north", "south", "west"], n_rows)
    income = np.where(rng.random(n_rows) < 0.15, np.nan, rng.lognormal(8, 0.5, n_rows).round())
    log_odds = -2.5 + 3 * ((debt > 60) & (region == "north")) + 2 * np.isnan(income)
    log_odds += 1.2 * (np.abs(term - 49) > 20)
    return table_of(
        debt=debt,
        term=term,
        region=pd.Series(region).mask(rng.random(n_rows) < 0.02),
        income=income,
        months=np.where(rng.random(n_rows) < 0.1, -7, rng.integers(0, 60, n_rows)),
        y=(rng.random(n_rows) < 1 / (1 + np.exp(-log_odds))).astype(int),
    )


def drawn(rng, log_odds):
    return (rng.random(len(log_odds)) < expit(log_odds)).astype(int)


def with_forest(table, forest=(), **data):
    settings = Settings(
        data=DataSettings(**{"target": "y", "bad": ("1",), **data}),
        forest=ForestSettings(n_trees=30, **dict(forest)),
    )
    return build_forest(Project(table, settings), Progress())


def search(project, progress=None, start_from=(), points=(), **limits):
    options = PointsSettings(
        **{"style": "compact", "population": 16, "generations": 5, **dict(points)}
    )
    settings = RuleSettings(**{"max_rules": 8, "points": options, **limits})
    return search_points(
        project.table, project.pruned, settings, progress or Progress(), start_from
    )


def rule_sets(front):
    return [member.rule_set for member in front.members]
