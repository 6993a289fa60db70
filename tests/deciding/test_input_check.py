from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.table import Table, describe_columns
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.policy.deciding.input_check import InputCheck
from rulegrove.services.runtime.progress import Progress


def applicants(n, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "income": rng.lognormal(11, 0.5, n).round(-2),
            "dti": np.where(rng.random(n) < 0.2, np.nan, rng.uniform(5, 50, n).round(1)),
            "arrears": np.where(rng.random(n) < 0.8, 0, rng.lognormal(6, 1.5, n).round()),
            "home": pd.Categorical(rng.choice(["own", "rent"], n)),
            "bad": rng.integers(0, 2, n) * 1.0,
        }
    )


@pytest.fixture(scope="module", params=["with rows", "without customer data"])
def alarms(request):
    frame = applicants(2000, 0)
    table = Table("loans", frame, describe_columns(frame))
    dataset = prepare(table, DataSettings(target="bad", bad=("1",)), Progress())
    if request.param != "with rows":
        table = replace(table, frame=frame[:0])
        dataset = replace(
            dataset, **{n: getattr(dataset, n)[:0] for n in ("outcome", "parts", "codes")}
        )

    def alarms(later):
        check = InputCheck(table, dataset, dataset.columns)
        check.add(later[: len(later) // 2])
        check.add(later[len(later) // 2 :])
        return check.alarms()

    return alarms


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("income", lambda x: x / 1000, "far below"),
        ("income", lambda x: x / 12, "far below"),
        ("income", lambda x: x * 100, "far above"),
        ("income", lambda x: x.where(x.index % 3 > 0, x / 1000), "far outside"),
        ("income", lambda x: x.where(x.index % 2 > 0), "missing in 50%"),
        ("dti", lambda x: x / 100, "far below"),
        ("dti", lambda x: x * np.nan, "wholly empty"),
        ("arrears", lambda x: x / 1000, "far below"),
        ("home", lambda x: x.cat.rename_categories(["O", "R"]), "never saw"),
    ],
)
def test_a_column_that_has_moved_implausibly_is_named(alarms, column, change, words):
    later = applicants(200, 1)
    (alarm,) = alarms(later.assign(**{column: change(later[column])}))
    assert alarm.startswith(f'"{column}"')
    assert words in alarm


@pytest.mark.parametrize("rows", [1, 3, 20, 100, 5000])
def test_ordinary_and_drifted_files_raise_no_alarm(alarms, rows):
    for seed in range(1, 11):
        later = applicants(rows, seed)
        assert not alarms(later)
        assert not alarms(later.assign(income=later["income"] * 1.5, dti=later["dti"] * 0.7))
