import json

import numpy as np
import pandas as pd
import pytest

from rulegrove.services.cli.parser import run_command
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.projects.stripping import save_without_customer_data
from rulegrove.services.runtime.progress import Progress
from tests.data_files import GERMAN


@pytest.fixture
def saved(points, tmp_path):
    save_project(points, tmp_path / "p.grove")
    return tmp_path / "p.grove"


def run(*arguments):
    return run_command([str(argument) for argument in arguments])


def scored(project, data=GERMAN):
    assert run("score", project, data, "--out", project.with_suffix(".csv"), "--no-forest") == 0
    return pd.read_csv(project.with_suffix(".csv"))


def test_the_command_changes_saves_prints_and_replays(points, saved, tmp_path, capsys):
    before = scored(saved)
    sheet = tmp_path / "terms.csv"
    sheet.write_text("Variable;Label;Unit;Code\nDURATION_IN_MONTH;Term;months;T1\ngone;X;;\n")
    flags = ["--decline-if", "duration_in_month >= 48", "--refer-if", "purpose = 'Business'"]
    flags += ["--approve-share", "0.7", "--scale", "600:50:20", "--dictionary", sheet]
    assert run("policy", saved, *flags, "--lgd", "0.5", "--margin", "0.2") == 0
    printed = capsys.readouterr()
    assert "K1: Decline if Term ≥ 48 months." in printed.out and '"gone"' in printed.err
    once = saved.read_bytes()
    assert run("policy", saved, *flags) == 0 and saved.read_bytes() == once

    after = scored(saved)
    assert after[["score", "probability"]].equals(before[["score", "probability"]])
    long, business = after["duration_in_month"] >= 48, after["purpose"] == "business"
    assert set(after["decision"][long]) == {"decline"} and set(after["reason_code_1"][long]) == {
        "T1"
    }
    assert set(after["decision"][business]) == {"refer", "decline"}
    odds = (1 - after["probability"]) / after["probability"]
    assert (after["scaled_score"] == np.round(600 + 20 * np.log2(odds / 50))).all()
    training = after.iloc[points.front.dataset.development_rows]
    approved = training[training["decision"] == "approve"]
    assert len(approved) / len(training) == pytest.approx(0.7, abs=0.04)

    capsys.readouterr()
    assert run("policy", saved, "--json") == 0
    document = json.loads(capsys.readouterr().out)["training"]
    earned = approved["credit_amount"] * np.where(approved["creditability"] == "bad", -0.5, 0.2)
    assert document["approve"]["rows"] == len(approved)
    assert document["profit"] == pytest.approx(earned.sum())
    assert run("replay", saved) == 0

    save_without_customer_data(open_project(saved), tmp_path / "bare.grove", Progress())
    bare = scored(tmp_path / "bare.grove")
    assert bare.pop("warnings").dropna().str.contains("was rare or not seen in training").all()
    pd.testing.assert_frame_equal(bare, after.drop(columns="warnings"))
    assert run("policy", tmp_path / "bare.grove", "--refer-if", "job IS NULL") == 0


def test_a_comparison_with_a_missing_value_is_false(saved, tmp_path):
    rows = pd.read_csv(GERMAN, nrows=3).assign(credit_amount=[np.nan, 50, 5000])
    rows.to_csv(tmp_path / "new.csv", index=False)
    flags = ["--decline-if", "NOT credit_amount > 100", "--refer-if", "credit_amount IS NULL"]
    assert run("policy", saved, *flags) == 0
    assert scored(saved, tmp_path / "new.csv")["knock_outs"].fillna("").tolist() == ["K2", "K1", ""]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--decline-if", "creditability = 'bad'"], "is the outcome"),
        (["--refer-if", "age_in_years < 21"], "is protected"),
        (["--decline-if", "duration_in_months > 3"], "Did you mean"),
        (["--decline-if", "credit_amount"], "not a condition"),
        (["--scale", "600:50"], "POINTS:ODDS:PDO"),
        (["--scale", "600:0:20"], "not a usable scale"),
        (["--scale", "nan:50:20"], "not a usable scale"),
        (["--refer-if", "job IS NULL", "--approve-share", "80"], "such as 0.8"),
        (["--bad-rate", "1.5"], "such as 0.05"),
        (["--lgd", "0.5"], "both"),
        (["--remove-knock-out", "K9"], "no knock-out"),
        (["--dictionary", GERMAN], "names no column"),
    ],
)
def test_a_slip_is_named_and_nothing_is_saved(saved, capsys, flags, message):
    before = saved.read_bytes()
    assert run("policy", saved, *flags) == 2
    assert message in capsys.readouterr().err and saved.read_bytes() == before
