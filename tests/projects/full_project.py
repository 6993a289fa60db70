"""A small project on the sample, with every part that a project file can hold."""

from dataclasses import replace

import pandas as pd

from rulegrove.models.dictionary import Entry
from rulegrove.models.policy import edits
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.grades import Grades
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.live import PerformanceWindow
from rulegrove.models.policy.mining import MiningRequest
from rulegrove.models.policy.outputs import Output
from rulegrove.models.policy.scale import Economics, Scale
from rulegrove.models.rules import CategorySet, Interval, Rule
from rulegrove.models.search.comparison import EntrantKey, Recipe
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.teachers.explanations import (
    ConfidenceSettings,
    Explanations,
    ImportanceSettings,
)
from rulegrove.services.data.sample import sample_project
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.deciding.score_file import score_file
from rulegrove.services.policy.mining.mine import adopt_mined, mine
from rulegrove.services.policy.monitoring.feedback import feed_back, usual_choices
from rulegrove.services.policy.monitoring.outcome_file import read_outcome_file
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.plan import Source
from rulegrove.services.research.experiments.quick import quick_options
from rulegrove.services.research.experiments.runner import run_experiment
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.confidence import tree_spread
from rulegrove.services.teachers.explaining.dependence import partial_dependence
from rulegrove.services.teachers.explaining.disagreement import find_disagreement
from rulegrove.services.teachers.explaining.importance import permutation_importance
from rulegrove.services.teachers.explaining.reduction import drop_useless_columns
from rulegrove.services.validation.comparing.candidates import build_candidates, with_side
from rulegrove.services.validation.stability import measure_stability
from tests.data_files import GERMAN

RESULTS = ["score", "probability", "decision", "rules", "forest_probability"]
RESULTS += ["risk_grade", "limit", "prediction", "rules_prediction"]


def full_project(folder, experiments=tuple(EXPERIMENTS)):
    """`folder` takes the file of outcomes that is fed back."""
    project = sample_project()
    forest, rules = project.settings.forest, project.settings.rules
    search = {"population": 12, "generations": 8}
    settings = project.settings.changed(
        forest=forest.changed(n_trees=10, max_depth=5),
        rules=rules.changed(
            points=rules.points.changed(**search), vote=rules.vote.changed(**search)
        ),
    )
    project = build_rules(replace(project, settings=settings), Progress())
    project = replace(project, stability=measure_stability(project, 2, Progress()))
    mining = mine(project, MiningRequest(0.1, 2, among="all"), Progress())
    project = _with_feedback(adopt_mined(_with_edits(project), mining, -1), folder)
    project = build_candidates(project, [Recipe.SCORECARD], Progress())
    project = with_side(project, "reference", EntrantKey.of_column("duration_in_month"))
    source = Source(project.table, project.settings, is_project=True)
    chosen = [EXPERIMENTS[name] for name in experiments]
    results = [run_experiment(one, [source], quick_options(one), Progress()) for one in chosen]
    return replace(project, explanations=_explanations(project), experiments=tuple(results))


def scores_of(project, folder, data=GERMAN):
    score_file(project, data, folder / "scores.csv", Progress())
    return pd.read_csv(folder / "scores.csv", usecols=lambda name: name in RESULTS)


def predicting(target):
    """Rules for a number, or for many classes."""
    project = sample_project()
    settings = project.settings.changed(
        data=DataSettings(target=target),
        forest=project.settings.forest.changed(n_trees=5, max_depth=4),
        rules=project.settings.rules.changed(max_conditions=6),
    )
    return build_rules(replace(project, settings=settings), Progress())


def _with_edits(project):
    rule_set = project.chosen_rules.rule_set
    first, second, third = rule_set.rules[:3]
    conditions = (
        Interval("credit_amount", low=9000),
        CategorySet("purpose", ("business", "others")),
    )
    for edit in (
        edits.SaveVersion("As found"),
        edits.RemoveRule(third.id),
        edits.RestoreVersion("As found"),
        edits.AddRule(Rule("U1", conditions, True, 15.0, reason="大额贷款")),
        edits.ChangeRule(replace(first, reason="A reason in the bank's own words")),
        edits.SwitchRule(second.id, False),
        edits.RefitPoints(),
        edits.SetKnockOut(KnockOut("K1", "duration_in_month > 54 OR job IS NULL", "decline")),
        edits.SetKnockOut(KnockOut("K2", "purpose = 'retraining'", "refer", reason="需人工审核")),
        edits.SetKnockOut(KnockOut("K3", "credit_amount > 15000", "refer")),
        edits.RemoveKnockOut("K3"),
        edits.SetOwner("Retail credit risk"),
        edits.SetScale(Scale(600, 50, 20)),
        edits.SetEconomics(Economics(0.6, 0.15)),
        edits.DescribeColumns((Entry("credit_amount", "Amount", "€", "A1", "Amount too large"),)),
        edits.SetGrades(Grades(("A", "B", "C"), (0.1, 0.3))),
        edits.SetOutput(Output("limit", "CASE WHEN risk_grade = 'A' THEN 9000 ELSE 2000 END")),
        edits.SetKnockOut(KnockOut("K4", "duration_in_month > 36 AND probability > 0.4", "refer")),
        edits.Recalibrate(3, 3.0, 500),
        edits.SetWindow(PerformanceWindow(6)),
        edits.SetCutoffs(Cutoffs(rule_set.cutoff - 10, rule_set.cutoff + 10)),
        edits.Export("rules.sql", "SQL (SQLite)", "As found", "0123456789abcdef"),
    ):
        project = edit_project(project, edit, "For the test of the file format")
    return project


def _with_feedback(project, folder):
    later = pd.read_csv(GERMAN, nrows=40)
    later["credit_amount"] += 1
    later.to_csv(folder / "outcomes.csv", index=False)
    file = read_outcome_file(folder / "outcomes.csv", project.table)
    return feed_back(project, file, usual_choices(project, file), Progress()).project


def _explanations(project):
    table, forest, rules = project.table, project.forest, project.working_rules
    once = ImportanceSettings(repeats=2)
    return Explanations(
        importance=permutation_importance(forest, Progress(), once),
        reduction=drop_useless_columns(table, forest, once, Progress()),
        confidence=tree_spread(forest, ConfidenceSettings(), Progress()),
        dependence=partial_dependence(table, forest, "duration_in_month", Progress(), rules=rules),
        disagreement=find_disagreement(table, rules, Progress()),
    )
