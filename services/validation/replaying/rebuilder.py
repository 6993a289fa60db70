"""Run a project's steps again, as far as this release made them."""

from rulegrove.models.messages import Message
from rulegrove.models.policy import edits
from rulegrove.models.project import Project
from rulegrove.models.release import VERSION
from rulegrove.models.search.front import Front
from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.models.table import Table
from rulegrove.models.teachers.forest import TrainedForest
from rulegrove.models.teachers.teacher import Model, Teacher
from rulegrove.services.data.derived import derive_columns
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.pipeline import grow, search_rules
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.pruning.prune import prune
from rulegrove.services.teachers.teaching import teach

Key = tuple[str, ...]


def saved_results(project: Project) -> tuple[list[Model], list[Teacher], list[Front]]:
    """Each result has its own copy of its parents, so many of these are alike."""
    candidates = project.comparison.candidates if project.comparison else ()
    fronts = [project.front, project.working_front, *(kept.front for kept in candidates)]
    teachers = [project.teacher, *(front.teacher for front in fronts if front)]
    models = [project.model, *(teacher.model for teacher in teachers if teacher)]
    return [*filter(None, models)], [*filter(None, teachers)], [*filter(None, fronts)]


class Rebuilder:
    """Runs each step once, however many results descend from it.

    A step of another release is never run. What it saved stands in, and None if that is gone.
    """

    def __init__(self, project: Project, progress: Progress) -> None:
        self.table, self.progress, self._files = project.table, progress, project.model_files
        models, teachers, _ = saved_results(project)
        self._forests: dict[Key, TrainedForest] = {
            _key(model.all_settings, {"data", "forest"}, model.release): model
            for model in models
            if isinstance(model, TrainedForest) and model.release != VERSION
        }
        self._teachers: dict[Key, Teacher] = {
            _teacher_key(teacher.all_settings, teacher.model.release, teacher.release): teacher
            for teacher in teachers
            if teacher.release != VERSION
        }
        self._fronts: dict[Key, Front] = {}

    def table_for(self, settings: Settings) -> Table:
        """With the formulas of that time, which may have been changed or removed since."""
        then = settings.data.derived
        later = [c for c in self.table.derived if c.name not in {column.name for column in then}]
        return derive_columns(self.table, [*then, *later])

    def forest(self, settings: Settings, trained_by: str) -> TrainedForest | None:
        key = _key(settings, {"data", "forest"}, trained_by)
        if key not in self._forests and trained_by == VERSION:
            self._forests[key] = grow(self.table_for(settings), settings, self.progress)
        return self._forests.get(key)

    def teacher(self, settings: Settings, trained_by: str, pruned_by: str) -> Teacher | None:
        key = _teacher_key(settings, trained_by, pruned_by)
        if key not in self._teachers and pruned_by == VERSION:
            if settings.teacher.kind is not TeacherKind.FOREST:
                table = self.table_for(settings)
                dataset = prepare(table, settings.data, self.progress)
                self._teachers[key] = teach(table, dataset, settings, self.progress, self._files)
            elif forest := self.forest(settings, trained_by):
                self._teachers[key] = prune(forest, settings.pruning, self.progress)
        return self._teachers.get(key)

    def front(self, search: edits.Search) -> Front | None:
        settings, (trained_by, pruned_by, searched_by) = search.settings, search.releases
        key = (settings.model_dump_json(), str(search.generations), *search.releases)
        is_due = key not in self._fronts and searched_by == VERSION
        if is_due and (teacher := self.teacher(settings, trained_by, pruned_by)):
            table, progress = self.table_for(settings), self.stopping_as(search)
            self._fronts[key] = search_rules(table, teacher, settings.rules, progress)
        return self._fronts.get(key)

    def stopping_as(self, search: edits.Search) -> Progress:
        """Presses Stop in the generation in which the user once did."""

        def report(activity: str, done: int, total: int) -> None:
            self.progress.report(activity, done, total)
            is_last = Message.SEARCHING_RULES.is_in(activity) and done >= search.generations
            if is_last and search.stopped_early:
                inner.stop()

        inner = Progress(report)
        return inner


def _teacher_key(settings: Settings, *releases: str) -> Key:
    is_forest = settings.teacher.kind is TeacherKind.FOREST
    steps = {"data", "forest", "pruning"} if is_forest else {"data", "teacher"}
    return _key(settings, steps, *releases)


def _key(settings: Settings, steps: set[str], *releases: str) -> Key:
    return (settings.model_dump_json(include=steps), *releases)
