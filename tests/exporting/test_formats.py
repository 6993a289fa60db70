import json
import zipfile
from dataclasses import replace
from datetime import date

import pytest
from python_calamine import CalamineWorkbook

from rulegrove.models.errors import InputError
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.edits import Import, SetCutoffs, SetScale
from rulegrove.models.policy.scale import Scale
from rulegrove.models.settings.pipeline import ForestSettings
from rulegrove.services.cli.parser import run_command
from rulegrove.services.data.derived import derive_columns
from rulegrove.services.deploying.formats import FORMATS, export_policy
from rulegrove.services.deploying.logged_export import export_and_log
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.deciding.scorers import decided
from rulegrove.services.policy.exporting.history import is_exported
from rulegrove.services.policy.exporting.rules_json import read_policy_json
from rulegrove.services.policy.exporting.stamp import fingerprint
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.projects.stripping import without_customer_data
from rulegrove.services.runtime.progress import Progress
from tests.exporting.awkward import CASES, POINTS, awkward_project, full_project, with_rules


def exported(project, key, folder):
    export_policy(project, key, target := folder / f"rules.{key}", Progress())
    return target


@pytest.mark.parametrize("case", CASES)
def test_json_imports_as_it_was_exported(german_points, tmp_path, case):
    project = awkward_project(german_points, case)
    path = exported(project, "json", tmp_path)
    json.loads(path.read_bytes(), parse_constant=pytest.fail)  # Strict JSON has no Infinity.
    imported = read_policy_json(path, project.table)
    rule_set, cutoffs = CASES[case]
    assert imported.rule_set == replace(rule_set, cutoff=cutoffs.decline_above)
    assert imported.cutoffs == cutoffs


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
        ('"base": -5.0', '"base": 1e308', "within ±10,000"),
        ('"weight": 1.0', '"weight": 10001', "rule R1 is 10001"),
        ("{", "", "not a file of rules"),
    ],
)
def test_json_that_does_not_fit_is_refused(german_points, tmp_path, right, wrong, cause):
    project = awkward_project(german_points)
    path = exported(project, "json", tmp_path)
    path.write_bytes(path.read_bytes().replace(right.encode(), wrong.encode()))
    with pytest.raises(InputError, match=cause):
        read_policy_json(path, project.table)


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


@pytest.mark.parametrize("key", ["sql", "sas", "pmml", "json"])
def test_a_project_without_customer_data_exports_the_same(german_without_rare, tmp_path, key):
    whole = exported(german_without_rare, key, tmp_path).read_bytes()
    bare = without_customer_data(german_without_rare, Progress())
    assert exported(bare, key, tmp_path).read_bytes() == whole


def test_the_command_shows_the_proof_and_spares_the_project(german_points, tmp_path, capsys):
    save_project(german_points, saved := tmp_path / "p.grove")
    command = ["export", str(saved), "--format", "sql", "--dialect", "postgresql", "--table", "new"]
    assert run_command([*command, "--out", str(tmp_path / "p.sql")]) == 0
    assert "Mismatches: 0." in capsys.readouterr().out
    assert 'FROM "new"' in (tmp_path / "p.sql").read_text(encoding="utf-8")
    assert run_command([*command, "--out", str(saved)]) == 2
    assert zipfile.is_zipfile(saved)


def test_json_carries_the_whole_policy(german_points, tmp_path):
    project = full_project(german_points)
    policy, path = project.policy, exported(project, "json", tmp_path)
    edit = read_policy_json(path, project.table)
    assert set(project.dictionary_entries) <= set(edit.entries)
    parts = {"knock_outs": policy.knock_outs, "scale": policy.scale, "entries": edit.entries}
    parts |= {"grades": policy.grades, "outputs": policy.outputs}
    assert edit == Import(path.name, project.working_rules.as_applied, policy.cutoffs, **parts)
    ratio, *others = project.table.derived
    for derived in ([], [ratio.changed(formula='"order" * 2'), *others]):
        with pytest.raises(InputError, match='needs the derived column "ratio"'):
            read_policy_json(path, derive_columns(project.table, derived))


def test_json_with_too_many_rules_is_refused(german_points, tmp_path):
    path = exported(german_points, "json", tmp_path)
    content = json.loads(path.read_bytes())
    content["rules"] = [content["rules"][0] | {"id": f"R{i}"} for i in range(2001)]
    path.write_text(json.dumps(content))
    with pytest.raises(InputError, match="2,001 rules, and may have 1 to 2,000"):
        read_policy_json(path, german_points.table)


def test_the_workbook_speaks_in_the_banks_terms(german_points, tmp_path):
    project = full_project(german_points)
    book = CalamineWorkbook.from_path(exported(project, "xlsx", tmp_path))
    sheets = {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}
    rule = dict(zip(sheets["Rules"][0], sheets["Rules"][10], strict=True))
    assert rule["If"] == "Order to arrears > 0.1"
    assert rule["Points"] == -5.25  # 7 of ours, on a scale with 15 to double the odds, not 20.
    first = sheets[book.sheet_names[0]]
    assert first[0][0].startswith("K1: ") and "Band" in (row[1] for row in first)
    assert ["over 0.1", -5.25] in (row[1:3] for row in first)
    rows = project.table.frame.take(project.front.dataset.test_rows)
    bad, decisions = rows["creditability"] == "bad", decided(deployed(project), rows)["decision"]
    assert rule["Bad rate (test)"] == pytest.approx(bad[rows["ratio"] > 0.1].mean())
    assert sheets["Decisions"][1][-1] == pytest.approx(bad[(decisions == "approve").values].mean())
    large = next(row for row in sheets["Knock-outs"] if row[0] == "K3")
    assert large[-1] == pytest.approx(bad[rows["credit_amount"] > 9000].mean())
    assert ["Fingerprint", fingerprint(deployed(project))] in (r[:2] for r in sheets["Sign-off"])
    assert "Signature" in sheets["Sign-off"][-5]


@pytest.mark.parametrize("key", ["sql", "sas", "pmml", "json"])
def test_every_export_carries_version_date_and_fingerprint(german_points, tmp_path, key):
    done = export_and_log(german_points, key, target := tmp_path / "rules", Progress())
    text = target.read_text(encoding="utf-8")
    assert done.after.policy.log[-1].edit == done.entry
    assert done.entry.fingerprint == fingerprint(deployed(german_points))
    assert all(x in text for x in ("Version 1", str(date.today()), done.entry.fingerprint))


def test_a_change_gives_a_new_version_and_fingerprint(german_points, tmp_path):
    project, entries = german_points, []
    for edit in (None, None, SetCutoffs(Cutoffs(-90, 90)), SetScale(Scale())):
        if edit:
            project = edit_project(project, edit)
            assert not is_exported(project.policy)
        done = export_and_log(project, "json", tmp_path / "rules.json", Progress())
        project, entries = done.after, [*entries, done.entry]
        assert is_exported(project.policy)
    assert [entry.version[-1] for entry in entries] == ["1", "1", "2", "3"]
    assert entries[0] == entries[1] and len({entry.fingerprint for entry in entries}) == 3


def test_the_command_logs_the_export_if_it_may(german_points, tmp_path, capsys):
    save_project(german_points, saved := tmp_path / "p.grove")
    command = ["export", str(saved), "--out", str(tmp_path / "p.sas")]
    assert run_command([*command, "--no-log"]) == 0 and open_project(saved).policy is None
    assert run_command(command) == 0
    assert "to p.sas as SAS" in open_project(saved).policy.log[-1].text
    saved.chmod(0o444)
    assert run_command(command) == 0
    assert "neither it nor its version is logged" in capsys.readouterr().err


@pytest.mark.parametrize("key", ["sql", "sas", "pmml"])
def test_an_export_says_in_which_form_it_needs_a_column(german_points, tmp_path, key):
    project = awkward_project(german_points)
    table = replace(project.table, units={"order": "%"}, value_labels={"code": {"1": "EU"}})
    text = exported(replace(project, table=table), key, tmp_path).read_text(encoding="utf-8")
    assert "order must be a plain number of per cent" in text
    assert "code must hold the value labels" in text
