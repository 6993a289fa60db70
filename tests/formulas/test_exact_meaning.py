"""What an analyst means by a formula, in RuleGrove and in the engines that run its exports."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rulegrove.models.derived import DerivedColumn
from rulegrove.models.errors import InputError
from rulegrove.models.policy.edits import SetKnockOut
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.services.data.formula_edits import with_current_columns, with_derived_column
from rulegrove.services.data.formulas.evaluation import evaluate, holds
from rulegrove.services.data.formulas.parsing import parse_condition, parse_formula
from rulegrove.services.data.preparing.population import outside_population
from rulegrove.services.data.preparing.row_filter import filtered_rows
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.deciding.knock_outs import fires
from rulegrove.services.policy.exporting.rules_json import policy_json, read_policy_json
from rulegrove.services.projects.grove import open_project
from tests.projects.make_fixture import FIXTURES
from tests.tables import table_of

DAYS = table_of(issued=pd.to_datetime(["2022-12-31", "2023-01-01", "2023-12-31", "2024-01-01"]))


def met(text, table, **more):
    return holds(parse_condition(text, table, **more), table.frame).astype(int).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("issued BETWEEN '2023-01' AND '2023-12'", [0, 1, 1, 0]),
        ("issued > '2023-12'", [0, 0, 0, 1]),
        ("'2023-12' > issued", [1, 1, 0, 0]),
        ("issued IN ('2022-12', '2023-12')", [1, 0, 1, 0]),
        ("issued BETWEEN '2023-01-02' AND 202312", [0, 0, 1, 0]),
        ("issued <= 20230101", [1, 1, 0, 0]),
    ],
)
def test_a_month_stands_for_all_its_days(text, expected):
    assert met(text, DAYS) == expected


def test_a_list_of_months_and_days_is_refused():
    with pytest.raises(InputError, match="months or days"):
        met("issued IN ('2023-01', '2023-12-31')", DAYS)


def test_arithmetic_gives_what_it_gives_on_paper():
    table = table_of(loan=[55_000, 55_000.01, 7_000, 1], value=[100_000, 100_000, 100_000, 3])
    assert met("loan / value * 100 > 55", table) == [0, 1, 0, 0]
    assert met("loan / value * 100 IN (7, 55)", table) == [1, 0, 1, 0]
    assert met("value * 1.1 * 100 > 11000000", table) == [0, 0, 0, 0]
    percent = evaluate(parse_formula("loan / value * 100", table), table.frame)
    assert percent[[0, 2, 3]].tolist() == [55, 7, 1 / 3 * 100]
    assert met("loan / value * 100 > 55", table, language=1) == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("income < 22000", [0, 0, 1, 0]),
        ("NOT income >= 22000", [0, 0, 1, 0]),
        ("12 * income < 264000", [0, 0, 1, 0]),
        ("income IS NULL", [0, 0, 0, 0]),
        ("income = -9 OR income < 22000", [1, 0, 1, 0]),
        ("income < 0", [1, 1, 0, 0]),
        ("income BETWEEN -9 AND -1", [1, 1, 0, 0]),
    ],
)
def test_a_special_code_is_no_number_unless_it_is_asked_for(text, expected):
    table = table_of(income=[-9, -8, 15_000, 40_000])
    assert met(text, table, codes={"income": (-9.0, -8.0)}) == expected


def test_a_derived_column_follows_the_special_codes_of_its_sources():
    table = table_of(income=np.r_[np.full(20, -9), 1000 * np.arange(20, 100)])
    monthly = DerivedColumn(name="monthly", formula="income / 12")
    project = with_derived_column(Project(table), monthly)
    assert project.table.frame["monthly"].isna().sum() == 20
    data = project.settings.data.changed(special_codes={"income": (20_000,)})
    project = with_current_columns(replace(project, settings=Settings(data=data)))
    assert project.table.frame["monthly"].isna().tolist() == (table.frame.income == 20_000).tolist()


def test_a_filter_leaves_special_codes_out_and_the_policy_refers_them():
    income = np.r_[np.full(20, -9), 1000 * np.arange(20, 100)]
    table = table_of(income=income, bad=np.arange(100) % 2)
    settings = DataSettings(target="bad", bad=("1",), where="income < 50000")
    is_low = (income > 0) & (income < 50_000)
    assert np.array_equal(filtered_rows(table, settings), is_low)
    assert np.array_equal(met(outside_population(table, settings), table), ~is_low)


def with_codes(project, **codes):
    data = DataSettings(**dict(project.settings.data) | {"special_codes": codes})
    return replace(project, settings=project.settings.changed(data=data))


def test_a_knock_out_keeps_its_meaning_until_its_condition_changes():
    old = with_codes(open_project(FIXTURES / "version-2.grove"), credit_amount=(20_000,))
    saved = next(k for k in old.policy.knock_outs if k.id == "K1")
    reworded = edit_project(old, SetKnockOut(replace(saved, reason="Too long", language=2)))
    assert saved.language == reworded.policy.knock_outs[0].language == 1
    changed = edit_project(old, SetKnockOut(replace(saved, formula="credit_amount / 100 * 7 > 7")))
    rows = pd.DataFrame({"credit_amount": [100.0, 101, 20_000]})
    assert fires(changed.policy.knock_outs[0], rows).tolist() == [False, True, False]


def test_a_released_policy_keeps_its_language(tmp_path):
    project = open_project(FIXTURES / "version-2.grove")
    content = json.loads(policy_json(deployed(project)))
    content["stamp"]["program"] = "RuleGrove 1.0.0"
    for knock_out in content["knock_outs"]:
        del knock_out["language"]
    (tmp_path / "p.json").write_text(json.dumps(content))
    imported = read_policy_json(tmp_path / "p.json", project.table)
    assert imported.knock_outs == project.policy.knock_outs
