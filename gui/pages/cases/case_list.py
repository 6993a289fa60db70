"""The rows to choose from, with search and filters."""

from functools import partial

import numpy as np
import pandas as pd
from PySide6.QtWidgets import QLineEdit, QWidget

from rulegrove.gui.page import Derived
from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.row_fields import identity_fields
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import chooser, fill, label, tooltip
from rulegrove.models.arrays import Mask
from rulegrove.models.dataset import Dataset
from rulegrove.models.policy.policy import state_of
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.models.settings.pipeline import Role
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.data.preparing.roles import columns_with_role
from rulegrove.services.policy.deciding.case_decisions import decide_rows
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.presenting.cases import VERDICTS
from rulegrove.services.presenting.decisions import decision_field
from rulegrove.services.presenting.explanations import rounded
from rulegrove.services.presenting.fields import Field
from rulegrove.services.rules.cases import CaseList, list_cases, predicted_classes, search_rows
from rulegrove.services.rules.scoring import verdicts
from rulegrove.services.rules.wording import describe_amount
from rulegrove.services.runtime.phrases import counted, percent
from rulegrove.services.runtime.progress import Progress

COST_PER_ROW = 20


class CaseListView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._filters: dict[str, Mask] = {}
        self._found: Mask | None = None
        self._fields: list[Field] = []
        self._selected: int | None = None
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setToolTip(tooltip("A row number, an identifier, or any value or text."))
        self.search.textChanged.connect(self._search)
        self.filter = chooser("Wrong: the verdict differs from what happened.", 18)
        self.filter.activated.connect(self._list)
        self.count = label(muted=True, wraps=False)
        self.table = Table(session, "Cases", "No row fits the search and the filter.")
        lay_out(self, row((self.search, 1), self.filter, self.count), (self.table, 1))
        waiting = partial(self.table.setEnabled, False)
        self._listing = Derived(session, "Listing the cases", self._show_list, waiting)
        self._searching = Derived(session, "Searching the rows", self._show_found, waiting)

    def show_cases(
        self,
        dataset: Dataset,
        rule_set: RuleSet | None,
        forest: Model | None,
        policy: Deployed | None = None,
    ) -> None:
        table = self._session.project.table

        def work(_: Progress) -> tuple[dict[str, Mask], list[Field]]:
            if policy is None:
                cases = list_cases(table, dataset, rule_set, forest)
                filters, verdict = cases.filters, _rule_fields(rule_set, cases)
            else:
                decided, units = decide_rows(policy), policy.units
                score = Field(units.title, decided.scores, units.shown, units.describe_score())
                filters, verdict = (
                    decided.filters,
                    [decision_field("Decision", decided.decisions), score],
                )
            number, part, outcome = identity_fields(dataset)
            names = columns_with_role(table, dataset.settings, Role.IDENTIFIER)[:1]
            identifier = [Field(name, table.frame[name]) for name in names]
            return filters, [number, *verdict, outcome, *_forest_fields(forest), part, *identifier]

        if self._found is not None and len(self._found) != len(table):
            self._found = None
        terms = policy and state_of(policy)
        self._listing.request((dataset, rule_set, forest, terms), work, COST_PER_ROW * len(table))

    def select(self, row: int | None) -> None:
        self._selected = row
        if self.table.selected_row != row:
            self.table.select_row(row, quietly=True)

    def _show_list(self, listed: tuple[dict[str, Mask], list[Field]]) -> None:
        self._filters, self._fields = listed
        names = {name: name for name in self._filters}
        fill(self.filter, {None: "All rows", **names}, self.filter.currentData())
        self._list()

    def _search(self, text: str) -> None:
        table = self._session.project.table
        if text.strip():
            self._searching.request(
                (table, text), partial(search_rows, table, text), table.frame.size
            )
        else:
            self._searching.forget()
            self._show_found(None)

    def _show_found(self, found: Mask | None) -> None:
        self._found = found
        self._list()

    def _list(self) -> None:
        masks = [self._filters.get(self.filter.currentData()), self._found]
        wanted = [mask for mask in masks if mask is not None]
        self.table.setEnabled(True)
        self.table.show_fields(
            self._fields, np.flatnonzero(np.all(wanted, axis=0)) if wanted else None
        )
        self.count.setText(counted(len(self.table.rows.order), "row"))
        self.select(self._selected)


def _rule_fields(rule_set: RuleSet | None, cases: CaseList) -> list[Field]:
    if rule_set is None or cases.scores is None:
        return []
    if rule_set.classes:
        predicted = pd.Categorical.from_codes(cases.scores.score.astype(int), rule_set.classes)
        return [Field("Rules", predicted, tip="The class that the rules predict.")]
    if not rule_set.decides:
        return [Field("Rules", cases.scores.score, describe_amount, "The rules' prediction.")]
    said = verdicts(rule_set, cases.scores)
    title = "Points" if rule_set.combination is Combination.POINTS else "Score"
    return [
        Field("Rules", said.rename_categories(VERDICTS), tip="What the rules expect."),
        Field(title, cases.scores.score, "{:.3g}".format, "The rules' score. Higher is riskier."),
    ]


def _forest_fields(forest: Model | None) -> list[Field]:
    if forest is None:
        return []
    if forest.has_two_classes:
        return [Field("Model", forest.outputs[:, 1], percent, "The model's probability of bad.")]
    if classes := forest.dataset.classes:
        predicted = pd.Categorical.from_codes(predicted_classes(forest, forest.outputs), classes)
        return [Field("Model", predicted, tip="The class that the model predicts.")]
    return [Field("Model", forest.outputs[:, 0], rounded, "The model's prediction.")]
