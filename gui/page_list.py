"""The pages of the window. Code names a page by its id, and never by its title."""

from dataclasses import dataclass
from enum import StrEnum

from rulegrove.models.steps import Step


class PageId(StrEnum):
    DATA = "Data"
    MODEL = "Model"
    RULES = "Rules"
    POLICY = "Policy"
    DEPLOY = "Deploy"
    MONITOR = "Monitor"
    CASES = "Cases"
    EXPLAIN = "Explain"
    COMPARE = "Compare"
    EXPERIMENTS = "Experiments"


@dataclass(frozen=True, slots=True)
class PageEntry:
    title: str
    icon: str
    folder: str  # In gui/pages. Its module `page` is loaded when it is first needed.
    class_name: str
    step: Step | None = None  # None for a page that supports the steps.
    needs_bad: bool = False  # It is of no use where a number or many classes are predicted.

    @property
    def module(self) -> str:
        return f"rulegrove.gui.pages.{self.folder}.page"


PAGES = {
    PageId.DATA: PageEntry("Data", "mdi6.table", "data", "DataPage", Step.DATA),
    PageId.MODEL: PageEntry("Model", "mdi6.forest", "model", "ModelPage", Step.MODEL),
    PageId.RULES: PageEntry("Rules", "mdi6.format-list-checks", "rules", "RulesPage", Step.RULES),
    PageId.POLICY: PageEntry(
        "Policy", "mdi6.scale-balance", "policy", "PolicyPage", Step.POLICY, True
    ),
    PageId.DEPLOY: PageEntry("Deploy", "mdi6.export", "deploy", "DeployPage", Step.DEPLOY),
    PageId.MONITOR: PageEntry(
        "Monitor", "mdi6.pulse", "monitor", "MonitorPage", Step.MONITOR, True
    ),
    PageId.CASES: PageEntry("Cases", "mdi6.account-search", "cases", "CasesPage"),
    PageId.EXPLAIN: PageEntry("Explain", "mdi6.chart-bar", "explain", "ExplainPage"),
    PageId.COMPARE: PageEntry(
        "Compare", "mdi6.compare-horizontal", "compare", "ComparePage", needs_bad=True
    ),
    PageId.EXPERIMENTS: PageEntry(
        "Experiments", "mdi6.flask-outline", "experiments", "ExperimentsPage"
    ),
}
