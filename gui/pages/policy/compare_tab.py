"""Two versions, or an incumbent and a version: what differs, and who is swapped."""

from rulegrove.gui.page import Derived
from rulegrove.gui.pages.policy.condition_editor import TickList
from rulegrove.gui.pages.policy.controller import PolicyController, Tab
from rulegrove.gui.widgets.layouts import column, lay_out, row, split
from rulegrove.gui.widgets.swap_view import SwapView
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import chooser, fill, heading, label
from rulegrove.models.policy.policy import Decider, state_of
from rulegrove.services.data.preparing.outcome import value_counts
from rulegrove.services.policy.adjusting.edit_wording import differences, term_differences
from rulegrove.services.policy.adjusting.editing import find_version, first_policy
from rulegrove.services.policy.adjusting.incumbents import (
    ExistingScore,
    Incumbent,
    PastDecisions,
    approving_values,
    decision_columns,
    score_columns,
)
from rulegrove.services.policy.adjusting.swaps import (
    Comparison,
    compare,
)
from rulegrove.services.presenting.history import difference_fields
from rulegrove.services.presenting.policy import describe_swap
from rulegrove.services.runtime.failures import explain_failure

NOW, START, VERSION, COLUMN, SCORE = "now", "start", "version:", "column:", "score:"
BEFORE_TIP = (
    "A version, past decisions, or an existing score, which is cut to approve about as many as the "
    "policy. For another column, give it the role Existing score on the Data page."
)


class CompareTab(Tab):
    def __init__(self, controller: PolicyController) -> None:
        super().__init__(controller)
        self.before = chooser(BEFORE_TIP, 30)
        self.after = chooser("The policy as it stands, or another version.", 22)
        self.approving = TickList("Values that mean approved", lines=2)
        self.swaps = SwapView(self.session)
        self.changes = Table(self.session, "Differences", "Nothing differs.")
        self.summary = label()
        self._approving_row = row(label("Values that mean approved"), (self.approving, 1))
        self._changes_box = column(heading("What differs"), (self.changes, 1))
        self._wanted: str | None = None
        self._ticked_for = ""
        self._listed_for: object = None
        self._columns: dict[object, str] = {}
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
        project = self.session.project
        if (key := (project.table, project.settings.data, project.comparison)) != self._listed_for:
            self._listed_for = key
            self._columns = {SCORE + n: f"Existing score: {n}" for n in score_columns(project)}
            self._columns |= {COLUMN + n: f"Past decisions: {n}" for n in decision_columns(project)}
        fill(self.before, {**versions, **self._columns}, self._wanted or self.before.currentData())
        fill(self.after, {NOW: "The policy now", **versions}, self.after.currentData())
        self._wanted, chosen = None, self.before.currentData()
        after = self._state(self.after.currentData())
        self._approving_row.setVisible(chosen.startswith(COLUMN))
        self._changes_box.setVisible(chosen not in self._columns)
        dictionary, scale = project.dictionary, self.controller.policy.scale
        before: Decider | Incumbent
        if chosen.startswith(COLUMN):
            before = self._past_decisions(chosen.removeprefix(COLUMN))
            wanted: object = before
        elif chosen.startswith(SCORE):
            before, wanted = ExistingScore.of(chosen.removeprefix(SCORE), project), (chosen, key)
        else:
            before = self._state(chosen)
            sides = (before.rule_set, before.cutoffs, after.rule_set, after.cutoffs)
            found = differences(*sides, dictionary, scale)
            found += term_differences(before, after, dictionary)
            self.changes.show_fields(difference_fields(found))
            wanted = state_of(before)
        self._metrics.request(
            (wanted, state_of(after), sample, scale),
            lambda _: compare(before, after, sample, scale),
            self.controller.cells,
        )

    def _state(self, key: str) -> Decider:
        policy = self.controller.policy
        if key.startswith(VERSION):
            return find_version(policy, key.removeprefix(VERSION))
        if key == START and policy.adopted:
            return first_policy(policy.front, policy.adopted)
        return policy

    def _past_decisions(self, name: str) -> PastDecisions:
        if name != self._ticked_for:
            labels = list(value_counts(self.session.project.table.frame[name]))
            self.approving.show_labels(labels, approving_values(name, self.session.project))
            self._ticked_for = name
        return PastDecisions(name, self.approving.ticked())

    def _show(self, comparison: Comparison) -> None:
        self.summary.setText(describe_swap(comparison))
        groups, positions = zip(
            *((swap.group, swap.rows) for swap in comparison.swaps), strict=True
        )
        self.swaps.show_swaps(groups, comparison.rows, positions)

    def _fail(self, error: Exception) -> None:
        self.summary.setText(explain_failure(error))
        self.swaps.show_swaps(())
