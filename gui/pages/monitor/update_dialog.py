"""What an update would change, to take one by one, and whether the result is better."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from rulegrove.gui.page import Derived
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.cards import Cards
from rulegrove.gui.widgets.fields import SpinBox
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, heading, label, tooltip
from rulegrove.services.policy.monitoring.update import Proposal, judged
from rulegrove.services.presenting.fields import Field
from rulegrove.services.presenting.history import difference_fields
from rulegrove.services.presenting.updates import describe_update, trial_cards

HALF_LIFE_TIP = "A loan counts half for each time that it is so many months older than the latest."


class UpdateDialog(QDialog):
    def __init__(
        self,
        session: Session,
        proposal: Proposal,
        search_again: Callable[[float], None],
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Update from new data")
        self._project, self._search_again = session.project, search_again
        self.proposal = proposal  # With the changes that are ticked.
        self._changes = [d for d in proposal.differences if d.subject in proposal.changed_rules]
        self._declined: set[str] = set()
        self.verdict, self._notes = heading("", 1.1), label(muted=True)
        self.cards, self._consequences = Cards(per_row=3), label()
        self.table = Table(session, "Proposed changes", "The search found no rule to change.")
        self.accept_button = button("Make this a new version", self.accept, primary=True)
        self.half_life = SpinBox(maximum=240, suffix=" months", specialValueText="None")
        self.half_life.setValue(round(proposal.edit.half_life))
        self.half_life.setToolTip(tooltip(HALF_LIFE_TIP))
        self.half_life.valueChanged.connect(self._offer_buttons)
        self.again_button = button("Search again", self._again, HALF_LIFE_TIP)
        self._is_judged = False  # The figures on show are those of the present ticks.
        recency = label("Favour recent loans by a half-life of", wraps=False), self.half_life
        ending = button("Keep the policy", self.reject), self.accept_button
        lay_out(
            self,
            *(self.verdict, self.cards, self._notes, heading("Tick the changes to take")),
            *((self.table, 1), self._consequences, row(*recency, self.again_button, None, *ending)),
            margin=12,
        )
        self.resize(1040, 640)
        self._figures = Derived(session, "Judging the changes", self._show, self._wait)
        self._show(proposal)

    def done(self, result: int) -> None:
        self._figures.forget()
        super().done(result)

    def _show(self, proposal: Proposal) -> None:
        self.proposal = proposal
        self.verdict.setText(describe_update(proposal.trials))
        self.cards.show_cards([card for trial in proposal.trials for card in trial_cards(trial)])
        fairness = "Neither rule set learnt from the rows above. " * bool(proposal.trials)
        notes = " ".join(proposal.notes)
        self._notes.setText(f"{fairness}{notes} The present policy stays as a version.")
        ticks = [change.subject not in self._declined for change in self._changes]
        self.table.show_fields(
            [Field("Take", ticks, on_edit=self._tick), *difference_fields(self._changes)]
        )
        others = (d for d in proposal.differences if d.subject not in proposal.changed_rules)
        self._consequences.setText(
            "\n".join(f"{d.subject}: {d.before} → {d.after}" for d in others)
        )
        self._is_judged = True
        self._offer_buttons()

    def _wait(self) -> None:
        self._is_judged = False
        self._offer_buttons()

    def _offer_buttons(self) -> None:
        """Another half-life has no effect until it has been searched with."""
        is_searched = self.half_life.value() == round(self.proposal.edit.half_life)
        has_changes = bool(self.proposal.differences)
        self.accept_button.setEnabled(is_searched and has_changes and self._is_judged)
        self.again_button.setEnabled(not is_searched)
        self.again_button.setDefault(not is_searched)

    def _tick(self, position: int, is_ticked: bool) -> None:
        (self._declined.discard if is_ticked else self._declined.add)(
            self._changes[position].subject
        )
        project, found, declined = self._project, self.proposal.found, frozenset(self._declined)
        cells = len(project.table) * len(found.edit.rule_set.rules)
        self._figures.request(declined, lambda _: judged(project, found, declined), cells)

    def _again(self) -> None:
        self.reject()
        self._search_again(self.half_life.value())
