"""The applicant's values, which the user can change to ask "what if"."""

from collections.abc import Sequence

import pandas as pd
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import heading
from rulegrove.models.bins import CategoryBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.rules import RuleSet
from rulegrove.models.table import category_key
from rulegrove.services.data.derived import raw_columns
from rulegrove.services.presenting.fields import Field, Tone, plain
from rulegrove.services.rules.what_if import with_typed_value


class CaseEditor(QWidget):
    edited = Signal(object)  # The changed case. The project's data is never altered.

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._case = pd.DataFrame()
        self.names: list[str] = []
        self.table = Table(session, "Case")
        self.table.narrowest_wrapping_column = 80
        lay_out(self, heading("What if? Click a value to change it"), self.table)

    def show_case(
        self,
        case: pd.DataFrame,
        original: pd.DataFrame,
        dataset: Dataset,
        rule_set: RuleSet | None,
        first: Sequence[str] = (),
    ) -> None:
        """The columns that decide come first. A derived one is changed through its sources."""
        self._case, project = case, self._session.project
        wanted = [*first, *(rule_set.columns if rule_set and not first else ())]
        deciding = raw_columns(project.table, wanted)
        self.names = list(dict.fromkeys([*deciding, *raw_columns(project.table, dataset.columns)]))
        now, before = case.iloc[0], original.iloc[0]
        values = [plain(now[name]) for name in self.names]
        pairs = zip(self.names, values, strict=True)
        changed = [Tone.HIGHLIGHT if text != plain(before[name]) else None for name, text in pairs]
        labels = {bins.column: bins for bins in dataset.bins if isinstance(bins, CategoryBins)}

        def choices(position: int) -> Sequence[str] | None:
            bins = labels.get(self.names[position])
            return None if bins is None else ["", *sorted(bins.labels, key=category_key)]

        tip = "An empty value is a missing value. Changes here never alter the data."
        self.table.show_fields(
            [
                Field("Column", [project.dictionary.name(n) for n in self.names], wraps=True),
                Field(
                    "Value",
                    values,
                    tip=tip,
                    wraps=True,
                    tones=changed,
                    on_edit=self._edit,
                    choices=choices,
                ),
            ]
        )

    def _edit(self, position: int, text: str) -> None:
        try:
            changed = with_typed_value(self._case, self.names[position], text)
        except InputError as error:
            self._session.worker.failed.emit(error)
        else:
            self.edited.emit(changed)
