"""Named versions, the change log, and replay."""

from functools import partial

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit

from rulegrove.gui.dialogs import files
from rulegrove.gui.pages.policy.controller import PolicyController, Tab
from rulegrove.gui.pages.policy.result_dialogs import ReplayDialog
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, heading
from rulegrove.models.policy.edits import RestoreVersion, SaveVersion, SetOwner
from rulegrove.models.policy.policy import Version
from rulegrove.models.project import Project
from rulegrove.services.policy.adjusting.editing import (
    as_new_version,
    edit_project,
    free_version_name,
    with_state_kept,
)
from rulegrove.services.policy.exporting.rules_json import read_policy_json
from rulegrove.services.presenting.fields import count_rows
from rulegrove.services.presenting.history import log_fields, version_fields
from rulegrove.services.validation.replay import Replay, replay


class HistoryTab(Tab):
    comparison_requested = Signal(str)
    needs_rows = False
    uses_chosen_rows = False

    def __init__(self, controller: PolicyController) -> None:
        super().__init__(controller)
        self.versions = Table(
            self.session, "Versions", "Save a version to compare with it, or return to it, later."
        )
        self.log = Table(self.session, "Change log", "Nothing has been changed yet.")
        self.name = QLineEdit()
        self.name.setAccessibleName("Name of the version")
        self.name.returnPressed.connect(self._save)
        self.owner = QLineEdit(placeholderText="Who answers for this policy", maxLength=200)
        self.owner.setAccessibleName("Owner")
        self.owner.editingFinished.connect(self._name_owner)
        self.dialog: ReplayDialog | None = None
        self.save_button = button(
            "Save version", self._save, "Name the rules, knock-outs, cut-offs and scale."
        )
        self.compare_button = button("Compare", self._compare, "With the policy as it stands.")
        self.restore_button = button(
            "Restore", self._restore, "Return to this version. The present state is saved first."
        )
        self.import_button = button("Import rules…", self._import, "From an exported JSON file.")
        self.replay_button = button(
            "Replay",
            self._replay,
            "Rebuild the project from its data, settings and this log, and check every figure.",
        )
        for_one = (self.compare_button, self.restore_button)
        versions = column(
            row(
                heading("Versions"),
                None,
                (self.name, 1),
                self.save_button,
                *for_one,
                self.import_button,
            ),
            (self.versions, 1),
        )
        log = column(row((heading("Change log"), 1), self.replay_button), (self.log, 1))
        owner = row(heading("Owner"), (self.owner, 1), None)
        lay_out(self, owner, (split((versions, 1), (log, 2)), 1))
        self.versions.row_selected.connect(self._enable_buttons)

    def refresh(self) -> None:
        policy = self.controller.policy
        self.owner.setText(policy.owner)
        self.name.setPlaceholderText(f"Name, such as {free_version_name(policy)}")
        self.versions.show_fields(version_fields(policy))
        log = log_fields(self.session.project.policy)
        self.log.show_fields(log, np.arange(count_rows(log))[::-1])
        self.replay_button.setEnabled(self.controller.sample is not None)
        self._enable_buttons()

    def _selected(self) -> Version | None:
        position = self.versions.selected_row
        return None if position is None else self.controller.policy.versions[position]

    def _enable_buttons(self) -> None:
        self.restore_button.setEnabled(self._selected() is not None)
        self.compare_button.setEnabled(
            self._selected() is not None and bool(self.controller.sample)
        )

    def _name_owner(self) -> None:
        # Leaving the field finishes editing too, even as the project closes.
        has_rules = self.session.has_project and self.session.project.working_rules
        name = self.owner.text().strip()
        if self.owner.isModified() and has_rules and name != self.controller.policy.owner:
            self.controller.edit(SetOwner(name))

    def _save(self) -> None:
        name = self.name.text().strip() or free_version_name(self.controller.policy)
        if self.controller.edit(SaveVersion(name)):
            self.name.clear()

    def _compare(self) -> None:
        if version := self._selected():
            self.comparison_requested.emit(version.name)

    def _restore(self) -> None:
        if version := self._selected():
            edit = RestoreVersion(version.name)
            self.controller.commit(lambda now, *why: edit_project(with_state_kept(now), edit, *why))

    def _import(self) -> None:
        path = files.ask_open_path(self, "Import rules", "RuleGrove rules", ["*.json"])
        if path is None:
            return

        def imported(project: Project, reason: str, test_visible: bool) -> Project:
            edit = read_policy_json(path, project.table)
            return as_new_version(project, edit, "Imported", reason, test_visible)

        self.controller.commit(imported)

    def _replay(self) -> None:
        work = partial(replay, self.session.project)
        self.session.run("Replaying the project", work, self._show_replay)

    def _show_replay(self, result: Replay) -> None:
        self.dialog = ReplayDialog(self.session, result, self)
        self.dialog.open()
