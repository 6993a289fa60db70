"""Run the steps from a table to a front, skipping those that are up to date."""

from collections.abc import Sequence
from dataclasses import replace

from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError, NoRulesError
from rulegrove.models.messages import Message
from rulegrove.models.project import Project
from rulegrove.models.release import VERSION
from rulegrove.models.rules import RuleSet
from rulegrove.models.search.front import Front, FrontMember
from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.settings.rules import Method, RuleSettings
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.models.table import Table
from rulegrove.models.teachers.forest import TrainedForest
from rulegrove.models.teachers.teacher import Teacher, TrainedModel
from rulegrove.services.data.formula_edits import with_current_columns
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.methods.points.search import search_points
from rulegrove.services.methods.scorecard.search import search_scorecard
from rulegrove.services.methods.vote.search import search_vote
from rulegrove.services.runtime.phrases import listing, quoted
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.choosing import with_stand_in_outcome
from rulegrove.services.teachers.forest.training import train_forest
from rulegrove.services.teachers.pruning.prune import prune
from rulegrove.services.teachers.teaching import teach

SEARCHES = {
    Method.POINTS: search_points,
    Method.VOTE: search_vote,
    Method.SCORECARD: search_scorecard,
}
ONLY_POINTS = (
    "Vote and Scorecard need two classes. Say which values of the outcome are bad, or choose the "
    "Points method."
)


def build_forest(project: Project, progress: Progress) -> Project:
    """The model that the settings name: by default the forest and its pruning."""
    project = with_stand_in_outcome(with_current_columns(project), progress)
    settings, forest, pruned = project.settings, project.forest, project.pruned
    if settings.teacher.kind is not TeacherKind.FOREST:
        if project.trained is not None and project.trained.is_current(settings):
            return project
        dataset = _prepared(project.table, settings, progress)
        trained = teach(project.table, dataset, settings, progress, project.model_files)
        assert isinstance(trained, TrainedModel)
        return replace(project, forest=None, pruned=None, trained=trained)
    if forest is None or not forest.is_current(settings):
        forest = grow(project.table, settings, progress)
    if pruned is None or not pruned.is_current(settings):
        pruned = prune(forest, settings.pruning, progress)
    return replace(project, forest=forest, pruned=pruned, trained=None)


def build_rules(project: Project, progress: Progress) -> Project:
    """Every step that is missing or out of date. A search that was stopped is run again."""
    settings, front = project.settings, project.front
    if settings.data.target and not settings.data.bad and settings.rules.method != Method.POINTS:
        raise InputError(ONLY_POINTS)
    if project.model and project.model.release != VERSION and len(project.table):
        # It may read columns that today's defaults keep out of rules.
        project, front = replace(project, forest=None, pruned=None, trained=None), None
    project = build_forest(project, progress)
    if front is not None and front.is_current(project.settings) and not front.stopped_early:
        return project
    assert project.teacher is not None
    try:
        front = search_rules(project.table, project.teacher, settings.rules, progress)
    except NoRulesError as error:
        raise NoRulesError(f"{error}{_columns_missed(project.teacher.dataset)}") from None
    return replace(project, front=front, chosen=front.default, stability=None)


def _columns_missed(dataset: Dataset) -> str:
    """The columns that could have given rules, had they not been set aside."""
    telling = (Message.SUSPECTED_LEAK, Message.HOLDS_TRAIT, Message.HOLDS_PLACES)
    missed = [
        f"{quoted(gone.column)} ({gone.reason})"
        for gone in dataset.columns_left_out
        if any(message.is_in(gone.reason) for message in telling)
    ]
    return f" Set aside: {listing(missed, most=4)}." if missed else ""


def grow(table: Table, settings: Settings, progress: Progress) -> TrainedForest:
    return train_forest(table, _prepared(table, settings, progress), settings.forest, progress)


def _prepared(table: Table, settings: Settings, progress: Progress) -> Dataset:
    if not len(table):
        raise InputError("This project was saved without customer data, so it cannot be trained.")
    return prepare(table, settings.data, progress)


def search_rules(
    table: Table,
    teacher: Teacher,
    settings: RuleSettings,
    progress: Progress,
    start_from: Sequence[RuleSet] = (),
) -> Front:
    """`start_from` seeds the search with rule sets, to update them."""
    if settings.imitate and settings.method is not Method.POINTS:
        raise InputError("Only Points rules can imitate a model. Choose that method.")
    front = SEARCHES[settings.method](table, teacher, settings, progress, start_from)
    return front if teacher.trees else _without_source_trees(front)


def _without_source_trees(front: Front) -> Front:
    """The trees that stood in for a teacher without any are not kept."""

    def member(own: FrontMember) -> FrontMember:
        rules = tuple(replace(rule, source_tree=None) for rule in own.rule_set.rules)
        return replace(own, rule_set=replace(own.rule_set, rules=rules))

    return replace(front, members=tuple(map(member, front.members)))
