"""The Deploy page: score a file, export the policy, or write the validation report."""

from rulegrove.gui.page import Page
from rulegrove.gui.pages.deploy.deploy_panel import DeployPanel
from rulegrove.gui.session import Session
from rulegrove.services.policy.deciding.deployed import obstacle
from rulegrove.services.policy.deciding.scorers import scoring_obstacle
from rulegrove.services.policy.exporting.history import describe_readiness


class DeployPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.deploy = DeployPanel(session)
        self.set_content(self.deploy)

    def refresh(self) -> None:
        project, build = self.session.project, self.session.build_requested.emit
        self.banner.show_message("")
        rules = project.working_rules
        if rules is None and scoring_obstacle(project):
            self.show_empty("Build rules first. Then score and export here.", "Build rules", build)
            return
        if rules is None:
            self.conclude("The model can score a file. Without rules there is nothing to export.")
        elif obstacle(project):
            self.conclude("The rules are out of date, and cannot be put to use.")
        else:
            self.conclude(describe_readiness(project))
        self.deploy.refresh()
        self.show_content()

    def score(self) -> None:
        self.deploy.score_button.click()

    def export(self) -> None:
        """The format has to be chosen first."""
        self.deploy.format.setFocus()

    def report(self) -> None:
        self.deploy.pdf_button.click()
