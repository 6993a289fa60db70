"""What an update would change, and what a replay found."""

import math

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from rulegrove.gui.pages.policy.compare_tab import difference_fields
from rulegrove.gui.session import Session
from rulegrove.gui.theme import BAD, tinted
from rulegrove.gui.widgets.cards import Card, Cards
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.table_model import Field
from rulegrove.gui.widgets.text import button, heading, label
from rulegrove.services.policy.monitoring.update import Proposal, Trial
from rulegrove.services.runtime.phrases import figure, listing
from rulegrove.services.validation.replay import Replay


class UpdateDialog(QDialog):
    def __init__(self, session: Session, proposal: Proposal, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Update from new data")
        self.cards = Cards(per_row=2)
        self.cards.show_cards([_trial_card(trial) for trial in proposal.trials])
        self.table = Table(session, "Proposed changes", "The search found nothing to change.")
        self.table.show_fields(difference_fields(proposal.differences))
        self.accept_button = button("Make this a new version", self.accept, primary=True)
        self.accept_button.setEnabled(bool(proposal.differences))
        fairness = "Neither rule set learnt from the rows above. " * bool(proposal.trials)
        notes = f"{fairness}{' '.join(proposal.notes)} The present policy stays as a version."
        buttons = row(None, button("Keep the policy", self.reject), self.accept_button)
        title = heading("What would change")
        lay_out(
            self, self.cards, label(notes, muted=True), title, (self.table, 1), buttons, margin=12
        )
        self.resize(1040, 620)


class ReplayDialog(QDialog):
    def __init__(self, session: Session, result: Replay, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Replay")
        checks = result.checks
        differing = sum(not check.reproduced for check in checks)
        self.verdict = heading(
            f"{differing} of {len(checks)} figures are not reproduced."
            if differing
            else f"Every figure is reproduced ({len(checks)} of {len(checks)}).",
            1.2,
        )
        table = Table(session, "Replay")
        marks = [None if check.reproduced else tinted(BAD, 0.3) for check in checks]
        table.show_fields(
            [
                Field("Same", ["yes" if c.reproduced else "NO" for c in checks], colours=marks),
                Field("Figure", [check.figure for check in checks]),
                Field("Saved", [check.saved for check in checks], wraps=True),
                Field("Rebuilt", [check.rebuilt for check in checks], wraps=True),
            ]
        )
        note = "Everything was rebuilt from the data, the settings and the change log."
        note += f" Not replayed: {listing(result.not_replayed)}." * bool(result.not_replayed)
        close = row(None, button("Close", self.accept))
        lay_out(self, self.verdict, label(note, muted=True), (table, 1), close, margin=12)
        self.resize(860, 600)


def _trial_card(trial: Trial) -> Card:
    low, high = trial.gain_interval
    verdict = "better" if low > 0 else "worse" if high < 0 else "no clear difference"
    detail = f"{verdict}: change {low:+.3f} to {high:+.3f} (95%)"
    return Card(
        f"AUC on {trial.rows:,} {trial.name}",
        f"{figure(trial.auc_before)} → {figure(trial.auc_after)}",
        "too few rows to judge" if math.isnan(low) else detail,
    )
