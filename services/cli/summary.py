"""A project's data, forest and rules as text for the terminal."""

from collections import defaultdict

from rulegrove.models.dataset import Dataset
from rulegrove.models.metrics import Rows
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.settings.teacher import TeacherKind, TeacherSettings
from rulegrove.models.table import Table
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.cli.output import print_fields
from rulegrove.services.cli.predictions import print_predictions
from rulegrove.services.cli.scorecard import print_scorecard
from rulegrove.services.cli.sheet import TABLE_HINT, print_sheet
from rulegrove.services.data.preparing.outcome import split_comparison, value_counts
from rulegrove.services.data.preparing.overview import describe_parts
from rulegrove.services.policy.deciding.deployed import working_policy
from rulegrove.services.presenting.fields import only, without
from rulegrove.services.presenting.model import (
    describe_fidelity,
    describe_model,
    measure_fields,
    model_notes,
    renamed_inputs,
)
from rulegrove.services.presenting.model_part import below_model, describe_model_part
from rulegrove.services.presenting.policy import policy_summary
from rulegrove.services.presenting.rules import Parts, describe_test_auc, metric_fields, rule_table
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.rules.chance import NO_BETTER_THAN_CHANCE, is_no_better_than_chance
from rulegrove.services.rules.wording import (
    describe_size,
)
from rulegrove.services.runtime.phrases import counted, figure, listing, quoted
from rulegrove.services.teachers.forest.performance import forest_metrics

FEW_CASES = 20


def outcome_doubts(table: Table, dataset: Dataset) -> list[str]:
    """What the window shows before training, and flags alone would hide."""
    if dataset.task is not Task.TWO_CLASSES:
        has_two_values = table.frame[dataset.settings.target].nunique() == 2
        return ["These rules only predict. For decisions and reasons, give --bad."] * has_two_values
    doubts, settings = [], dataset.settings
    good = value_counts(table.frame[settings.target][dataset.outcome == 0])
    is_compared = any(split_comparison(label)[0] for label in settings.bad)
    if len(good) > 1 and not settings.good and not is_compared:
        values = listing([f"{quoted(value)} ({rows:,})" for value, rows in good.items()], most=8)
        doubts.append(
            f"Counted as good: {values}. If any is bad, or has not ended, see --bad and --good."
        )
    for position, name in enumerate(dataset.classes):
        training = dataset.training_rows
        rows = dataset.n_loans(training[dataset.outcome[training] == position])
        if rows < FEW_CASES:
            doubts.append(f"Training had only {counted(rows, f'{name} row')}: too few to rely on.")
    return doubts


def chance_warning(project: Project) -> list[str]:
    rules = project.working_rules
    if rules is None or project.settings.data.target is None:
        return []
    return [NO_BETTER_THAN_CHANCE] if is_no_better_than_chance(assess_in(project, rules)) else []


def print_data(table: Table, dataset: Dataset) -> None:
    parts = describe_parts(dataset.parts, dataset.outcome, dataset.task, dataset.weights)
    print(f"{table.name}: {listing(parts)}; {counted(len(dataset.bins), 'column')} in use")
    for exclusion in dataset.rows_left_out:
        print(f"  Left out {counted(exclusion.rows, 'row')}: {exclusion.reason}")
    by_reason = defaultdict(list)
    for column in dataset.columns_left_out:
        by_reason[column.reason].append(column.column)
    for reason, names in by_reason.items():
        print(f"  Set aside {listing(names, most=8)}: {reason}")
    if by_reason:
        print("  --use COL brings a column back.")


def print_forest(forest: Model) -> None:
    if forest.kind is not TeacherKind.FOREST:
        print(f"\n{describe_model(forest)}")
        if inputs := renamed_inputs(forest):
            print_fields(inputs)
        for note in model_notes(forest):
            print(f"Note: {note}")
    if forest.all_settings.teacher.without_outcome:
        return
    on_test = forest.dataset.test_rows.size > 0
    part = Rows.TEST if on_test else Rows.TRAINING
    print()
    print_fields(measure_fields(forest, forest_metrics(forest, on_test), part))


def _print_rule_table(project: Project, parts: Parts) -> None:
    print(*policy_summary(project), "", sep="\n")
    if not print_scorecard(project):
        units = working_policy(project).units
        table = rule_table(units, project.dictionary, parts, project.working_front)
        # A terminal has room for the precision on one part: the test rows, if there are any.
        print_fields(without(table, "length", "precision") + only(table, "precision")[-1:])


def print_rules(project: Project, as_table: bool = False) -> None:
    if project.only_predicts:
        print_predictions(project, as_table)
        return
    rules = project.working_rules
    assert rules is not None
    rule_set, assessment = rules.rule_set, assess_in(project, rules)
    parts = assessment.parts if assessment else {}
    print(f"\n{rules.title}: {describe_size(rule_set)}")
    if as_table:
        _print_rule_table(project, parts)
    else:
        print_sheet(project)
        print(TABLE_HINT)
    print()
    teacher = rules.teacher.all_settings.teacher if rules.teacher else TeacherSettings()
    if parts and not teacher.without_outcome:
        print_fields(metric_fields(parts))
        print(describe_test_auc(parts))
    if teacher.kind is not TeacherKind.FOREST or project.settings.rules.imitate:
        for part, metrics in parts.items():
            print(f"Fidelity: {describe_fidelity(metrics, part)}")
    for member in project.front.members if project.front else ():
        if member.rule_set == rule_set and member.estimated_auc is not None:
            print(f"Estimated AUC on new rows, by cross-validation: {figure(member.estimated_auc)}")
    if front := project.working_front:
        print(describe_model_part(front, project.adopted_rules))
        if below := below_model(front, rule_set, parts):
            print(below)
    for note in project.front.notes if project.front else ():
        print(f"Note: {note}")
