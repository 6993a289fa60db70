"""Search for rule sets, pick one, and read it."""

from functools import partial

from PySide6.QtWidgets import QWidget

from rulegrove.gui import building
from rulegrove.gui.page import Derived, Page
from rulegrove.gui.page_list import PageId
from rulegrove.gui.pages.rules.column_view import ColumnView
from rulegrove.gui.pages.rules.front_plot import FrontPlot
from rulegrove.gui.pages.rules.listing import Listed, RuleListing, list_rules
from rulegrove.gui.pages.rules.prediction_fit import PredictionFitView
from rulegrove.gui.pages.rules.scorecard_view import RuleTabs
from rulegrove.gui.pages.rules.settings_panel import RuleSettingsPanel
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.cards import Cards
from rulegrove.gui.widgets.layouts import column, lay_out, split
from rulegrove.gui.widgets.text import button, chooser, fill, label
from rulegrove.models.project import Project, RulesInContext
from rulegrove.models.rules import Combination
from rulegrove.models.search.front import Generation
from rulegrove.models.search.stability import DEFAULT_RESAMPLES
from rulegrove.services.data.preparing.roles import protected_trait, tells_place
from rulegrove.services.methods.published import (
    is_published_method,
    with_default_method,
    with_published_method,
)
from rulegrove.services.pipeline import build_rules
from rulegrove.services.presenting.cards import summary_cards
from rulegrove.services.presenting.model_part import (
    below_model,
    describe_model_part,
    describe_search,
)
from rulegrove.services.presenting.predictions import conclude_on_predictions, prediction_cards
from rulegrove.services.rules.chance import NO_BETTER_THAN_CHANCE, is_no_better_than_chance
from rulegrove.services.rules.front_view import conclusion, front_view
from rulegrove.services.rules.review import Review
from rulegrove.services.runtime.phrases import listing, quoted
from rulegrove.services.validation.stability import measure_stability

REFERS_OTHERS = (
    "Applicants who do not meet the row filter are referred, by the knock-out P1 on the Policy "
    "page."
)
COST_PER_ROW = 150
FRONT_AND_FIT = "Front and fit"
PAPER_METHOD, DEFAULT_METHOD = "Use the paper's method (PRFRE)", "Back to the default method"
PAPER_TIP = (
    "PRFRE (Li, Liao and Zhang, 2024): the data is prepared, the forest pruned, and rules searched "
    "and voted as published. Switching replaces your model and search settings; Undo restores them."
)


class RulesPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.plot = FrontPlot()
        self.plot.member_clicked.connect(self.choose)
        self.member = chooser("The rule sets that the search found, from small to accurate.", 38)
        self.member.setAccessibleName("Rule set")
        self.member.activated.connect(self.choose)
        self.cards = Cards()
        self.model_part, self.search_part = label(muted=True), label(muted=True)
        self._summary = column(self.cards, self.search_part)
        self.listing = RuleListing(session, self)
        self.tabs = RuleTabs(session)
        self.front_tab = column((self.plot, 1), self._summary)
        self.by_column: ColumnView | None = None  # Built when it is first shown.
        self._column_tab = QWidget()
        self.fit = PredictionFitView(session)
        for tab, title in (
            (self.listing.sheet, "Rule sheet"),
            (self.listing.table_tab, "Rule table"),
            (self.front_tab, FRONT_AND_FIT),
            (self._column_tab, "By column"),
            (self.fit, "Predicted and actual"),
        ):
            tab.setContentsMargins(0, 6, 0, 0)
            self.tabs.addTab(tab, title)
        self.tabs.setCornerWidget(self.member)
        self.tabs.currentChanged.connect(self._show_column)
        self.tabs.currentChanged.connect(self.listing.drop_selection)
        shown = split((self.tabs, 13), (self.listing.details, 7))
        self.set_content(column(self.model_part, (shown, 1)))

        self.method_button = button(PAPER_METHOD, self.switch_method, PAPER_TIP)
        self.settings = RuleSettingsPanel(session, self.method_button)
        self.stability_button = button(
            "Check stability",
            self.check_stability,
            f"Build again on {DEFAULT_RESAMPLES} resamples, and count how often each rule returns.",
        )
        self.policy_button = button(
            "Adjust as a policy →",
            lambda: session.page_requested.emit(PageId.POLICY),
            "Edit these rules, add knock-outs and set the cut-offs.",
        )
        self.stop_button = button("Stop, and keep the best so far", self.stop)
        self.build_button = button(
            "Build rules", self.build, "Runs every missing step.", primary=True
        )
        buttons = (self.policy_button, self.stability_button, self.stop_button, self.build_button)
        self._side = self.set_side(self.settings, *buttons)
        self._review: Review | None = None
        self._reviewing = Derived(session, "Measuring the rules", self._show_review, self._wait)
        self._is_live = False
        session.worker.jobs_changed.connect(self._follow_jobs)

    def build(self) -> None:
        self.session.show_rules(None)
        building.build(self.session, self, build_rules, "Build rules", on_partial=self._watch)

    def switch_method(self) -> None:
        settings = self.session.project.settings
        switch = with_default_method if is_published_method(settings) else with_published_method
        self.session.update("Change the method", settings=switch(settings))
        self.build()

    def stop(self) -> None:
        if job := building.building_job(self.session):
            job.progress.stop()

    def choose(self, member: int) -> None:
        if member != self.session.project.chosen:
            self.session.update("Choose a rule set", chosen=member)

    def check_stability(self) -> None:
        self.session.run(
            "Checking stability",
            partial(measure_stability, self.session.project, DEFAULT_RESAMPLES),
            lambda stability: self.session.update("Check stability", stability=stability),
        )

    def refresh(self) -> None:
        project, guest = self.session.project, self.session.guest
        self.settings.refresh()
        self._side.setVisible(len(project.table) > 0 and guest is None)
        self._enable_buttons()
        if self._is_live:
            return
        rules = guest or project.chosen_rules
        if rules is None:
            self._review = None
        self._show_banner(project, guest)
        self.tabs.refresh()
        if rules is None:
            self._say_what_to_do(project)
            return
        self.show_content()
        self.plot.setVisible(guest is None)
        self.member.setVisible(guest is None)
        self.tabs.setTabText(self.tabs.indexOf(self.front_tab), "Fit" if guest else FRONT_AND_FIT)
        for part in (self._summary, self.tabs.tabBar()):
            part.show()
        key = (
            rules.rule_set,
            rules.dataset,
            rules.teacher,
            project.stability,
            guest is None,
            project.dictionary,
            project.policy and project.policy.scale,
        )
        cost = COST_PER_ROW * len(project.table)
        self._reviewing.request(key, lambda _: list_rules(project, rules, guest is not None), cost)

    def _show_banner(self, project: Project, guest: RulesInContext | None) -> None:
        if guest is not None:
            self.announce_guest(guest)
        elif project.front and not project.front.is_current(project.settings):
            self.banner.show_message(building.OUT_OF_DATE, "Build again", self.build)
        elif self._review and is_no_better_than_chance(self._review.assessment):
            self.banner.show_message(NO_BETTER_THAN_CHANCE)
        elif project.in_use.policy and project.front:
            self.banner.show_message(
                "This page shows what the search found, which is not the policy. Scoring, Cases, "
                "exports and the report use the rules, knock-outs and cut-offs of the Policy page.",
                "Show the policy",
                lambda: self.session.page_requested.emit(PageId.POLICY),
                warning=False,
            )
        elif project.front and project.front.stopped_early:
            stopped = f"The search was stopped after {project.front.generations} generations."
            self.banner.show_message(stopped, "Search in full", self.build, warning=False)
        elif project.front and (caution := _personal_columns(project)):
            text = " ".join([*project.front.notes, caution])
            self.banner.show_message(text, "Go to Data", self.go_to_data)
        else:
            notes = list(project.front.notes if project.front else ())
            is_filtered = project.front and project.front.dataset.outside
            notes += [REFERS_OTHERS] if is_filtered and not project.only_predicts else []
            shown, below = self._review, ""
            if shown and shown.assessment:
                below = below_model(project.front, shown.rules.rule_set, shown.assessment.parts)
            self.banner.show_message(" ".join([*notes, below]).strip(), warning=bool(below))

    def _say_what_to_do(self, project: Project) -> None:
        data = project.settings.data
        if building.building_job(self.session):
            self.show_empty("Growing the forest. The search for rules will be shown here.")
        elif data.target is None:
            self.ask_for_outcome()
        else:
            hint = "No rules yet. One click trains the model and searches for rules."
            self.show_empty(hint, "Build rules", self.build)

    def _watch(self, generation: Generation) -> None:
        if not self._is_live:
            self._is_live = True
            self._reviewing.forget()
            for part in (self.banner, self.model_part, self.member, self._summary):
                part.hide()
            self.conclude("")
            self.tabs.setCurrentWidget(self.front_tab)
            self.tabs.tabBar().hide()
            self.plot.show()
            self.show_content()
            self._enable_buttons()
        self.plot.show_generation(generation)

    def _follow_jobs(self) -> None:
        if not self.session.has_project:
            return
        was_live = self._is_live
        self._is_live = was_live and building.building_job(self.session) is not None
        if was_live != self._is_live:
            self.tabs.setCurrentWidget(self.listing.sheet)
        if was_live != self._is_live or self.session.project.front is None:
            self.refresh_when_shown()
        self._enable_buttons()

    def _enable_buttons(self) -> None:
        project, is_building = self.session.project, building.building_job(self.session) is not None
        is_current = project.front is not None and project.front.is_current(project.settings)
        self.build_button.setEnabled(bool(project.settings.data.target) and not is_building)
        self.stop_button.setVisible(self._is_live)
        is_published = is_published_method(project.settings)
        self.method_button.setText(DEFAULT_METHOD if is_published else PAPER_METHOD)
        self.method_button.setEnabled(bool(project.settings.data.bad) and not is_building)
        self.policy_button.setVisible(is_current and not (self._is_live or project.only_predicts))
        self.stability_button.setVisible(is_current and not self._is_live)
        self.stability_button.setEnabled(not self.session.is_busy)

    def _wait(self) -> None:
        self.listing.drop_selection()
        self._enable_figures(False)

    def _enable_figures(self, are_current: bool) -> None:
        for part in (self.cards, self.listing.sheet, self.listing.table_tab):
            part.setEnabled(are_current)

    def _show_review(self, listed: Listed) -> None:
        self.session.worker.turns.paint_later(self)
        self._review = found = listed.review
        project, rule_set, front = self.session.project, found.rules.rule_set, listed.front
        if front:
            self.plot.show_front(front, project.chosen, found.baselines)
            fill(self.member, dict(enumerate(front_view(front).texts)), project.chosen)
        if rule_set.decides or front is None:
            self.cards.show_cards(summary_cards(found.rules, found.assessment))
            self.conclude(conclusion(rule_set, found.assessment, front))
        else:
            self.cards.show_cards(prediction_cards(found.rules, found.predictions))
            self.conclude(conclude_on_predictions(rule_set, found.predictions, front))
        if found.predictions:
            self.fit.show_review(found)
        self.tabs.setTabVisible(self.tabs.indexOf(self.fit), bool(found.predictions))
        self.model_part.setText(describe_model_part(front, rule_set) if front else "")
        self.model_part.setVisible(front is not None)
        self.search_part.setText(describe_search(front) if front else "")
        self._show_banner(project, self.session.guest)
        has_picture = rule_set.combination is Combination.POINTS and len(project.table) > 0
        self.tabs.setTabVisible(self.tabs.indexOf(self._column_tab), has_picture)
        self._show_column()
        self._enable_figures(True)
        self.listing.show_rules(listed)

    def _show_column(self) -> None:
        if self._review and self.tabs.currentWidget() is self._column_tab:
            if self.by_column is None:
                self.by_column = ColumnView(self.session)
                lay_out(self._column_tab, self.by_column)
            self.by_column.show_rules(self._review.rules)


def _personal_columns(project: Project) -> str:
    table = project.table
    tested = project.chosen_rules.rule_set.columns if project.chosen_rules else ()
    personal = (
        name
        for name in tested
        if protected_trait(table, name) or (tells_place(table, name) and not project.only_predicts)
    )
    if not (names := [quoted(project.dictionary.name(name)) for name in personal]):
        return ""
    return (
        f"These rules test {listing(names)}, which the law may forbid. Rules that are built again "
        "leave out any that does not have the role feature."
    )
