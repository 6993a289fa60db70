"""Approval rates by protected group."""

from functools import partial

from rulegrove.gui.page import Derived
from rulegrove.gui.pages.policy.controller import PolicyController, Tab
from rulegrove.gui.pages.policy.fairer_dialog import FairerDialog
from rulegrove.gui.theme import BAD, GOOD
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.messages import Banner, EmptyState
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import chooser, fill, label
from rulegrove.models.project import Project
from rulegrove.services.policy.adjusting.fairer import Fairer, fairer_alternatives
from rulegrove.services.policy.adjusting.swaps import (
    FOUR_FIFTHS,
    GroupApproval,
    approval_by_group,
    protected_columns,
)
from rulegrove.services.presenting.decisions import GROUPS_NOTE, approval_fields
from rulegrove.services.runtime.phrases import listing, quoted

MAX_BARS = 25


class GroupsTab(Tab):
    def __init__(self, controller: PolicyController) -> None:
        super().__init__(controller)
        self.column = chooser("The columns marked as protected on the Data page.", 26)
        self.table = Table(self.session, "Approval by group")
        self.plot = Plot("", "Approved (%)", "")
        self.empty = EmptyState()
        hint = label(GROUPS_NOTE, muted=True)
        choice = row(label("Protected column", wraps=False), self.column, (hint, 1))
        self.gap = Banner()
        self.dialog: FairerDialog | None = None
        self._body = column(
            choice, self.gap, (split((self.table, 6), (self.plot, 5), across=True), 1)
        )
        lay_out(self, (self._body, 1), (self.empty, 1))
        self._metrics = Derived(self.session, "Counting approvals", self._show, self.wait)
        self.column.currentIndexChanged.connect(self.refresh)

    def refresh(self) -> None:
        policy, sample = self.controller.policy, self.controller.sample
        assert sample is not None
        marked = protected_columns(self.session.project)
        names = [name for name in marked if name in sample.frame]
        self._body.setVisible(bool(names))
        self.empty.setVisible(not names)
        if not names:
            self.empty.show_message(
                f"The {sample.part.phrase} have none of the protected columns."
                if marked
                else "No column is marked as protected. Give a column such as sex or age that role "
                "on the Data page: no rule may then test it, and its approval rates appear here.",
                "Go to Data",
                lambda: self.session.page_requested.emit("Data"),
            )
            return
        fill(
            self.column,
            {name: self.session.project.dictionary.name(name) for name in names},
            self.column.currentData(),
        )
        name = self.column.currentData()
        self._metrics.request(
            (self.controller.state, name),
            lambda _: approval_by_group(sample.decisions(policy), sample, name),
            self.controller.cells,
        )

    def _show(self, groups: list[GroupApproval]) -> None:
        self.table.show_fields(approval_fields(groups))
        below = [quoted(group.name) for group in groups if group.is_below]
        text = f"Below four fifths: {listing(below, most=4)}." * bool(below)
        self.gap.show_message(text, "Find a fairer alternative…", self._search)
        largest = sorted(groups, key=lambda group: -group.rows)[:MAX_BARS]
        drawn = [group for group in reversed(groups) if group in largest]
        self.plot.clear()
        self.plot.title.setText(
            f"Approval rate by group: the {len(drawn)} largest of {len(groups)}"
            if len(drawn) < len(groups)
            else "Approval rate by group"
        )
        self.plot.set_ticks("left", [group.name for group in drawn])
        self.plot.bars(
            range(len(drawn)),
            [100 * group.approved.share for group in drawn],
            GOOD,
            f"Approved, {self.controller.part.phrase}",
            across=True,
            tips=[f"{g.name}: {g.approved.share:.1%} of {g.rows:,} rows" for g in drawn],
        )
        if marks := [group.approved.share / group.ratio for group in groups if group.ratio > 0]:
            name = "Four fifths of the highest"
            self.plot.level(100 * FOUR_FIFTHS * marks[0], BAD, name, upright=True)

    def _search(self) -> None:
        if (sample := self.controller.sample) is not None:
            policy, name = self.controller.policy, self.column.currentData()
            work = partial(fairer_alternatives, policy, sample, name)
            offer = partial(self._offer, self.session.project)
            self.session.run("Looking for a fairer alternative", work, offer)

    def _offer(self, project: Project, found: Fairer | None) -> None:
        if found and self.controller.is_unchanged_since(project):
            self.dialog = FairerDialog(self.controller, found, self)
            self.dialog.open()
