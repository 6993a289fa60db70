"""The segments and rows on which the rules are no faithful account of the forest."""

from gui.pages.explain.view import View, Work, frame_as_fields
from gui.session import Session
from gui.widgets.layouts import column, lay_out, split
from gui.widgets.table import Table
from gui.widgets.text import button, heading, label
from models.explanations import Disagreement
from models.forest import TrainedForest
from models.project import Project
from models.rules import Combination
from services.explaining.disagreement import (
    differing_rows_table,
    find_disagreement,
    rows_in_segment,
    segments_table,
)
from services.explaining.scope import rules_of
from services.explaining.wording import describe_disagreement
from services.phrases import percent, whole

ROW_LOOKS = {
    "Row": (str, "Counted from 0. Double-click to open it in Cases."),
    "Forest probability": (percent, "The forest's probability of bad."),
    "Rules probability": (percent, "The probability of bad at the row's total of points."),
    "Rules vote": (percent, "The share of the votes that say bad. It is no probability."),
}


class DisagreementView(View):
    field = "disagreement"
    title = "Rules against forest"
    question = "Where is the rule set no faithful account of the forest?"
    action = "Compare"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._result: Disagreement | None = None
        advice = (
            "Where the rules are milder, they see less risk than the forest. The bad rate tells "
            "which of the two is nearer the truth.\n\nSelect a segment to list only its rows."
        )
        lay_out(self.settings, label(advice))
        self.segments = Table(session, "Segments", "No segment stands out.")
        self.segments.row_selected.connect(self._show_rows)
        self.rows = Table(session, "Rows decided differently", "These rows are all decided alike.")
        self.rows.row_opened.connect(self._open)
        self.rows_title = heading()
        self.all_button = button("List the rows of all segments", self._show_all)
        self.open_button = button("Open the selected row in Cases", self._open_selected)
        self.buttons = [self.all_button, self.open_button]
        upper = column(heading("Segments where the rules stray most"), (self.segments, 1))
        lower = column(self.rows_title, (self.rows, 1))
        lay_out(self, self.summary, (split((upper, 5), (lower, 4)), 1))

    def work(self) -> Work:
        return lambda project, forest, progress: {
            "disagreement": find_disagreement(project.table, rules_of(project, forest), progress)
        }

    def follow(self, project: Project, forest: TrainedForest) -> None:
        if project.explanations.disagreement is None:
            for own in self.buttons:
                own.hide()

    def is_current(self, result: Disagreement, project: Project) -> bool:
        rules = rules_of(project, project.forest)
        has_these_rules = rules is not None and rules.rule_set == result.rule_set
        return super().is_current(result, project) and has_these_rules

    def show_result(self, result: Disagreement) -> None:
        self._result = result
        self.summary.setText(describe_disagreement(result))
        is_points = result.rule_set.combination is Combination.POINTS
        meaning = "The mean probability of bad" if is_points else "The share of rows flagged"
        looks = {
            "Rules are": (str, "Than the forest, as found on the training rows."),
            "Rows": (whole, f"Among {result.rows_used}."),
            "Forest": (percent, f"{meaning}, by the forest."),
            "Rules": (percent, f"{meaning}, by the rules."),
            "Bad rate": (percent, "The share of these rows that did turn out bad."),
            "Decided differently": (percent, "The share that only one of the two flags."),
        }
        self.segments.show_fields(frame_as_fields(segments_table(result), looks, "Segment"))
        self.rows.show_fields(frame_as_fields(differing_rows_table(result), ROW_LOOKS))
        self._show_all()

    def _show_all(self) -> None:
        self.segments.select_row(None)
        self._show_rows(None)

    def _show_rows(self, segment: int | None) -> None:
        assert self._result is not None
        table = self.session.project.table
        inside = None if segment is None else rows_in_segment(self._result, segment, table)
        self.rows.show_rows(inside)
        listed = self.rows.rows.order
        self.rows.select_row(int(listed[0]) if len(listed) else None)
        where = "" if segment is None else " in the selected segment"
        self.rows_title.setText(f"Rows decided differently{where}: {len(listed):,}")
        self.all_button.setEnabled(segment is not None)
        self.open_button.setEnabled(len(listed) > 0)

    def _open_selected(self) -> None:
        if self.rows.selected_row is not None:
            self._open(self.rows.selected_row)

    def _open(self, position: int) -> None:
        assert self._result is not None
        self.session.show_case(int(self._result.rows[position]))
