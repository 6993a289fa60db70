"""The scorecard column by column: its table of bins, which the user can merge, split and move."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QDialog, QTabWidget, QWidget

from rulegrove.gui import building
from rulegrove.gui.pages.rules.bin_dialogs import BinDialog
from rulegrove.gui.session import Session
from rulegrove.gui.theme import BAD, GOOD
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, heading, label
from rulegrove.models.project import Project
from rulegrove.models.rules import RuleSet
from rulegrove.models.search.scorecard import BinnedColumn
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.scorecard import Binning
from rulegrove.services.methods.scorecard import editing, table
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.fields import Field, without
from rulegrove.services.presenting.scorecard import bin_fields, column_fields, describe_scorecard
from rulegrove.services.runtime.phrases import percent

USE_TIP = "Tick a column to keep it whatever its IV, or untick it to leave it out."
NOT_MONOTONE = "The bad rate of these ranges does not only rise or only fall."


class RuleTabs(QTabWidget):
    """The views of a rule set, and for a scorecard its bins."""

    def __init__(self, session: Session) -> None:
        super().__init__(documentMode=True)
        self._session = session
        self.scorecard: ScorecardView | None = None  # Built when it is first needed.

    def refresh(self) -> None:
        front = self._session.project.front
        is_scorecard = not self._session.guest and bool(front and front.scorecard)
        if is_scorecard and self.scorecard is None:
            self.scorecard = ScorecardView(self._session)
            self.insertTab(1, self.scorecard, "Bins")
        if self.scorecard:
            self.setTabVisible(self.indexOf(self.scorecard), is_scorecard)
        if self.scorecard and is_scorecard:
            self.scorecard.refresh()


class ScorecardView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._columns: tuple[BinnedColumn, ...] = ()
        self._rule_set: RuleSet | None = None
        self._name = ""  # The column on show. Its place in the list changes with its IV.
        self._rows: list[table.BinRow] = []
        self.summary, self.title, self.remark = label(), heading(), label(muted=True)
        self.columns, self.bins = Table(session, "Scorecard columns"), Table(session, "Bins")
        self.columns.narrowest_wrapping_column = 110
        self.plot = Plot("Weight of evidence by bin", "Bin", "WoE")
        self.merge_button = button(
            "Merge…", partial(self._ask, BinDialog.ask_merge), "Join two bins."
        )
        self.split_button = button(
            "Split…", partial(self._ask, BinDialog.ask_split), "Make two of one."
        )
        self.move_button = button(
            "Move…", partial(self._ask, BinDialog.ask_move), "Move a boundary, or categories."
        )
        self.apart_button = button(
            "Set apart", self._set_apart, "Give a merged missing value or code its own bin again."
        )
        self.automatic_button = button(
            "Automatic bins", partial(self._rebin, None), "Forget your changes to this column."
        )
        buttons = row(
            self.merge_button,
            self.split_button,
            self.move_button,
            self.apart_button,
            None,
            self.automatic_button,
        )
        listing = column(self.title, (self.bins, 1), buttons, self.remark)
        detail = split((listing, 3), (self.plot, 2))
        lay_out(
            self, self.summary, (split((self.columns, 2), (detail, 3), across=True), 1), margin=4
        )
        self.columns.row_selected.connect(self._show_column)
        self.bins.row_selected.connect(self._enable_buttons)
        session.worker.jobs_changed.connect(self._enable_buttons)

    def refresh(self) -> None:
        project = self._session.project
        assert project.front is not None
        scorecard, rule_set = (
            project.front.scorecard,
            project.front.members[project.chosen].rule_set,
        )
        assert scorecard is not None
        self._columns, self._rule_set = scorecard.columns, rule_set
        self.summary.setText(
            describe_scorecard(scorecard, ScoreUnits.in_project(rule_set, project))
        )
        names = [own.column for own in self._columns]
        ticks = Field("Use", np.isin(names, rule_set.columns), tip=USE_TIP, on_edit=self._use)
        self.columns.show_fields(
            [ticks, *column_fields(self._columns, rule_set, project.dictionary)]
        )
        position = names.index(self._name) if self._name in names else 0
        self.columns.select_row(position, quietly=True)
        self._show_column(position)

    @property
    def _column(self) -> BinnedColumn:
        return next(own for own in self._columns if own.column == self._name)

    @property
    def _can_edit(self) -> bool:
        project = self._session.project
        is_current = project.front is not None and project.front.is_current(project.settings)
        return is_current and len(project.table) > 0 and not building.building_job(self._session)

    def _show_column(self, position: int) -> None:
        project, shown = self._session.project, self._columns[position]
        assert self._rule_set is not None
        self._name = shown.column
        self._rows = rows = table.bin_rows(shown, self._rule_set, project.dictionary)
        self.title.setText(f"{project.dictionary.name(shown.column)}, on training rows")
        self.remark.setText("" if table.is_monotone(shown) else NOT_MONOTONE)
        self.remark.setVisible(bool(self.remark.text()))
        numbers = Field("#", range(1, len(rows) + 1))
        units = ScoreUnits.in_project(self._rule_set, project)
        self.bins.show_fields([numbers, *without(bin_fields(rows, units), "share")])
        if self.bins.selected_row is None:
            self.bins.select_row(0, quietly=True)
        self._plot(rows)
        self._enable_buttons()

    def _plot(self, rows: list[table.BinRow]) -> None:
        self.plot.clear()
        self.plot.set_ticks("bottom", [str(number + 1) for number in range(len(rows))])
        for colour, name, sign in ((BAD, "riskier than average", -1), (GOOD, "safer", 1)):
            own = {place: one for place, one in enumerate(rows) if one.woe * sign > 0}
            tips = [f"{one.bin}\nBad rate {percent(one.bad_rate)}" for one in own.values()]
            self.plot.bars(list(own), [one.woe for one in own.values()], colour, name, tips=tips)

    def _enable_buttons(self) -> None:
        position = self.bins.selected_row
        if not self._session.has_project or not self._columns or position is None:
            return
        shown, can_edit = self._column, self._can_edit
        binning = shown.binning
        is_ordinary = position < binning.n_bins
        is_one_category = is_ordinary and binning.groups and len(binning.groups[position]) < 2
        self.merge_button.setEnabled(can_edit and len(shown.bins) > 1)
        self.split_button.setEnabled(can_edit and is_ordinary and not is_one_category)
        self.move_button.setEnabled(can_edit and is_ordinary and binning.n_bins > 1)
        self.apart_button.setVisible(editing.has_joined_values(shown, position))
        self.apart_button.setEnabled(can_edit)
        self.automatic_button.setEnabled(can_edit and self._name in self._settings.scorecard.bins)

    @property
    def _settings(self) -> RuleSettings:
        return self._session.project.settings.rules

    def _ask(self, question: Callable[[BinDialog], None]) -> None:
        texts = [own.bin for own in self._rows]
        dialog = BinDialog(self, self._column, texts, self.bins.selected_row or 0)
        question(dialog)
        if dialog.exec() == QDialog.DialogCode.Accepted:
            self._rebin(dialog.binning)
        dialog.deleteLater()

    def _set_apart(self) -> None:
        self._rebin(editing.set_apart(self._column, self.bins.selected_row or 0))

    def _rebin(self, binning: Binning | None) -> None:
        self._refit("Change bins", editing.with_binning(self._settings, self._name, binning))

    def _use(self, position: int, is_used: bool) -> None:
        if self._can_edit:
            self._name = self._columns[position].column
            settings = editing.with_column_used(self._settings, self._name, is_used)
            self._refit("Choose scorecard columns", settings)

    def _refit(self, undo_text: str, rules: RuleSettings) -> None:
        """Settings and points change in one step, and not at all if the fit fails."""
        session, project = self._session, self._session.project

        def keep(built: Project) -> None:
            settings = session.project.settings.changed(rules=rules)
            session.update(
                undo_text, settings=settings, front=built.front, chosen=built.chosen, stability=None
            )

        changed = replace(project, settings=project.settings.changed(rules=rules))
        session.run(building.TITLE, partial(build_rules, changed), keep)
