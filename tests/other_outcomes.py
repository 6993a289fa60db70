"""Made-up houses, with a price, a share and a grade that follow from known rules."""

import numpy as np
import pandas as pd

from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Settings
from rulegrove.models.settings.points import PointsSettings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.teacher import TeacherSettings
from rulegrove.services.pipeline import build_rules
from rulegrove.services.runtime.progress import Progress
from tests.tables import table_of

OUTCOMES = ("price", "loss", "grade")
PLAIN, GOOD, FINE, RARE = "plain", 'it\'s "good"', "très fine & a very long name", "ruin"


def houses(n_rows=900):
    rng = np.random.default_rng(0)
    area, rooms = rng.integers(40, 200, n_rows), rng.integers(1, 7, n_rows)
    street = rng.choice(["lake", "hill", "mill", "yard"], n_rows)
    is_large, is_by_lake, noise = area > 100, street == "lake", rng.normal(size=n_rows)
    grade = np.select([is_large & is_by_lake, rooms > 4], [FINE, GOOD], PLAIN).astype(object)
    grade[rng.random(n_rows) < 0.1], grade[:3] = PLAIN, RARE
    return pd.DataFrame(
        {
            "area": np.where(rng.random(n_rows) < 0.01, np.nan, area),
            "rooms": rooms,
            "street": street,
            "luck": rng.random(n_rows).round(2),
            "price": 1e5 + 4e4 * is_large + 6e4 * (is_large & is_by_lake) + (8e3 * noise).round(),
            "loss": (0.7 * ~is_large + 0.7 * (rooms > 3) - 0.2 + 0.1 * noise).clip(0, 1).round(3),
            "grade": grade,
        }
    )


def unbuilt(target, teacher="forest", **rules):
    frame = houses().drop(columns=[name for name in OUTCOMES if name != target])
    quick = {"max_conditions": 6, "points": PointsSettings(generations=2, population=8)}
    settings = Settings(
        data=DataSettings(target=target),
        forest=ForestSettings(n_trees=15),
        teacher=TeacherSettings(
            kind=teacher,
            boosting={"max_trees": 25, "learning_rate": 0.2},
            fuzzy={"n_trees": 6},
        ),
        rules=RuleSettings(**quick | rules),
    )
    return Project(table_of(frame), settings)


def built(target, teacher="forest", **rules):
    return build_rules(unbuilt(target, teacher, **rules), Progress())
