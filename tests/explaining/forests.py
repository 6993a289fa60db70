"""Small forests whose answers are known, and their scikit-learn twins."""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Settings
from rulegrove.models.table import Table, describe_columns
from rulegrove.models.teachers.forest import TrainedForest
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.pipeline import grow
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.forest.axes import axes_of, to_forest
from rulegrove.services.teachers.forest.routing import mean_outputs
from rulegrove.services.teachers.forest.training import estimator_axes, fit_estimator

TARGETS = {
    "two classes": {"target": "status", "bad": ("late",)},
    "undersampled": {"target": "status", "bad": ("late",), "undersample": True},
    "many classes": {"target": "grade"},
    "number": {"target": "loss"},
}


def table_of(**columns):
    frame = pd.DataFrame(columns)
    return Table("made up", frame, describe_columns(frame))


def loans(target, n=600):
    """Risk rises with debt and for renters. `income` has missing values and the special code -9."""
    rng = np.random.default_rng(1)
    debt, income = rng.uniform(0, 100, n).round(1), rng.integers(10, 90, n).astype(float)
    home = rng.choice(["rent", "own", "other"], n)
    risk = debt / 20 + 2 * (home == "rent") - income / 50 + rng.normal(0, 0.7, n)
    income[rng.random(n) < 0.1], income[rng.random(n) < 0.05] = np.nan, -9
    outcomes = {
        "status": pd.Categorical(np.where(risk > 3.2, "late", "paid")),
        "grade": pd.Categorical(np.array(["A", "B", "C"])[np.digitize(risk, [1.5, 3])]),
        "loss": 1000 * (risk + 5),
    }
    noise = {f"noise{k}": rng.normal(size=n) for k in range(4)}
    return table_of(
        debt=debt, income=income, home=pd.Categorical(home), **noise, **{target: outcomes[target]}
    )


def trained(task, table=None, **data):
    table = table or loans(TARGETS[task]["target"])
    settings = Settings(
        data=DataSettings(**TARGETS[task], special_codes={"income": (-9,)}, **data),
        forest=ForestSettings(n_trees=15),
    )
    return table, grow(table, settings, Progress())


def twin(forest):
    """The same trees as a scikit-learn estimator, and the axes that it reads."""
    return fit_estimator(forest.dataset, forest.settings, Progress()), estimator_axes(
        forest.dataset
    )


def worked_example():
    """One full tree on (0,0) -> 10, (0,1) -> 20, (1,0) -> 30, (1,1) -> 60; each row twice."""
    table = table_of(
        x0=[0.0, 0, 1, 1] * 2, x1=[0.0, 1, 0, 1] * 2, unused=[0.0] * 4 + [1.0] * 4,
        y=[10.0, 20, 30, 60] * 2,
    )  # fmt: skip
    dataset = prepare(table, DataSettings(target="y", holdout=0), Progress())
    axes = axes_of(dataset.bins)
    tree = DecisionTreeRegressor(random_state=0).fit(axes.matrix(dataset.codes), dataset.outcome)
    trees = to_forest([tree], axes, np.zeros(1, dtype=np.int64), 1)
    outputs = mean_outputs(trees, dataset.codes)
    return table, TrainedForest(dataset, ForestSettings(), trees, outputs, outputs, outputs)
