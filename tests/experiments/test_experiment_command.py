import json
import shlex

import pandas as pd
import pytest

from rulegrove.services.cli.experiment import NAMES
from rulegrove.services.cli.experiment_options import read_sources
from rulegrove.services.cli.parser import build_parser, run_command
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from tests.data_files import GERMAN

ON_GERMAN = [str(GERMAN), "--target", "creditability", "--bad", "bad", "--quick"]


@pytest.fixture
def two_files(tmp_path):
    frame = pd.read_csv(GERMAN, encoding="utf-8").head(200)
    bad = frame.pop("creditability") == "bad"
    frame.assign(y=bad * 1, key=1).to_csv(tmp_path / "a.csv", index=False)
    frame.assign(z=bad + 1).to_csv(tmp_path / "b.csv", index=False)
    return [str(tmp_path / "a.csv"), str(tmp_path / "b.csv")]


def printed_json(capsys, *arguments):
    assert run_command(["experiment", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_command_offers_every_experiment():
    assert set(NAMES) == set(EXPERIMENTS)


def test_json_and_the_exported_file_agree(capsys, tmp_path):
    out = tmp_path / "r.csv"
    printed = printed_json(capsys, "pruners", *ON_GERMAN, "--folds", "3", "--out", str(out))
    results = pd.DataFrame(printed["results"])
    assert list(results.method[:4]) == ["DISC", "MRMR", "MDEP", "AUC-greedy"]
    assert list(results.trees[[0, 4, 5]]) == [4, 20, 4] and len(printed["folds"]) == 24
    assert list(pd.read_csv(out, encoding="utf-8-sig").auc) == pytest.approx(list(results.auc))


def test_settings_reach_both_the_experiment_and_the_forest(capsys):
    flags = ["--set", "phi.highest=0.5", "--set", "phi.step=0.4", "--set", "forest.n_trees=10"]
    low, high, _, _ = printed_json(capsys, "phi", *ON_GERMAN, *flags)["results"]
    assert (low["phi"], high["phi"]) == (0.1, 0.5) and low["candidates"] < high["candidates"] < 40


def test_one_method_can_be_run_alone_and_printed(capsys):
    assert run_command(["experiment", "baselines", *ON_GERMAN, "--method", "rf+hc"]) == 0
    text = capsys.readouterr().out
    assert "RF+HC (after Mashayekhi and Gras)" in text and "RF+DHC" not in text


@pytest.mark.parametrize(
    "flags",
    ["--target y --target z --bad 1 --bad 2", "--target z --target y --bad b.csv:2 --bad a.csv:1"],
)
def test_each_file_gets_its_own_outcome_and_columns(two_files, flags):
    arguments = ["experiment", "pruners", *two_files, *shlex.split(flags), "--drop", "key"]
    first, second = (s.settings.data for s in read_sources(build_parser().parse_args(arguments)))
    assert (first.target, first.bad, list(first.roles), first.holdout) == ("y", ("1",), ["key"], 0)
    assert (second.target, second.bad, second.roles) == ("z", ("2",), {})


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target y --bad 1", "b.csv needs exactly one --target"),
        ("--target y --target z --bad 7", '"7" does not occur'),
        ("--target y --target z --bad 2", "a.csv has none of the --bad values"),
        ("--target y --target z --drop nothing", 'no column "nothing"'),
        ("--target y --target z --out r.pdf", ".xlsx or .csv"),
        ("--target y --target z --folds 500", "folds cannot be 500"),
        ("--target y --target z --set phi.step=0", "step cannot be"),
    ],
)
def test_a_bad_flag_gets_one_plain_line(capsys, two_files, flags, message):
    assert run_command(["experiment", "pruners", *two_files, *shlex.split(flags)]) == 2
    assert message in capsys.readouterr().err


def test_results_never_replace_the_data(capsys, two_files):
    data = two_files[0]
    assert run_command(["experiment", "pruners", data, "--target", "y", "--out", data]) == 2
    assert "would overwrite" in capsys.readouterr().err


def test_a_run_in_which_everything_fails_ends_with_the_reason(capsys):
    flags = ["--method", "vote", "--set", "forest.min_leaf_rows=5000"]
    assert run_command(["experiment", "baselines", *ON_GERMAN, *flags]) == 2
    assert "No method finished a fold. The trees give no rule" in capsys.readouterr().err


def test_a_leak_is_set_aside_and_protected_columns_take_part_as_in_the_papers(capsys, tmp_path):
    frame = pd.read_csv(GERMAN, encoding="utf-8").head(200)
    frame.assign(later=(frame.creditability == "bad") * 1).to_csv(tmp_path / "a.csv", index=False)
    arguments = ["experiment", "pruners", str(tmp_path / "a.csv"), *ON_GERMAN[1:], "--json"]
    assert run_command([*arguments, "--method", "disc"]) == 0
    file = json.loads(capsys.readouterr().out)["files"][0]
    every_column, set_aside = file["notes"]
    assert '"personal_status_and_sex" and "foreign_worker"' in every_column
    assert set_aside == 'Set aside as suspected leaks: "later".' and not file["leaks"]


def test_the_public_sets_come_with_the_program(capsys):
    flags = ["--public-sets", "--folds", "2", "--method", "approve everyone"]
    for name, n_rows in (("fuzzy", [699, 336, 345, 270, 351, 267]), ("svm", [270, 699, 690, 208])):
        printed = printed_json(capsys, name, *flags)
        assert [file["rows"] for file in printed["files"]] == n_rows
    assert printed["results"][0]["accuracy"] == pytest.approx(150 / 270)
    assert run_command(["experiment", "phi", "--public-sets"]) == 2
