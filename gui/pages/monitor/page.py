"""The Monitor page: import real outcomes, and see whether the policy still holds."""

from rulegrove.gui.page import NO_CUSTOMER_DATA, Page
from rulegrove.gui.pages.monitor.monitor_tab import MonitorTab
from rulegrove.gui.pages.policy.controller import PolicyController
from rulegrove.gui.session import Session


class MonitorPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.controller = PolicyController(session, self)
        self.controller.shows_test_metrics = self._shows_test_metrics
        self.monitor = MonitorTab(self.controller)
        self.monitor.concluded.connect(self.conclude)
        self.set_content(self.monitor)

    def refresh(self) -> None:
        self.conclude("")
        if self.session.project.working_rules is None:
            hint = "Build rules first. Once loans have turned out good or bad, follow them here."
            self.show_empty(hint, "Build rules", self.session.build_requested.emit)
            return
        self.controller.follow_project()
        if self.controller.sample is None:
            self.show_empty(NO_CUSTOMER_DATA)
            return
        self.show_content()
        self.monitor.refresh()
        self.conclude(self.monitor.headline)

    def _shows_test_metrics(self) -> bool:
        live = self.controller.live
        return live is not None and live.has_test_rows
