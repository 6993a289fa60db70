"""The rows on which the trees differ most, and what those rows have in common."""

import numpy as np
from PySide6.QtWidgets import QWidget

from rulegrove.gui.pages.explain.view import View, Work
from rulegrove.gui.session import Session
from rulegrove.gui.theme import ACCENT, NEUTRAL
from rulegrove.gui.widgets.form import OptionsForm, add_row, form_layout
from rulegrove.gui.widgets.layouts import lay_out, split
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, chooser, fill
from rulegrove.models.project import Project
from rulegrove.models.teachers.explanations import Confidence, ConfidenceSettings, Ranking
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.presenting.explanation_fields import (
    confidence_fields,
    confidence_group_fields,
)
from rulegrove.services.presenting.explanations import describe_confidence
from rulegrove.services.runtime.phrases import counted
from rulegrove.services.teachers.explaining.confidence import confidence_by_group, tree_spread
from rulegrove.services.teachers.explaining.scope import leading_column

MOST_BARS = 10


class ConfidenceView(View):
    field = "confidence"
    title = "Confidence"
    question = "Where is the forest unsure? Ask every tree, and see how far their answers spread."
    action = "Measure confidence"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._result: Confidence | None = None
        self.form = OptionsForm(ConfidenceSettings())
        self.form.editors["level"].setDecimals(1)
        self.form.edited.connect(self.outdated)
        self.group_by = chooser()
        self.group_by.currentIndexChanged.connect(self._show_groups)
        grouping = QWidget()
        add_row(form_layout(grouping), "Group by", self.group_by, "Numbers are cut in quarters.")
        lay_out(self.settings, self.form, grouping)
        self.table = Table(session, "Confidence")
        self.table.row_opened.connect(self._open)
        self.open_button = button("Open the selected row in Cases", self._open_selected)
        self.open_button.setEnabled(False)
        self.buttons = [self.open_button]
        self.plot = Plot("", "", "", downwards=True)
        self.groups = Table(session, "Confidence by group")
        by_group = split((self.plot, 3), (self.groups, 2), across=True)
        lay_out(self, self.summary, (split((self.table, 1), (by_group, 1)), 1))

    def work(self) -> Work:
        settings = self.form.options
        assert isinstance(settings, ConfidenceSettings)
        return lambda _, forest, progress: {"confidence": tree_spread(forest, settings, progress)}

    def follow(self, project: Project, forest: Model) -> None:
        names: dict[object, str] = {column.name: column.name for column in project.table.columns}
        fill(self.group_by, names, self.group_by.currentData() or leading_column(project, forest))
        self.open_button.setEnabled(project.explanations.confidence is not None)

    def show_result(self, result: Confidence) -> None:
        self._result = result
        self.form.show_options(result.settings)
        self.summary.setText(describe_confidence(result))
        self.table.show_fields(confidence_fields(result, first_row=1))
        self.table.select_row(0)
        self._show_groups()

    def _show_groups(self) -> None:
        if (result := self._result) is None or self.session.project.explanations.confidence is None:
            return
        name, is_share = self.group_by.currentData(), result.ranking is not Ranking.WIDTH
        groups = confidence_by_group(result, self.session.project.table.frame[name])
        fields = confidence_group_fields(result, groups)
        self.groups.show_fields(fields)
        measure, text = fields[-1].title, fields[-1].format

        plot, shown, factor = self.plot, groups.head(MOST_BARS), 100 if is_share else 1
        plot.clear()
        plot.title.setText(
            f"By {name}: the {len(shown)} least sure of {len(groups)} groups"
            if len(shown) < len(groups)
            else f"By {name}, least sure first"
        )
        plot.set_labels(f"{measure}{' (%)' * is_share}", "")
        plot.set_ticks("left", list(shown["group"]))
        tips = [
            f"{group}: {counted(rows, 'row')}\n{measure}: {text(mean)}"
            for group, rows, mean in shown.itertuples(index=False)
        ]
        places = np.arange(len(shown))
        plot.bars(
            places, factor * shown["mean"], ACCENT, "Mean of the group", across=True, tips=tips
        )
        plot.level(
            factor * result.measure.mean(), NEUTRAL, f"Mean of {result.rows_used}", upright=True
        )

    def _open_selected(self) -> None:
        self._open(self.table.selected_row or 0)

    def _open(self, position: int) -> None:
        assert self._result is not None
        self.session.show_case(int(self._result.rows[position]))
