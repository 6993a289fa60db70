"""Offer the work that a crash interrupted. It is kept until the user says otherwise."""

from PySide6.QtWidgets import QFrame

from rulegrove.gui.autosave import HeldSlot, hold_abandoned
from rulegrove.gui.dialogs import questions
from rulegrove.gui.project_files import ProjectFiles
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.text import button, label


class RecoveryOffer(QFrame):
    def __init__(self, files: ProjectFiles) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setProperty("warning", True)
        self._files = files
        self._abandoned = hold_abandoned()
        self.label = label()
        self.recover_button = button("Recover", self._recover, "Open that work.", primary=True)
        self.discard_button = button("Discard", self._discard, "Delete the copy for good.")
        self.later_button = button("Later", self._postpone, "Ask again at the next start.")
        buttons = (self.recover_button, self.discard_button, self.later_button)
        lay_out(self, (self.label, 1), *buttons, across=True, margin=8)
        self._offer_next()

    def leave_for_next_time(self) -> None:
        while self._abandoned:
            self._postpone()

    def _offer_next(self) -> None:
        if not self._abandoned:
            self.hide()
            return
        slot = self._abandoned[0].slot
        self.label.setText(
            f"RuleGrove did not close properly. It kept your unsaved work on {slot.origin().name} "
            f"as of {slot.saved_at:%d %B %Y, %H:%M}."
        )

    def _recover(self) -> None:
        held = self._abandoned[0]
        self._files.recover(held, lambda: self._withdraw(held))

    def _discard(self) -> None:
        held = self._abandoned[0]
        if questions.confirm(self, "This unsaved work will be lost for good.", "Discard"):
            held.give_up()
            self._withdraw(held)

    def _postpone(self) -> None:
        self._abandoned[0].lock.unlock()
        self._withdraw(self._abandoned[0])

    def _withdraw(self, held: HeldSlot) -> None:
        self._abandoned = [other for other in self._abandoned if other is not held]
        self._offer_next()
