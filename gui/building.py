"""Run the pipeline from a page, with a word about leaks before any training."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from rulegrove.gui.dialogs import questions
from rulegrove.gui.session import Session
from rulegrove.gui.worker import Job
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.services.data.preparing.leakage import (
    find_leaks,
    unconfirmed,
    with_leaks_set_aside,
    with_role,
)
from rulegrove.services.runtime.phrases import counted
from rulegrove.services.runtime.progress import Progress

TITLE = "Building"
LEAKS_LISTED = 8
SET_ASIDE, USE_THEM = "Set them aside", "Use them all the same"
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
        when_leaks_are_settled(session, parent, run)


def when_leaks_are_settled(session: Session, parent: QWidget, run: Callable[[], None]) -> None:
    """Whatever trains a model comes through here, as a model's data is not checked again."""
    project = session.project
    checked = project.settings.data

    def after_check(leaks: dict[str, str]) -> None:
        if session.project.settings.data != checked:
            when_leaks_are_settled(session, parent, run)
        elif _settle_leaks(session, parent, unconfirmed(leaks, checked), checked):
            run()

    has_no_outcome = checked.target is None or project.settings.teacher.without_outcome
    was_checked = project.model is not None and project.model.dataset.settings == checked
    if not len(project.table) or has_no_outcome or was_checked:
        run()
    else:
        session.run(TITLE, partial(find_leaks, project.table, checked), after_check)


def _settle_leaks(
    session: Session, parent: QWidget, leaks: dict[str, str], settings: DataSettings
) -> bool:
    if not leaks:
        return True
    lines = [f"• {name}: {reason}" for name, reason in list(leaks.items())[:LEAKS_LISTED]]
    if len(leaks) > LEAKS_LISTED:
        lines.append(f"• and {len(leaks) - LEAKS_LISTED} more, marked on the Data page")
    question = (
        f"{counted(len(leaks), 'column')} may be known only after the decision. Rules built on "
        "them would look excellent here, and fail on new applicants.\n\n" + "\n".join(lines)
    )
    answer = questions.ask(parent, question, SET_ASIDE, USE_THEM)
    if answer == SET_ASIDE:
        session.change_settings(answer, data=with_leaks_set_aside(settings, leaks))
    elif answer:
        session.change_settings(answer, data=with_role(settings, list(leaks), Role.FEATURE))
    return answer is not None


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
