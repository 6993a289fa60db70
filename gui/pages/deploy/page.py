"""The Deploy page: score a file, export the policy, or write the validation report."""

from dataclasses import dataclass

from rulegrove.gui.page import Derived, Page
from rulegrove.gui.pages.deploy.deploy_panel import DeployPanel
from rulegrove.gui.session import Session
from rulegrove.services.policy.adjusting.reasons_given import reasons_given
from rulegrove.services.policy.deciding.deployed import Deployed, deployed, obstacle
from rulegrove.services.policy.deciding.readiness import reason_cautions
from rulegrove.services.policy.deciding.scorers import scoring_obstacle
from rulegrove.services.policy.exporting.history import describe_readiness
from rulegrove.services.presenting.decisions import reason_fields
from rulegrove.services.presenting.fields import Fields, without

CELLS_PER_TEST = 4
MIN_ROWS_COST = 200_000  # Wording a condition takes as long as testing so many rows.


@dataclass(frozen=True, eq=False)
class _Readiness:
    conclusion: str
    cautions: tuple[str, ...]
    lacks_wording: bool
    fields: Fields


def _readiness(policy: Deployed) -> _Readiness:
    given = reasons_given(policy, None)
    columns = sorted(given, key=lambda name: not given[name].lacks_wording)
    fields = without(reason_fields(columns, given, policy.dictionary), "count")
    lacks_wording = any(reason.lacks_wording for reason in given.values())
    return _Readiness(describe_readiness(policy), reason_cautions(policy), lacks_wording, fields)


class DeployPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.deploy = DeployPanel(session)
        self.set_content(self.deploy)
        self._reasons = Derived(session, "Checking the reasons", self._show_readiness, self._wait)

    def refresh(self) -> None:
        project, build = self.session.project, self.session.build_requested.emit
        rules = project.in_use.working_rules
        if obstacle(project) or project.only_predicts:
            self._reasons.forget()
            self._wait()
        if rules is None and scoring_obstacle(project):
            self.show_empty("Build rules first. Then score and export here.", "Build rules", build)
            return
        if rules is None:
            self.conclude("The model can score a file. Without rules there is nothing to export.")
        elif obstacle(project):
            self.conclude("The rules are out of date, and cannot be put to use.")
        elif project.only_predicts:
            self.conclude("The rules can score a file, and be exported. They make no decisions.")
        else:
            cells = (
                max(len(project.table), MIN_ROWS_COST)
                * rules.rule_set.n_conditions
                * CELLS_PER_TEST
            )
            self._reasons.request(project, lambda _: _readiness(deployed(project)), cells)
        self.deploy.refresh()
        self.show_content()

    def _wait(self) -> None:
        self.conclude("")
        self.banner.show_message("")
        self.deploy.show_reasons([])

    def _show_readiness(self, found: _Readiness) -> None:
        self.conclude(found.conclusion)
        action = "Word the reasons" * found.lacks_wording
        self.banner.show_message(
            "\n".join(found.cautions), action, self.session.reasons_requested.emit
        )
        self.deploy.show_reasons(found.fields, found.lacks_wording)

    def score(self) -> None:
        self.deploy.score_button.click()

    def export(self) -> None:
        """The format has to be chosen first."""
        self.deploy.format.setFocus()

    def report(self) -> None:
        self.deploy.pdf_button.click()
