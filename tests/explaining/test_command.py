import json
from dataclasses import replace

import pytest

from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import Settings
from rulegrove.services.cli.parser import run_command
from rulegrove.services.projects.grove import save_project

VIEWS = [
    ["--row", "0"],
    ["--importance", "--repeats", "2"],
    ["--drop-useless"],
    ["--confidence", "--group-by", "HOME", "--level", "80"],
    ["--dependence", "income"],
]


@pytest.fixture(scope="module")
def saved(forests, german_points, tmp_path_factory):
    projects = {
        task: Project(table, Settings(data=forest.dataset.settings, forest=forest.settings), forest)
        for task, (table, forest) in forests.items()
    }
    projects["german"] = german_points
    projects["untrained"] = replace(projects["number"], forest=None)
    projects["stale"] = replace(projects["number"], settings=Settings())
    folder = tmp_path_factory.mktemp("projects")
    for name, project in projects.items():
        save_project(project, folder / f"{name}.grove")
    return folder


@pytest.fixture
def explain(saved, capsys):
    def run(name, *flags):
        code = run_command(["explain", str(saved / f"{name}.grove"), *flags])
        return code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("task", "flags", "output"),
    [("undersampled", [], 1), ("number", [], 0), ("many classes", ["--class", "c"], 2)],
)
def test_a_rows_json_adds_up_to_the_forests_output(explain, forests, task, flags, output):
    table, forest = forests[task]
    row = int(table.frame["income"].isna().argmax())
    found = json.loads(explain(task, "--row", str(row), "--json", *flags)[1])
    assert found["prediction"] == pytest.approx(forest.outputs[row, output], abs=1e-9)
    assert found["bias"] + sum(found["contributions"].values()) == pytest.approx(
        found["prediction"]
    )
    assert set(found["contributions"]) == set(forest.dataset.columns)
    assert found["values"]["income"] is None


@pytest.mark.parametrize("flags", VIEWS, ids=lambda flags: flags[0])
@pytest.mark.parametrize("task", ["two classes", "many classes", "number"])
def test_every_view_prints_for_people_and_for_programs(explain, task, flags):
    code, text, errors = explain(task, *flags)
    assert (code, errors) == (0, "") and len(text.splitlines()) >= 5 and "nan" not in text
    assert {"row", "rows_used"} & set(json.loads(explain(task, *flags, "--json")[1]))


def test_disagreement_lists_as_many_rows_as_it_counts(explain):
    found = json.loads(explain("german", "--disagreement", "--top", "0", "--json")[1])
    assert len(found["rows"]) == found["flagged_by_forest_only"] + found["flagged_by_rules_only"]
    printed = explain("german", "--disagreement")[1]  # A long text wraps within its column.
    assert found["segments"][0]["text"].split(" AND ")[0] in printed


@pytest.mark.parametrize(
    ("name", "flags", "cause"),
    [
        ("number", ["--row", "600"], "from 0 to 599"),
        ("number", ["--row", "-1"], "no row -1"),
        ("number", ["--row", "1", "--class", "A"], "predicts a number"),
        ("many classes", ["--row", "1", "--class", "Z"], '"A", "B" and "C"'),
        ("number", ["--dependence", "nothing"], 'no column "nothing"'),
        ("number", ["--confidence", "--level", "101"], "100"),
        ("number", ["--disagreement"], "no rules"),
        ("number", [], "--row"),
        ("untrained", ["--row", "1"], "no model"),
        ("stale", ["--row", "1"], "Train it again"),
    ],
)
def test_a_bad_request_gets_one_line(explain, name, flags, cause):
    code, text, errors = explain(name, *flags)
    assert (code, text, errors.count("\n")) == (2, "", 1) and cause in errors
