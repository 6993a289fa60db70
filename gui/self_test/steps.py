"""What the self-test does, in order. Each step says what it found."""

import json
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from PySide6.QtWidgets import QTabBar

from rulegrove.gui.menus import PAGE_TITLES
from rulegrove.gui.pages.deploy.deploy_panel import DeployPanel
from rulegrove.gui.self_test.command_steps import (
    SAMPLE,
    command,
    compare_with_a_scorecard,
    explain_other_models,
    grade_and_recalibrate,
    mine_and_update,
    predict_other_outcomes,
    run_a_policy,
)
from rulegrove.gui.self_test.robot import Robot, expect
from rulegrove.services.presenting.fields import only
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.quick import quick_options
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.embedded import RESOURCES
from rulegrove.services.runtime.phrases import counted

MIN_AUC = 0.65  # Well below what the sample gives, and well above guessing.
PROJECT, SCORES = "sample.grove", "scores.csv"

# By suffix: raises, or is false, unless the file is whole.
IS_WHOLE: dict[str, Callable[[Path], object]] = {
    ".html": lambda path: "</html>" in path.read_text("utf-8"),
    ".json": lambda path: json.loads(path.read_bytes()),
    ".pdf": lambda path: path.read_bytes().rstrip().endswith(b"%%EOF"),
    ".pmml": lambda path: ElementTree.parse(path).getroot().tag.endswith("PMML"),
    ".sql": lambda path: "SELECT" in path.read_text("utf-8"),
    ".xlsx": zipfile.is_zipfile,
}


def read_every_format(robot: Robot) -> str:
    paths, sample = sorted((RESOURCES / "self_test").iterdir()), pd.read_csv(SAMPLE)
    for path in paths:
        robot.do(robot.window.files.ask_and_open_data, path)
        table = robot.session.project.table
        wanted = sample.loc[: len(table) - 1, list(table.frame)].to_numpy().tolist()
        is_right = table.name == path.name and table.frame.to_numpy().tolist() == wanted
        expect(is_right and wanted, f"the sample's rows in {path.name}")
    robot.do(robot.window.files.close_project)
    return ", ".join(path.name.partition(".")[2] for path in paths)


def build_rules(robot: Robot) -> str:
    robot.click(robot.window.start_page.sample_button)
    page = robot.go_to("Rules")
    robot.click(page.build_button)
    project = robot.session.project
    assessment = project.chosen_rules and assess_in(project, project.chosen_rules)
    auc = assessment.test.classification.auc if assessment and assessment.test else 0
    expect(auc > MIN_AUC, f"a test AUC above {MIN_AUC}, not {auc:.3f}")
    n_rules = page.listing.table.model().rowCount()
    expect(n_rules, "rules in the table")
    return f"{counted(n_rules, 'rule')}, test AUC {auc:.3f}"


def read_the_sheet(robot: Robot) -> str:
    listing, project = robot.go_to("Rules").listing, robot.session.project
    sheet, frame, rules = listing.sheet, project.table.frame, project.chosen_rules
    assert rules is not None
    expect(sheet.isVisible(), "the rule sheet as the first view")
    totals = np.full(len(frame), rules.rule_set.base)
    for position, points in enumerate(only(sheet.table.rows.fields, "effect")[0].values):
        sheet.table.select_row(position)
        totals[listing.details.table.rows.order] += points
    listing.drop_selection()
    expect(
        np.allclose(totals, score_rows(rules.rule_set, frame).score), "the scores from the sheet"
    )
    return f"{counted(len(sheet.lines), 'line')} add up to all {len(frame):,} scores"


def show_every_page(robot: Robot) -> str:
    views = 0
    for title in PAGE_TITLES:
        page = robot.go_to(title)
        bars = [own for own in page.findChildren(QTabBar) if own.isVisible()]
        tabs = [(own, tab) for own in bars for tab in reversed(range(own.count()))]
        for bar, tab in tabs:
            bar.setCurrentIndex(tab)
            robot.wait()
            views += 1
            expect(not page.grab().isNull(), f"a picture of {title}, {bar.tabText(tab)}")
        expect(page.isVisible() and not page.grab().isNull(), f"a picture of {title}")
    return f"{len(PAGE_TITLES)} pages with {views} tabs"


def run_every_experiment(robot: Robot) -> str:
    usual = robot.session.project.settings
    search = {"population": 20, "generations": 10}
    rules = usual.rules.changed(
        points=usual.rules.points.changed(**search), vote=usual.rules.vote.changed(**search)
    )
    robot.session.change_settings(forest=usual.forest.changed(n_trees=20), rules=rules)
    page = robot.go_to("Experiments")
    for name, experiment in EXPERIMENTS.items():
        page.setup.adopt(name, quick_options(experiment))
        robot.click(page.run_button)
        result = robot.session.project.experiments[-1]
        expect(result.experiment == name and result.finished_folds, f"a result of {name}")
        failures = [text for method in result.files[0].methods for text in method.failures if text]
        expect(not failures, f"every method of {name} to run: {failures[:1]}")
    robot.click(page.export_button, robot.folder / "experiment.xlsx")
    _expect_whole(robot.folder / "experiment.xlsx")
    robot.session.apply(replace(robot.session.project, settings=usual), "Change settings")
    return ", ".join(EXPERIMENTS)


def write_every_export(robot: Robot) -> str:
    panel, written = _deploy_panel(robot), 0
    for position in range(panel.format.count()):
        panel.format.setCurrentIndex(position)
        dialects = range(panel.dialect.count()) if panel.dialect.isEnabled() else [None]
        for dialect in dialects:
            name = "rules" if dialect is None else f"rules-{panel.dialect.itemData(dialect)}"
            panel.dialect.setCurrentIndex(dialect or 0)
            path = robot.folder / f"{name}.{panel.format.currentData()}"
            robot.click(panel.export_button, path)
            _expect_whole(path)
            written += 1
    return counted(written, "file")


def write_report(robot: Robot) -> str:
    panel = _deploy_panel(robot)
    for button, name in ((panel.pdf_button, "report.pdf"), (panel.html_button, "report.html")):
        robot.click(button, robot.folder / name)
        _expect_whole(robot.folder / name)
    return "PDF and HTML"


def save_and_reopen(robot: Robot) -> str:
    before, files = robot.session.project, robot.window.files
    scores = _scores(robot, robot.folder / SCORES)
    expect(len(scores.splitlines()) == len(before.table) + 1, "a score for every row")
    robot.do(files.save_as, robot.folder / PROJECT)
    robot.do(files.close_project)
    robot.do(files.ask_and_open_project, robot.folder / PROJECT)
    after = robot.session.project
    expect(len(after.experiments) == len(before.experiments), "the experiments again")
    expect(_scores(robot, robot.folder / "reopened.csv") == scores, "the same scores again")
    return f"the same {len(before.table):,} scores"


def score_by_command(robot: Robot) -> str:
    target = robot.folder / "by-command.csv"
    command("score", robot.folder / PROJECT, SAMPLE, "--out", target)
    expect(target.read_bytes() == (robot.folder / SCORES).read_bytes(), "the window's scores")
    return "the window's scores"


def show_help(robot: Robot) -> str:
    manual = robot.window.help.show_manual()
    expect(manual.view.toPlainText().strip(), "the manual")
    pages = manual.contents.count()
    manual.close()
    about = robot.window.help.show_about()
    libraries = about.libraries.count()
    expect(about.licence.toPlainText() and not about.windowIcon().pixmap(32).isNull(), "About")
    about.close()
    return f"{counted(pages, 'page')}, {counted(libraries, 'licence')}"


def _deploy_panel(robot: Robot) -> DeployPanel:
    return robot.go_to("Deploy").deploy


def _scores(robot: Robot, target: Path) -> bytes:
    robot.click(_deploy_panel(robot).score_button, SAMPLE, target)
    return target.read_bytes()


def _expect_whole(path: Path) -> None:
    expect(
        path.exists() and IS_WHOLE.get(path.suffix, Path.read_bytes)(path), f"all of {path.name}"
    )


STEPS: dict[str, Callable[[Robot], str]] = {
    "Read every format": read_every_format,
    "Build rules on the sample": build_rules,
    "Read the rule sheet": read_the_sheet,
    "Show every page": show_every_page,
    "Run every experiment in small": run_every_experiment,
    "Write every export": write_every_export,
    "Write the report": write_report,
    "Save and reopen": save_and_reopen,
    "Score on the command line": score_by_command,
    "Explain other models": explain_other_models,
    "Compare with a scorecard": compare_with_a_scorecard,
    "Run a policy with a knock-out": run_a_policy,
    "Grade, price and recalibrate": grade_and_recalibrate,
    "Mine rules, and update": mine_and_update,
    "Predict a number and many classes": predict_other_outcomes,
    "Show the manual and the licences": show_help,
}
