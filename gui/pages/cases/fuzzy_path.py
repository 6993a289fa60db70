"""A case's fuzzy probabilities, and its path through any tree of a fuzzy forest."""

import pandas as pd
from PySide6.QtWidgets import QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.fields import SpinBox
from rulegrove.gui.widgets.fuzzy_tree import FuzzyTreePanel
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.text import label
from rulegrove.models.teachers.raw_trees import FuzzyModel
from rulegrove.services.teachers.fuzzy.model import (
    describe_probabilities,
    describe_verdict,
    judge_case,
    model_tree,
)
from rulegrove.services.teachers.fuzzy.one_tree import follow_row


class FuzzyPathView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown: tuple[FuzzyModel, pd.DataFrame] | None = None
        self.verdict = label()
        self.tree_box = SpinBox(minimum=1, prefix="Tree ", keyboardTracking=False)
        self.tree_box.setAccessibleName("Tree")
        self.tree_box.valueChanged.connect(self._draw)
        self.panel = FuzzyTreePanel(session, has_table=False)
        lay_out(self, row((self.verdict, 1), self.tree_box), (self.panel, 1), margin=6)

    def show_case(self, model: FuzzyModel, case: pd.DataFrame) -> None:
        self._shown = model, case
        self.verdict.setText(describe_verdict(judge_case(model, case)))
        self.tree_box.setMaximum(len(model.thresholds))
        self._draw()

    def _draw(self) -> None:
        if self._shown is None:
            return
        model, case = self._shown
        tree = model_tree(model, self.tree_box.value() - 1)
        path = follow_row(tree, case, 0)
        shares = describe_probabilities(model.classes, tree.fuzzy_probabilities(path[-1]))
        title = f"This tree's fuzzy probabilities: {shares}"
        self.panel.dictionary = self._session.project.dictionary
        self.panel.show_tree(tree, model.classes, title, path)
