"""A seeded user who does anything at any time. RULEGROVE_SOAK_SEEDS=20 makes a longer run."""

import os
import random
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QComboBox, QFileDialog, QPushButton, QTabBar

from rulegrove.gui.dialogs import questions
from rulegrove.gui.menus import PAGE_TITLES
from rulegrove.gui.widgets.table import Table
from rulegrove.models.errors import InputError
from rulegrove.services.pipeline import build_rules
from rulegrove.services.presenting.cards import summary_cards
from rulegrove.services.projects.grove import save_project
from rulegrove.services.projects.stripping import without_customer_data
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.quick import quick_options
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.runtime.progress import Progress
from tests.data_files import GERMAN

SEEDS = int(os.environ.get("RULEGROVE_SOAK_SEEDS", "1"))
ACTIONS = 80


@pytest.fixture(scope="module")
def projects(german, tmp_path_factory):
    """Files of a project that is quick to build: built, not yet built, and without its rows."""
    usual, search = german.settings, {"population": 12, "generations": 8}
    rules = usual.rules.changed(
        points=usual.rules.points.changed(**search), vote=usual.rules.vote.changed(**search)
    )
    settings = usual.changed(forest=usual.forest.changed(n_trees=12, max_depth=5), rules=rules)
    fresh = replace(german, settings=settings)
    built = build_rules(fresh, Progress())
    folder = tmp_path_factory.mktemp("projects")
    for name, project in enumerate([built, built, fresh, without_customer_data(built, Progress())]):
        save_project(project, folder / f"{name}.grove")
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir())}


class RestlessUser:
    def __init__(self, app, seed, folder, monkeypatch):
        self.app, self.session, self.files = app, app.session, app.window.files
        self.random, self.folder = random.Random(seed), folder
        self.choice = self.random.choice
        monkeypatch.setattr(questions, "ask", lambda _, __, *answers: self.choice([*answers, None]))
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(GERMAN), ""))
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(folder / "out"), ""))
        monkeypatch.setattr(QDesktopServices, "openUrl", lambda _: True)
        self._dismissing = QTimer(app.window, interval=30)
        self._dismissing.timeout.connect(self.dismiss_dialog)
        self._dismissing.start()

    @property
    def title(self):
        return self.app.window.workspace.navigation.currentItem().text()

    @property
    def page(self):
        return self.app.window.workspace.page(self.title)

    def act(self):
        if not self.session.has_project:
            self.app.settle()
        weights = {
            self.build: 3,
            self.press_a_button: 6,
            self.cancel: 2,
            self.change_a_setting: 3,
            self.switch_page: 5,
            self.look_around: 4,
            self.session.undo_stack.undo: 3,
            self.session.undo_stack.redo: 1,
            self.files.autosave.save_now: 1,
            self.files.save: 0.5,
            self.open: 1,
            self.files.close_project: 0.3,
        }
        (action,) = self.random.choices(list(weights), list(weights.values()))
        action = action if self.session.has_project else self.open
        print(action.__name__)
        action()
        if self.random.random() < 0.5:
            self.app.settle()
        else:
            self.app.qtbot.wait(self.choice([1, 1, 20, 100]))
        self.dismiss_dialog()

    def dismiss_dialog(self):
        if dialog := QApplication.activeModalWidget():
            dialog.reject()

    def usable(self, kind):
        return [w for w in self.page.findChildren(kind) if w.isVisible() and w.isEnabled()]

    def build(self):
        self.session.build_requested.emit()

    def press_a_button(self):
        if self.title == "Experiments":
            experiment = self.choice(list(EXPERIMENTS.values()))
            self.page.setup.adopt(experiment.name, quick_options(experiment))
        if buttons := self.usable(QPushButton):
            button = self.choice(buttons)
            print(f"  {self.title}: {button.text()}")
            button.click()

    def cancel(self):
        self.choice([self.build, self.press_a_button])()
        self.app.qtbot.wait(self.choice([1, 30]))
        self.app.window.status.cancel()

    def change_a_setting(self):
        part, name, values = self.choice(
            [
                ("data", "holdout", [0, 0.2, 0.3]),
                ("data", "seed", [1, 2]),
                ("forest", "n_trees", [6, 12]),
                ("pruning", "pruner", ["disc", "mrmr", "mdep", "auc"]),
                ("rules", "method", ["points", "vote"]),
            ]
        )
        changed = getattr(self.session.project.settings, part).changed(
            **{name: self.choice(values)}
        )
        self.session.change_settings(**{part: changed})

    def switch_page(self):
        self.session.page_requested.emit(self.choice(PAGE_TITLES))

    def look_around(self):
        widgets = [*self.usable(QTabBar) * 3, *self.usable(QComboBox), *self.usable(Table)]
        widget = self.choice(widgets) if widgets else None
        if isinstance(widget, Table) and widget.model().rowCount():
            widget.selectRow(self.random.randrange(widget.model().rowCount()))
        elif isinstance(widget, QTabBar | QComboBox) and widget.count():
            position = self.random.randrange(widget.count())
            widget.setCurrentIndex(position)
            if isinstance(widget, QComboBox):
                print(f"  {self.title}: {widget.itemText(position)}")
                widget.activated.emit(position)

    def open(self):
        self.files.open_any(self.choice(sorted(self.folder.glob("*.grove"))))


def result_on_show(user):
    """What the page's figures come from, if it is of a kind that can go out of date."""
    project, page = user.session.project, user.page
    if page.empty.isVisible() or (user.session.guest and user.title in ("Rules", "Cases")):
        return None
    if user.title == "Explain":
        explanation = getattr(project.explanations, page.view.field)
        return explanation and explanation.origin
    if user.title == "Experiments":
        return page.result
    return {
        "Model": project.pruned or project.forest,
        "Rules": project.front,
        "Cases": project.working_front or project.forest,
        "Policy": project.working_front,
    }.get(user.title)


def assert_nothing_stale_looks_current(user):
    project, page, result = user.session.project, user.page, result_on_show(user)
    if result and not result.is_current(project.settings):
        assert page.banner.isVisible() and "out of date" in page.banner.label.text().lower()
    if result and user.title == "Rules" and page.cards.isEnabled():
        rules = project.chosen_rules
        assert list(page.cards.cards) == summary_cards(rules, assess_in(project, rules))
    if result and user.title == "Model":
        assert f"{project.forest.trees.n_leaves:,} leaves" in page.about.text()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_no_order_of_actions_breaks_the_window(app, projects, seed, tmp_path, monkeypatch):
    for name, content in projects.items():
        (tmp_path / name).write_bytes(content)
    threads = {thread for thread in threading.enumerate() if not thread.name.startswith("worker")}
    user = RestlessUser(app, seed, tmp_path, monkeypatch)
    for _ in range(ACTIONS):
        user.act()
        if app.session.has_project and not app.session.is_busy:
            app.qtbot.waitUntil(lambda: not app.session.worker.turns.are_waiting)
        if app.session.has_project and app.session.is_at_rest:
            assert_nothing_stale_looks_current(user)
        faults = [failure for failure in app.failures if not isinstance(failure, InputError)]
        app.failures.clear()
        if faults:
            raise faults[0]

    app.settle()
    app.failures.clear()
    app.answer("Discard")
    app.window.files.open_any(tmp_path / "2.grove")
    app.settle()
    user.build()
    app.qtbot.waitUntil(lambda: app.session.is_busy)
    app.window.close_unasked()
    app.qtbot.waitUntil(lambda: set(threading.enumerate()) <= threads)
