"""Two versions, or past decisions and a version: what differs, and who is swapped."""

import pandas as pd

from rulegrove.gui.page import Derived
from rulegrove.gui.pages.policy.condition_editor import TickList
from rulegrove.gui.pages.policy.controller import PolicyController, Tab
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.table_model import Field, frame_fields, interval
from rulegrove.gui.widgets.text import chooser, fill, heading, label
from rulegrove.models.cutoffs import Cutoffs
from rulegrove.models.rules import RuleSet
from rulegrove.services.data.preparing.outcome import value_counts
from rulegrove.services.policy.adjusting.edit_wording import Difference, differences
from rulegrove.services.policy.adjusting.editing import find_version
from rulegrove.services.policy.adjusting.swaps import (
    Comparison,
    compare,
    decision_columns,
    looks_approving,
)
from rulegrove.services.runtime.failures import explain_failure
from rulegrove.services.runtime.phrases import figure, percent, whole

NOW, START, VERSION, COLUMN = "now", "start", "version:", "column:"


class CompareTab(Tab):
    def __init__(self, controller: PolicyController) -> None:
        super().__init__(controller)
        self.before = chooser("A version, or a column of the data that holds past decisions.", 30)
        self.after = chooser("The policy as it stands, or another version.", 22)
        self.approving = TickList("Values that mean approved", lines=2)
        self.swaps = Table(self.session, "Swap set")
        self.members = Table(self.session, "Swapped rows", "Nobody is in this group.")
        self.changes = Table(self.session, "Differences", "The rules and cut-offs are the same.")
        self.summary, self._who = label(), heading()
        self._approving_row = row(label("Values that mean approved"), (self.approving, 1))
        self._changes_box = column(heading("What differs"), (self.changes, 1))
        self._wanted: str | None = None
        self._ticked_for = ""
        self._comparison: Comparison | None = None
        self._metrics = Derived(self.session, "Comparing", self._show, self.wait, self._fail)
        swaps = column(heading("Swap set"), (self.swaps, 1))
        groups = split((swaps, 1), (column(self._who, (self.members, 1)), 1), across=True)
        words = [label(text, wraps=False) for text in ("Before", "After")]
        choice = row(words[0], self.before, words[1], self.after, (self.summary, 1))
        lay_out(self, choice, self._approving_row, (split((groups, 1), (self._changes_box, 1)), 1))
        for box in (self.before, self.after):
            box.currentIndexChanged.connect(self.refresh)
        self.approving.itemChanged.connect(self.refresh)
        self.swaps.row_selected.connect(self._show_members)

    def choose_version(self, name: str) -> None:
        self._wanted = VERSION + name

    def refresh(self) -> None:
        sample = self.controller.sample
        assert sample is not None
        versions: dict[object, str] = {START: "The rule set before any edit"}
        versions |= {
            VERSION + v.name: f"Version: {v.name}" for v in self.controller.policy.versions
        }
        names = decision_columns(self.session.project)
        columns: dict[object, str] = {COLUMN + name: f"Past decisions in: {name}" for name in names}
        fill(self.before, {**versions, **columns}, self._wanted or self.before.currentData())
        fill(self.after, {NOW: "The policy now", **versions}, self.after.currentData())
        self._wanted, chosen = None, self.before.currentData()
        after, is_column = self._state(self.after.currentData()), chosen.startswith(COLUMN)
        self._approving_row.setVisible(is_column)
        self._changes_box.setVisible(not is_column)
        before: tuple[RuleSet, Cutoffs] | tuple[str, tuple[str, ...]]
        if is_column:
            before = self._past_decisions(chosen.removeprefix(COLUMN))
        else:
            before = state = self._state(chosen)
            self.changes.show_fields(difference_fields(differences(*state, *after)))
        self._metrics.request(
            (before, after, sample), lambda _: compare(before, after, sample), self.controller.cells
        )

    def _state(self, key: str) -> tuple[RuleSet, Cutoffs]:
        policy = self.controller.policy
        if key.startswith(VERSION):
            version = find_version(policy, key.removeprefix(VERSION))
            return version.rule_set, version.cutoffs
        if key == START and policy.adopted:
            return policy.adopted.rule_set, Cutoffs.of(policy.adopted.rule_set)
        return policy.rule_set, policy.cutoffs

    def _past_decisions(self, name: str) -> tuple[str, tuple[str, ...]]:
        if name != self._ticked_for:
            labels = list(value_counts(self.session.project.table.frame[name]))
            self.approving.show_labels(labels, filter(looks_approving, labels))
            self._ticked_for = name
        return name, self.approving.ticked()

    def _show(self, comparison: Comparison) -> None:
        self._comparison, groups = comparison, [swap.group for swap in comparison.swaps]
        (old, new), aucs = comparison.approved, comparison.auc
        text = (
            f"Approved {percent(old.share)} → {percent(new.share)}, "
            f"their bad rate {percent(old.bad_rate)} → {percent(new.bad_rate)}."
        )
        self.summary.setText(
            text + (f" AUC {figure(aucs[0])} → {figure(aucs[1])}." if aucs else "")
        )
        self.swaps.show_fields(
            [
                Field("Group", [group.name for group in groups]),
                Field("Rows", [group.rows for group in groups], whole),
                Field("Share", [group.share for group in groups], percent),
                Field(
                    "With outcome",
                    [group.known for group in groups],
                    whole,
                    "Applicants who were refused usually have none. They are under All rows.",
                ),
                Field("Bad rate", [group.bad_rate for group in groups], percent),
                Field("95% interval", [interval(group.bad_rate_interval) for group in groups]),
            ]
        )
        first = next((position for position, group in enumerate(groups) if group.rows), 0)
        self.swaps.select_row(first, quietly=True)
        self._show_members(first)

    def _show_members(self, position: int) -> None:
        if self._comparison is not None:
            swap = self._comparison.swaps[position]
            self._who.setText(f"{swap.group.name}: who they are")
            self.members.show_fields(frame_fields(self._comparison.rows), swap.rows)

    def _fail(self, error: Exception) -> None:
        self._comparison = None
        self.summary.setText(explain_failure(error))
        self._who.clear()
        for table in (self.swaps, self.members):
            table.show_fields(frame_fields(pd.DataFrame()))


def difference_fields(found: list[Difference] | tuple[Difference, ...]) -> list[Field]:
    return [
        Field("Rule", [one.subject for one in found]),
        Field("Change", [one.change for one in found]),
        Field("Before", [one.before for one in found], wraps=True),
        Field("After", [one.after for one in found], wraps=True),
    ]
