"""Two versions, or past decisions and a version: what differs, and who is swapped."""

from rulegrove.gui.page import Derived
from rulegrove.gui.pages.policy.condition_editor import TickList
from rulegrove.gui.pages.policy.controller import PolicyController, Tab
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.swap_view import SwapView
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import chooser, fill, heading, label
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.policy import Decider
from rulegrove.models.rules import RuleSet
from rulegrove.services.data.preparing.outcome import value_counts
from rulegrove.services.policy.adjusting.edit_wording import differences, knock_out_differences
from rulegrove.services.policy.adjusting.editing import find_version, first_policy
from rulegrove.services.policy.adjusting.swaps import (
    Comparison,
    compare,
    decision_columns,
    looks_approving,
)
from rulegrove.services.presenting.history import difference_fields
from rulegrove.services.runtime.failures import explain_failure
from rulegrove.services.runtime.phrases import figure, percent

NOW, START, VERSION, COLUMN = "now", "start", "version:", "column:"


class CompareTab(Tab):
    def __init__(self, controller: PolicyController) -> None:
        super().__init__(controller)
        self.before = chooser("A version, or a column of the data that holds past decisions.", 30)
        self.after = chooser("The policy as it stands, or another version.", 22)
        self.approving = TickList("Values that mean approved", lines=2)
        self.swaps = SwapView(self.session)
        self.changes = Table(self.session, "Differences", "Nothing differs.")
        self.summary = label()
        self._approving_row = row(label("Values that mean approved"), (self.approving, 1))
        self._changes_box = column(heading("What differs"), (self.changes, 1))
        self._wanted: str | None = None
        self._ticked_for = ""
        self._metrics = Derived(self.session, "Comparing", self._show, self.wait, self._fail)
        words = [label(text, wraps=False) for text in ("Before", "After")]
        choice = row(words[0], self.before, words[1], self.after, (self.summary, 1))
        lay_out(
            self, choice, self._approving_row, (split((self.swaps, 1), (self._changes_box, 1)), 1)
        )
        for box in (self.before, self.after):
            box.currentIndexChanged.connect(self.refresh)
        self.approving.itemChanged.connect(self.refresh)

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
        dictionary, scale = self.session.project.dictionary, self.controller.policy.scale
        new = (after.rule_set, after.cutoffs)
        old: tuple[RuleSet, Cutoffs] | tuple[str, tuple[str, ...]]
        old_knock_outs: tuple[KnockOut, ...] = ()
        if is_column:
            old = self._past_decisions(chosen.removeprefix(COLUMN))
        else:
            before = self._state(chosen)
            old, old_knock_outs = (before.rule_set, before.cutoffs), before.knock_outs
            found = differences(before.rule_set, before.cutoffs, *new, dictionary, scale)
            found += knock_out_differences(before, after, dictionary)
            self.changes.show_fields(difference_fields(found))
        key = (old, new, sample, (old_knock_outs, after.knock_outs), scale)
        self._metrics.request(key, lambda _: compare(*key), self.controller.cells)

    def _state(self, key: str) -> Decider:
        policy = self.controller.policy
        if key.startswith(VERSION):
            return find_version(policy, key.removeprefix(VERSION))
        if key == START and policy.adopted:
            return first_policy(policy.front, policy.adopted)
        return policy

    def _past_decisions(self, name: str) -> tuple[str, tuple[str, ...]]:
        if name != self._ticked_for:
            labels = list(value_counts(self.session.project.table.frame[name]))
            self.approving.show_labels(labels, filter(looks_approving, labels))
            self._ticked_for = name
        return name, self.approving.ticked()

    def _show(self, comparison: Comparison) -> None:
        (old, new), aucs = comparison.approved, comparison.auc
        text = (
            f"Approved {percent(old.share)} → {percent(new.share)}, "
            f"their bad rate {percent(old.bad_rate)} → {percent(new.bad_rate)}."
        )
        self.summary.setText(
            text + (f" AUC {figure(aucs[0])} → {figure(aucs[1])}." if aucs else "")
        )
        groups, positions = zip(
            *((swap.group, swap.rows) for swap in comparison.swaps), strict=True
        )
        self.swaps.show_swaps(groups, comparison.rows, positions)

    def _fail(self, error: Exception) -> None:
        self.summary.setText(explain_failure(error))
        self.swaps.show_swaps(())
