"""Run the steps from a table to a front, skipping those that are up to date."""

from collections.abc import Sequence
from dataclasses import replace

from rulegrove.models.errors import InputError
from rulegrove.models.forest import PrunedForest, TrainedForest
from rulegrove.models.front import Front
from rulegrove.models.project import Project
from rulegrove.models.rule_settings import Method, RuleSettings
from rulegrove.models.rules import RuleSet
from rulegrove.models.settings import Settings
from rulegrove.models.table import Table
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.methods.points.search import search_points
from rulegrove.services.methods.vote.search import search_vote
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.forest.training import train_forest
from rulegrove.services.teachers.pruning.prune import prune

SEARCHES = {Method.POINTS: search_points, Method.VOTE: search_vote}
NEEDS_TWO_CLASSES = "Rules need two classes. Say which values of the outcome are bad."


def build_forest(project: Project, progress: Progress) -> Project:
    """The forest and, for two classes, its pruning."""
    settings, forest, pruned = project.settings, project.forest, project.pruned
    if forest is None or not forest.is_current(settings):
        forest = grow(project.table, settings, progress)
    if not forest.has_two_classes:
        pruned = None
    elif pruned is None or not pruned.is_current(settings):
        pruned = prune(forest, settings.pruning, progress)
    return replace(project, forest=forest, pruned=pruned)


def build_rules(project: Project, progress: Progress) -> Project:
    """Every step that is missing or out of date. A search that was stopped is run again."""
    settings, front = project.settings, project.front
    if settings.data.target is not None and not settings.data.bad:
        raise InputError(NEEDS_TWO_CLASSES)
    project = build_forest(project, progress)
    if front is not None and front.is_current(settings) and not front.stopped_early:
        return project
    assert project.pruned is not None
    front = search_rules(project.table, project.pruned, settings.rules, progress)
    return replace(project, front=front, chosen=front.default, stability=None)


def grow(table: Table, settings: Settings, progress: Progress) -> TrainedForest:
    if not len(table):
        raise InputError("This project was saved without customer data, so it cannot be trained.")
    return train_forest(table, prepare(table, settings.data, progress), settings.forest, progress)


def search_rules(
    table: Table,
    pruned: PrunedForest,
    settings: RuleSettings,
    progress: Progress,
    start_from: Sequence[RuleSet] = (),
) -> Front:
    """`start_from` seeds the search with existing rule sets, to update them on new data."""
    return SEARCHES[settings.method](table, pruned, settings, progress, start_from)
