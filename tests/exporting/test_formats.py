import json
import zipfile
from dataclasses import replace

import pytest
from python_calamine import CalamineWorkbook

from rulegrove.models.errors import InputError
from rulegrove.models.settings import ForestSettings
from rulegrove.services.cli.parser import run_command
from rulegrove.services.policy.exporting.formats import FORMATS, export_policy
from rulegrove.services.policy.exporting.rules_json import read_rules_json
from rulegrove.services.projects.grove import save_project
from rulegrove.services.projects.stripping import without_customer_data
from rulegrove.services.runtime.progress import Progress
from tests.exporting.awkward import CASES, POINTS, awkward_project, with_rules


def exported(project, key, folder):
    export_policy(project, key, target := folder / f"rules.{key}", Progress())
    return target


@pytest.mark.parametrize("case", CASES)
def test_json_imports_as_it_was_exported(german_points, tmp_path, case):
    project = awkward_project(german_points, case)
    path = exported(project, "json", tmp_path)
    json.loads(path.read_bytes(), parse_constant=pytest.fail)  # Strict JSON has no Infinity.
    assert read_rules_json(path, project.table) == CASES[case]


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ('"column": "order"', '"column": "absent"', '"absent"'),
        ('"column": "order"', '"column": "purpose"', "as a number"),
        ('"high"', '"hihg"', "hihg"),
        ('"weight": 1.0', '"weight": -1.0', "wrong sign"),
        ('"id": "R2"', '"id": "R1"', "distinct"),
        ('"format_version": 1', '"format_version": 2', "newer"),
        ('"decline_above": 43', '"decline_above": -43', "cutoffs"),
        ("{", "", "not a file of rules"),
    ],
)
def test_json_that_does_not_fit_is_refused(german_points, tmp_path, right, wrong, cause):
    project = awkward_project(german_points)
    path = exported(project, "json", tmp_path)
    path.write_bytes(path.read_bytes().replace(right.encode(), wrong.encode()))
    with pytest.raises(InputError, match=cause):
        read_rules_json(path, project.table)


def test_the_workbook_lists_the_rules_and_holds_no_formula(german_points, tmp_path):
    rules = (replace(POINTS.rules[0], reason="=SUM(1)"), *POINTS.rules[1:])
    project = with_rules(awkward_project(german_points), replace(POINTS, rules=rules))
    path = exported(project, "xlsx", tmp_path)
    _, *rows = CalamineWorkbook.from_path(path).get_sheet_by_name("Rules").to_python()
    assert [row[4] for row in rows] == [rule.weight for rule in rules]
    assert rows[0][5] == "=SUM(1)"
    assert rows[0][6] + rows[0][10] == project.table.frame["30+ DPD"].isin([3, -7]).sum()
    with zipfile.ZipFile(path) as book:
        assert not any(b"<f>" in book.read(name) for name in book.namelist())


@pytest.mark.parametrize("key", FORMATS)
def test_rules_that_are_out_of_date_are_not_exported(german_points, tmp_path, key):
    settings = german_points.settings.changed(forest=ForestSettings(n_trees=7))
    with pytest.raises(InputError, match="out of date"):
        exported(replace(german_points, settings=settings), key, tmp_path)


@pytest.mark.parametrize("key", ["sql", "pmml", "json"])
def test_a_project_without_customer_data_exports_the_same(german_points, tmp_path, key):
    whole = exported(german_points, key, tmp_path).read_bytes()
    bare = without_customer_data(german_points, Progress())
    assert exported(bare, key, tmp_path).read_bytes() == whole


def test_the_command_shows_the_proof_and_spares_the_project(german_points, tmp_path, capsys):
    save_project(german_points, saved := tmp_path / "p.grove")
    command = ["export", str(saved), "--format", "sql", "--dialect", "postgresql", "--table", "new"]
    assert run_command([*command, "--out", str(tmp_path / "p.sql")]) == 0
    assert "Mismatches: 0." in capsys.readouterr().out
    assert 'FROM "new"' in (tmp_path / "p.sql").read_text(encoding="utf-8")
    assert run_command([*command, "--out", str(saved)]) == 2
    assert zipfile.is_zipfile(saved)
