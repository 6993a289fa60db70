"""Gather everything that can be compared on a project's held-out rows."""

from dataclasses import dataclass, field

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.metrics import Rows
from rulegrove.models.project import Project
from rulegrove.models.rules import RuleSet
from rulegrove.models.search.comparison import ComparisonPlan, EntrantKey, Source
from rulegrove.models.settings.pipeline import Role
from rulegrove.models.settings.teacher import TEACHER_NAMES, TeacherKind
from rulegrove.models.table import Kind
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.data.preparing.lender_opinion import describe_opinions, lender_opinions
from rulegrove.services.data.preparing.roles import columns_with_role
from rulegrove.services.policy.adjusting.existing_scores import (
    existing_scores,
    ranking,
    training_auc,
)
from rulegrove.services.policy.adjusting.samples import Sample, project_samples
from rulegrove.services.runtime.phrases import percent, quoted
from rulegrove.services.runtime.progress import Progress

POLICY_NAME, CHOSEN_NAME = Message.POLICY(), Message.CURRENT_RULES()
NO_RULES = "There is nothing to compare yet. Build rules first."
NO_OUTCOME = "A comparison needs an outcome column with good and bad values."
NO_TEST_ROWS = (
    "A comparison needs held-out rows, and this project has none. Set a test share above 0, "
    "and build the rules again."
)
MIN_SHARED_ROWS = 0.2  # A score that would leave a smaller share of the held-out rows stays out.


@dataclass(frozen=True, eq=False)
class Entrant:
    key: EntrantKey
    name: str
    scores: Numbers  # Per held-out row. Higher is riskier, and NaN is no score.
    rule_set: RuleSet | None = None


@dataclass(eq=False)
class Lineup:
    """The entrants, with the existing scores last and of those the strongest first."""

    test: Sample
    entrants: list[Entrant] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def plan_of(project: Project) -> ComparisonPlan:
    return project.comparison or ComparisonPlan()


def possible_scores(project: Project) -> list[str]:
    """The columns that could be added as existing scores, the likely ones first."""
    taken = {project.settings.data.target, *existing_scores(project)}
    names = [
        column.name
        for column in project.table.columns
        if column.kind in (Kind.NUMBER, Kind.CATEGORY)
        and column.distinct > 1
        and column.name not in taken
    ]
    return list(dict.fromkeys(lender_opinions(names) + names))


def has_comparison(project: Project) -> bool:
    if project.front and not project.front.dataset.has_two_classes:
        return False
    return project.comparison is not None or bool(existing_scores(project))


def named_models(project: Project) -> dict[EntrantKey, str]:
    named = {EntrantKey(Source.CANDIDATE, c.name): c.name for c in plan_of(project).candidates}
    if project.policy:
        named[EntrantKey(Source.POLICY)] = POLICY_NAME
    if project.front:
        named[EntrantKey(Source.CHOSEN)] = CHOSEN_NAME
        named[EntrantKey(Source.TEACHER)] = TEACHER_NAMES[project.front.teacher.kind]
    return named


def is_comparable(dataset: Dataset, project: Project) -> bool:
    """Whether it holds out the rows that the project does, and its columns are as they were."""
    front = project.front or project.working_front
    assert front is not None
    ours, rows = front.dataset, dataset.test_rows
    return (
        set(dataset.settings.derived) <= set(project.settings.data.derived)
        and set(dataset.columns) <= set(project.table.frame)
        and np.array_equal(rows, ours.test_rows)
        and np.array_equal(dataset.outcome[rows], ours.outcome[rows])
    )


def line_up(project: Project, progress: Progress) -> Lineup:
    front = project.front or project.working_front
    if front is None:
        raise InputError(NO_RULES)
    dataset = front.dataset
    if front.all_settings.teacher.without_outcome or not dataset.has_two_classes:
        raise InputError(NO_OUTCOME)
    naming = columns_with_role(project.table, dataset.settings, Role.IDENTIFIER)
    samples = project_samples(project.table, dataset, tuple(naming))
    if Rows.TEST not in samples:
        raise InputError(NO_TEST_ROWS)
    lineup = Lineup(samples[Rows.TEST])
    _add_rule_sets(lineup, project, dataset, progress)
    _add_teacher(lineup, front.teacher)
    _add_existing_scores(lineup, project, samples[Rows.TRAINING])
    tested = {name for own in lineup.entrants if own.rule_set for name in own.rule_set.columns}
    if used := [name for name in existing_scores(project) if name in tested]:
        lineup.cautions.append(Message.RULES_USE_SCORE(columns=[quoted(name) for name in used]))
    if opinions := [name for name in lender_opinions(list(project.table.frame)) if name in tested]:
        lineup.notes.append(describe_opinions(opinions))
    if existing_scores(project):
        lineup.notes.append(Message.ONLY_GRANTED())
    return lineup


def _add_rule_sets(lineup: Lineup, project: Project, dataset: Dataset, progress: Progress) -> None:
    policy, chosen = project.policy, project.chosen_rules
    found = [
        (EntrantKey(Source.CANDIDATE, own.name), own.name, own.rule_set, own.front.dataset)
        for own in plan_of(project).candidates
    ]
    if policy:
        found.insert(
            0, (EntrantKey(Source.POLICY), POLICY_NAME, policy.rule_set, policy.front.dataset)
        )
        if policy.knock_outs:
            lineup.notes.append(Message.WITHOUT_KNOCK_OUTS())
        if policy.edits_with_test_visible or policy.learnt_with != policy.front.dataset.settings:
            lineup.cautions.append(Message.POLICY_MAY_FLATTER())
    if chosen and all(chosen.rule_set != rule_set for _, _, rule_set, _ in found):
        found.insert(
            bool(policy), (EntrantKey(Source.CHOSEN), CHOSEN_NAME, chosen.rule_set, dataset)
        )
    for key, name, rule_set, own in found:
        progress.raise_if_cancelled()
        if is_comparable(own, project):
            lineup.entrants.append(Entrant(key, name, lineup.test.scores(rule_set), rule_set))
        else:
            lineup.cautions.append(Message.BUILT_FOR_OTHER_ROWS(name=name))


def _add_teacher(lineup: Lineup, teacher: Teacher) -> None:
    name, scores = TEACHER_NAMES[teacher.kind], teacher.held_out[lineup.test.rows]
    lineup.entrants.append(Entrant(EntrantKey(Source.TEACHER), name, scores))
    if teacher.kind in (TeacherKind.IMPORTED, TeacherKind.SCORES):
        lineup.cautions.append(Message.MODEL_MAY_FLATTER(name=name))


def _add_existing_scores(lineup: Lineup, project: Project, training: Sample) -> None:
    found = []
    for column in existing_scores(project):
        try:
            scores, reading = ranking(column, training, project.settings.data)
        except InputError as error:
            lineup.cautions.append(Message.SCORE_LEFT_OUT(column=column, reason=error.args[0]))
        else:
            key = EntrantKey.of_column(column)
            entrant = Entrant(key, column, scores[lineup.test.rows])
            found.append((training_auc(scores, training), entrant, reading))
    # Two scores from different years may share no row, so the one asked for is admitted first.
    wanted = (plan_of(project).reference, plan_of(project).challenger)
    found.sort(key=lambda one: (one[1].key not in wanted, -one[0]))
    shared = np.ones(len(lineup.test), dtype=bool)
    for _, entrant, reading in found:
        remaining = shared & ~np.isnan(entrant.scores)
        if remaining.mean() >= MIN_SHARED_ROWS or (entrant.key in wanted and remaining.any()):
            shared = remaining
            lineup.entrants.append(entrant)
            lineup.notes.append(reading)
        else:
            lineup.cautions.append(
                Message.FEW_SHARED_ROWS(column=entrant.name, share=percent(remaining.mean(), 0))
            )
