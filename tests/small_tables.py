"""Tables typed into tests, as the learners on raw values receive them."""

import numpy as np
import pandas as pd

from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.data.preparing.raw_inputs import raw_inputs
from rulegrove.services.research.experiments.references import APPROVE_ALL, LOGISTIC
from rulegrove.services.runtime.progress import Progress
from tests.tables import table_of

WEATHER = pd.DataFrame(
    map(
        str.split,
        [
            "sunny hot high F no",
            "sunny hot high T no",
            "overcast hot high F yes",
            "rainy mild high F yes",
            "rainy cool normal F yes",
            "rainy cool normal T no",
            "overcast cool normal T yes",
            "sunny mild high F no",
            "sunny cool normal F yes",
            "rainy mild normal F yes",
            "sunny mild normal T yes",
            "overcast mild high T yes",
            "overcast hot normal F yes",
            "rainy mild high T no",
        ],
    ),
    columns=["outlook", "temperature", "humidity", "windy", "play"],
)


def inputs_of(table, target="y", bad=("1",), **more):
    roles = dict.fromkeys(table.frame, Role.FEATURE)
    settings = DataSettings(target=target, bad=bad, holdout=0, roles=roles, **more)
    dataset = prepare(table, settings, Progress())
    return raw_inputs(table, dataset, dataset.training_rows)


def weather_inputs():
    """Class 0 is "yes"."""
    return inputs_of(table_of(WEATHER), "play", ("no",))


def mixed_table(n_rows=300, seed=0):
    """Bad if debt is high or the region is north, with noise, missing values and a special code."""
    rng = np.random.default_rng(seed)
    debt, region = rng.normal(50, 20, n_rows), rng.choice(["north", "south", "west"], n_rows)
    bad = ((debt > 65) | (region == "north")) ^ (rng.random(n_rows) < 0.05)
    return table_of(
        {
            "noise": rng.integers(0, 10, n_rows),
            "debt": np.where(rng.random(n_rows) < 0.05, np.nan, debt),
            "region": pd.Series(region).mask(rng.random(n_rows) < 0.05),
            "months": np.where(rng.random(n_rows) < 0.1, -7, rng.integers(0, 60, n_rows)),
            "y": bad.astype(int),
        }
    )


def mean_metrics(result):
    """{method: {figure: mean}} of an experiment's first file, on which no method may fail."""
    methods = [m for m in result.files[0].methods if m.method not in (LOGISTIC, APPROVE_ALL)]
    assert not [failure for method in methods for failure in method.failures if failure]
    return {method.method: dict(pd.DataFrame(method.metrics).mean()) for method in methods}
