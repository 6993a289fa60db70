"""The menu bar."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QSettings
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from rulegrove.gui.autosave import is_autosave_on
from rulegrove.gui.help.actions import Help
from rulegrove.gui.page_list import PAGES, PageId
from rulegrove.gui.project_files import ProjectFiles, recent_files
from rulegrove.gui.session import Session
from rulegrove.gui.theme import apply_theme

THEME = "theme"
THEMES = {"system": "As the system", "light": "Light", "dark": "Dark"}
PAGE_TITLES = tuple(PAGES)


def build_menus(window: QMainWindow, session: Session, files: ProjectFiles, help_: Help) -> None:
    bar = window.menuBar()
    file, edit, view = bar.addMenu("&File"), bar.addMenu("&Edit"), bar.addMenu("&View")
    need_project = [
        *_fill_file_menu(file, window, files),
        *_fill_edit_menu(edit, session),
        *_fill_view_menu(view, session),
    ]
    _fill_help_menu(bar.addMenu("&Help"), help_)

    def enable() -> None:
        for action in need_project:
            action.setEnabled(session.has_project)

    session.started.connect(enable)
    enable()


def add_action(menu: QMenu, text: str, run: Callable[[], object], keys: str = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(keys))
    action.triggered.connect(lambda: run())
    return action


def _fill_file_menu(menu: QMenu, window: Any, files: ProjectFiles) -> list[QAction]:
    add_action(menu, "Open &data…", files.ask_and_open_data, "Ctrl+D")
    add_action(menu, "&Open project…", files.ask_and_open_project, "Ctrl+O")
    recent = menu.addMenu("Open &recent")
    add_action(menu, "&Try the sample", files.open_sample)
    menu.addSeparator()
    actions = [
        add_action(menu, "&Save", files.save, "Ctrl+S"),
        add_action(menu, "Save &as…", files.save_as, "Ctrl+Shift+S"),
        add_action(menu, "Save &without customer data…", files.save_without_customer_data),
        add_action(menu, "&Close project", files.close_project, "Ctrl+W"),
    ]
    menu.addSeparator()

    def deploy_page() -> Any:
        return window.workspace.go_to(PageId.DEPLOY)

    actions += [
        add_action(menu, "Score a &file…", lambda: deploy_page().score()),
        add_action(menu, "&Export the rules…", lambda: deploy_page().export(), "Ctrl+E"),
        add_action(menu, "Write the re&port…", lambda: deploy_page().report(), "Ctrl+P"),
    ]
    menu.addSeparator()
    autosave = menu.addAction("&Keep a copy in case of a crash")
    autosave.setCheckable(True)
    autosave.setChecked(is_autosave_on())
    autosave.toggled.connect(files.autosave.switch)
    menu.addSeparator()
    add_action(menu, "E&xit", window.close, "Ctrl+Q")

    def list_recent() -> None:
        recent.clear()
        for path in recent_files():
            add_action(recent, str(path).replace("&", "&&"), partial(files.open_any, path))
        recent.setEnabled(not recent.isEmpty())

    menu.aboutToShow.connect(list_recent)
    return actions


def _fill_edit_menu(menu: QMenu, session: Session) -> list[QAction]:
    undo, redo = (
        session.undo_stack.createUndoAction(menu),
        session.undo_stack.createRedoAction(menu),
    )
    undo.setShortcut(QKeySequence("Ctrl+Z"))
    redo.setShortcuts([QKeySequence("Ctrl+Y"), QKeySequence("Ctrl+Shift+Z")])
    menu.addActions([undo, redo])
    menu.addSeparator()
    return [add_action(menu, "&Build rules", session.build_requested.emit, "F5")]


def _fill_view_menu(menu: QMenu, session: Session) -> list[QAction]:
    pages = [
        add_action(menu, entry.title, partial(session.page_requested.emit, page), f"Ctrl+{n % 10}")
        for n, (page, entry) in enumerate(PAGES.items(), start=1)
    ]
    menu.addSeparator()
    themes = menu.addMenu("&Theme")
    group = QActionGroup(themes)
    for choice, text in THEMES.items():
        action = group.addAction(add_action(themes, text, partial(_choose_theme, choice)))
        action.setCheckable(True)
        action.setChecked(choice == QSettings().value(THEME, "system"))
    return pages


def _fill_help_menu(menu: QMenu, help_: Help) -> None:
    add_action(menu, "&Manual", help_.show_manual, "F1")
    add_action(menu, "Show the &logs", help_.show_logs)
    add_action(menu, "&About RuleGrove", help_.show_about)


def _choose_theme(choice: str) -> None:
    QSettings().setValue(THEME, choice)
    apply_theme(choice)
