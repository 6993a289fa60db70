"""Run the pipeline from a page, after any question about the data."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from rulegrove.gui.dialogs import questions
from rulegrove.gui.session import Session
from rulegrove.gui.worker import Job
from rulegrove.models.project import Project
from rulegrove.models.release import VERSION
from rulegrove.services.data.preparing.screening import Question, Screening, screen
from rulegrove.services.runtime.progress import Progress

TITLE = "Building"
OUT_OF_DATE = "Out of date: settings have changed since this was built."


def building_job(session: Session) -> Job | None:
    return next((job for job in session.worker.jobs if job.title == TITLE), None)


def build(
    session: Session,
    parent: QWidget,
    step: Callable[[Project, Progress], Project],
    undo_text: str,
    **watch: Any,
) -> None:
    """`step` is a function of services.pipeline; `watch` holds further fields of its Job."""

    def run() -> None:
        before = session.project
        keep = partial(_keep_results, session, before, undo_text)
        session.run(TITLE, partial(step, before), keep, **watch)

    if not building_job(session):
        when_data_is_settled(session, parent, run)


def when_data_is_settled(session: Session, parent: QWidget, run: Callable[[], None]) -> None:
    """Whatever trains a model comes through here, as a model's data is not checked again."""
    project, model = session.project, session.project.model
    checked = project.settings.data

    def after_check(found: Screening) -> None:
        if session.project.settings.data != checked:
            when_data_is_settled(session, parent, run)
        elif found.questions:
            if answer(session, parent, found.questions[0]):
                when_data_is_settled(session, parent, run)
        else:
            if found.set_aside:
                session.change_settings("Set leaks aside", data=found.settings)
            run()

    has_no_outcome = checked.target is None or project.settings.teacher.without_outcome
    was_checked = model and model.dataset.settings == checked and model.release == VERSION
    if not len(project.table) or has_no_outcome or was_checked:
        run()
    else:
        session.run(TITLE, partial(screen, project.table, checked), after_check)


def answer(session: Session, parent: QWidget, question: Question) -> bool:
    """False if the user cancels."""
    if given := questions.ask(parent, question.text, *question.answers):
        session.change_settings(given, data=question.answers[given])
    return given is not None


def model_results(before: Project, built: Project) -> dict[str, Any]:
    """The fields of the project that building its model has changed."""
    results: dict[str, Any] = {}
    if built.model is not before.model or built.teacher is not before.teacher:
        results |= {"forest": built.forest, "pruned": built.pruned, "trained": built.trained}
    if built.table is not before.table:  # The model's decisions now stand in for an outcome.
        results["table"] = built.table
    if built.settings is not before.settings:
        results["settings"] = built.settings
    return results


def _keep_results(session: Session, before: Project, undo_text: str, built: Project) -> None:
    """Take only what was built, as the user may have changed other things meanwhile."""
    results = model_results(before, built)
    if built.front is not before.front:
        results |= {"front": built.front, "chosen": built.chosen, "stability": None}
    if built.comparison is not before.comparison:
        results["comparison"] = built.comparison
    if results:
        session.update(undo_text, **results)
    session.announced.emit("Done." if results else "Everything is up to date already.")
