"""The self-test's steps on the command line: other models, the scorecard and a whole policy."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout

import numpy as np
import pandas as pd

from rulegrove.gui.self_test.robot import Robot, expect
from rulegrove.services.cli.parser import run_command
from rulegrove.services.runtime.embedded import RESOURCES

SAMPLE = RESOURCES / "german_credit.csv"
FIT = ("fit", SAMPLE, "--target=creditability", "--bad=bad", "--set=forest.n_trees=20")


def command(*arguments: object) -> str:
    """What the command printed. It has to succeed."""
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as errors:
        code = run_command([str(argument) for argument in arguments])
    expect(code == 0, f"the {arguments[0]} command to succeed: {errors.getvalue()}")
    return printed.getvalue()


def explain_other_models(robot: Robot) -> str:
    import lightgbm

    project, model, scores = (robot.folder / n for n in ("model.grove", "model.txt", "model.csv"))
    command(*FIT, "--teacher=boosted", "--max-conditions=4", "--out", project)
    expect(json.loads(command("explain", project, "--row=0", "--json")), "a row's contributions")

    loans = pd.read_csv(SAMPLE)
    numbers = loans.select_dtypes("number")
    rows = lightgbm.Dataset(numbers, loans["creditability"] == "bad")
    booster = lightgbm.train({"objective": "binary", "num_threads": 1, "verbosity": -1}, rows, 10)
    model.write_text(booster.model_to_string(), "utf-8")
    command(*FIT, "--model", model, "--imitate", "--max-conditions=4", "--out", project)
    command("score", project, SAMPLE, "--out", scores)
    ours = pd.read_csv(scores)["model_probability"]
    expect(np.allclose(ours, booster.predict(numbers), atol=1e-6), "LightGBM's own probabilities")
    return "boosted trees, and a LightGBM file"


def compare_with_a_scorecard(robot: Robot) -> str:
    project = robot.folder / "scorecard.grove"
    command(*FIT, "--method=scorecard", "--out", project)
    expect("Gini" in command("compare", project, "--add=compact"), "a comparison")
    return "a scorecard beside Compact rules"


def run_a_policy(robot: Robot) -> str:
    project, scores = robot.folder / "policy.grove", robot.folder / "policy.csv"
    monthly = "monthly = credit_amount / duration_in_month"
    command(*FIT, "--derive", monthly, "--max-conditions=6", "--out", project)
    knock_out = "--decline-if=monthly > 600"
    command("policy", project, knock_out, "--approve-share=0.8", "--scale=600:50:20")
    command("score", project, SAMPLE, "--out", scores)
    rows = pd.read_csv(scores)
    stopped = rows[rows["credit_amount"] / rows["duration_in_month"] > 600]
    expect(set(stopped["decision"]) == {"decline"}, "the knock-out to decline")
    expect(stopped["reason_1"].notna().all() and "scaled_score" in rows, "reasons and a scale")
    for kind in ("sql", "pmml", "sas"):
        command("export", project, f"--format={kind}", "--out", robot.folder / f"policy.{kind}")
    expect(command("feedback", project, scores), "a verdict")
    command("replay", project)
    return f"{len(stopped)} knocked out, exported, monitored and replayed"


def grade_and_recalibrate(robot: Robot) -> str:
    project, scores = robot.folder / "policy.grove", robot.folder / "graded.csv"
    limit = "--output=limit = CASE WHEN risk_grade = 'A' THEN 20000 ELSE 5000 END"
    segment = "--decline-if=duration_in_month > 24 AND risk_grade = 'C'"
    command("policy", project, "--grades=4", limit, segment, "--matrix=housing", "--fairer")
    command("export", project, "--format=sql", "--out", robot.folder / "graded.sql")
    command("score", project, SAMPLE, "--out", scores)
    before = pd.read_csv(scores)
    wanted = np.where(before["risk_grade"] == "A", 20000, 5000)
    expect(
        before["risk_grade"].nunique() == 4 and all(before["limit"] == wanted), "limits by grade"
    )
    worse, loans = robot.folder / "worse.csv", pd.read_csv(SAMPLE)
    loans.loc[::4, "creditability"] = "bad"
    loans.assign(credit_amount=loans["credit_amount"] + 1).to_csv(worse, index=False)
    command("feedback", project, worse, "--recalibrate", "--accept")
    command("score", project, SAMPLE, "--out", scores)
    shifts = set(pd.read_csv(scores)["score"] - before["score"])
    expect(len(shifts) == 1 and min(shifts) > 0, "the same further points for everyone")
    return f"4 grades with a limit, and {min(shifts):g} points more after worse outcomes"


def predict_other_outcomes(robot: Robot) -> str:
    project, scores, loans = (
        robot.folder / "other.grove",
        robot.folder / "other.csv",
        pd.read_csv(SAMPLE),
    )
    for target in ("credit_amount", "housing"):
        command("fit", SAMPLE, "--target", target, *FIT[4:], "--max-conditions=4", "--out", project)
        command("score", project, SAMPLE, "--out", scores)
        predicted, actual = pd.read_csv(scores)["rules_prediction"], loans[target]
        fit = (predicted == actual).mean() if target == "housing" else predicted.corr(actual)
        expect(fit > 0.6, f"rules that predict {target}")
        proof = command("export", project, "--out", robot.folder / "other.sql")
        expect("Mismatches: 0." in proof, f"the same {target} from SQL")
    return "an amount, and one of three classes"


def mine_and_update(robot: Robot) -> str:
    project = robot.folder / "mined.grove"
    command(*FIT, "--max-conditions=6", "--out", project)
    mined = json.loads(command("mine", project, "--budget=0.1", "--among=all", "--adopt", "--json"))
    found = mined["training"] and mined["training"]["rules"]
    expect(found and found["share"] <= 0.1 and found["lift"] > 1.5, "risky rules within the budget")
    worse = robot.folder / "worse.csv"
    update = json.loads(command("feedback", project, worse, "--update", "--json"))["update"]
    expect(update["trials"], "an update that is judged on held-out rows")
    return f"{len(mined['rules'])} mined, and an update with {len(update['changes'])} changes"
