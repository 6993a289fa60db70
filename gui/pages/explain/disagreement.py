"""The segments and rows on which the rules are no faithful account of the model."""

from rulegrove.gui.pages.explain.view import View, Work
from rulegrove.gui.session import Session
from rulegrove.gui.theme import BAD, GOOD, NEUTRAL
from rulegrove.gui.widgets.layouts import column, lay_out, split
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, heading, label
from rulegrove.models.project import Project
from rulegrove.models.rules import Combination
from rulegrove.models.teachers.explanations import Disagreement
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.presenting.explanation_fields import differing_row_fields, segment_fields
from rulegrove.services.presenting.explanations import describe_disagreement
from rulegrove.services.teachers.explaining.disagreement import find_disagreement, rows_in_segment
from rulegrove.services.teachers.explaining.scope import rules_of

KINDS = (
    (0, NEUTRAL, "Decided alike"),
    (1, BAD, "Only the model declines"),
    (-1, GOOD, "Only the rules decline"),
)


class DisagreementView(View):
    field = "disagreement"
    title = "Rules against model"
    question = "Where is the rule set no faithful account of the model?"
    action = "Compare"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._result: Disagreement | None = None
        advice = (
            "In a segment the rules judge rows otherwise than the model. What really happened "
            "tells which of the two is nearer the truth.\n\n"
            "Select a segment to list only its rows."
        )
        lay_out(self.settings, label(advice))
        self.segments = Table(session, "Segments", "No segment stands out.")
        self.segments.row_selected.connect(self._show_rows)
        self.rows = Table(
            session, "Rows decided differently", "Rules and model agree on these rows."
        )
        self.rows.row_opened.connect(self._open)
        self.rows_title = heading()
        self.all_button = button("List the rows of all segments", self._show_all)
        self.open_button = button("Open the selected row in Cases", self._open_selected)
        self.buttons = [self.all_button, self.open_button]
        upper = column(heading("Segments where the rules stray most"), (self.segments, 1))
        self.plot = Plot("", "", "")
        listed = column(self.rows_title, (self.rows, 1))
        lower = split((listed, 1), (self.plot, 1), across=True)
        lay_out(self, self.summary, (split((upper, 1), (lower, 1)), 1))

    def work(self) -> Work:
        return lambda project, forest, progress: {
            "disagreement": find_disagreement(project.table, rules_of(project, forest), progress)
        }

    def follow(self, project: Project, forest: Model) -> None:
        if project.explanations.disagreement is None:
            for own in self.buttons:
                own.hide()

    def is_current(self, result: Disagreement, project: Project) -> bool:
        rules = rules_of(project, project.model)
        has_these_rules = rules is not None and rules.as_applied == result.rule_set
        return super().is_current(result, project) and has_these_rules

    def show_result(self, result: Disagreement) -> None:
        self._result = result
        self.summary.setText(describe_disagreement(result))
        is_points = result.rule_set.combination is Combination.POINTS
        self.segments.show_fields(segment_fields(result, self.session.project.dictionary))
        self.rows.show_fields(differing_row_fields(result, first_row=1))
        self._show_all()
        if result.rule_set.decides:
            self._draw(result, is_points)
        else:
            self._draw_predictions(result)

    def _draw_predictions(self, result: Disagreement) -> None:
        plot, has_classes = self.plot, bool(result.rule_set.classes)
        theirs, ours = result.sample.T[:2] * (100 if has_classes else 1)
        plot.clear()
        plot.title.setText(_title(result))
        if has_classes:
            plot.set_labels("Model's probability of its class (%)", "Rules' probability of it (%)")
        else:
            plot.set_labels("Model's prediction", "Rules' prediction")
        ends = [min(theirs.min(), ours.min()), max(theirs.max(), ours.max())]
        plot.line(ends, ends, NEUTRAL, dashed=True, width=1)
        apart = result.sample[:, 2] != 0
        plot.points(theirs[~apart], ours[~apart], NEUTRAL, "Alike", size=5, opacity=0.5)
        plot.points(theirs[apart], ours[apart], BAD, "Different", size=8, opacity=0.9)

    def _draw(self, result: Disagreement, is_points: bool) -> None:
        plot, (forest, rules, flag_gap) = self.plot, result.sample.T
        plot.clear()
        plot.title.setText(_title(result))
        by_rules = "Rules' probability (%)" if is_points else "Votes for bad (%)"
        plot.set_labels(f"Model's probability of bad (%), {result.rows_used}", by_rules)
        if is_points:
            ends = [0, 100 * max(forest.max(), rules.max())]
            plot.line(ends, ends, NEUTRAL, dashed=True, width=1)
        for gap, colour, name in KINDS:
            own, (size, opacity) = flag_gap == gap, (8, 0.9) if gap else (5, 0.5)
            plot.points(
                100 * forest[own], 100 * rules[own], colour, name, size=size, opacity=opacity
            )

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
        verb = "decided" if self._result.rule_set.decides else "predicted"
        where = " in the selected segment" * (segment is not None)
        self.rows_title.setText(f"Rows {verb} differently{where}: {len(listed):,}")
        self.all_button.setEnabled(segment is not None)
        self.open_button.setEnabled(len(listed) > 0)

    def _open_selected(self) -> None:
        if self.rows.selected_row is not None:
            self._open(self.rows.selected_row)

    def _open(self, position: int) -> None:
        assert self._result is not None
        self.session.show_case(int(self._result.rows[position]))


def _title(result: Disagreement) -> str:
    n_shown = len(result.sample)
    return "Row by row" if n_shown == result.decisions.rows else f"A random {n_shown:,} of the rows"
