"""What an update would change, and whether it is better."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.cards import Cards
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, heading, label
from rulegrove.services.policy.monitoring.update import Proposal
from rulegrove.services.presenting.history import difference_fields
from rulegrove.services.presenting.updates import describe_update, trial_cards


class UpdateDialog(QDialog):
    def __init__(self, session: Session, proposal: Proposal, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Update from new data")
        self.verdict = heading(describe_update(proposal.trials), 1.1)
        self.cards = Cards(per_row=3)
        self.cards.show_cards([card for trial in proposal.trials for card in trial_cards(trial)])
        self.table = Table(session, "Proposed changes", "The search found nothing to change.")
        self.table.show_fields(difference_fields(proposal.differences))
        self.accept_button = button("Make this a new version", self.accept, primary=True)
        self.accept_button.setEnabled(bool(proposal.differences))
        fairness = "Neither rule set learnt from the rows above. " * bool(proposal.trials)
        notes = f"{fairness}{' '.join(proposal.notes)} The present policy stays as a version."
        lay_out(
            self,
            self.verdict,
            self.cards,
            label(notes, muted=True),
            heading("What would change"),
            (self.table, 1),
            row(None, button("Keep the policy", self.reject), self.accept_button),
            margin=12,
        )
        self.resize(1040, 640)
