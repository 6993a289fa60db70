"""Every row and column that is left out, and why."""

from PySide6.QtWidgets import QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.layouts import lay_out
from rulegrove.gui.widgets.table import Table
from rulegrove.models import table as tables
from rulegrove.models.settings.pipeline import Role
from rulegrove.services.data.preparing.overview import Overview
from rulegrove.services.presenting.fields import Field
from rulegrove.services.runtime.phrases import counted


class ExclusionsView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.table = Table(
            session, "Left out", "Nothing is left out: every row and column is used."
        )
        lay_out(self, self.table, margin=6)

    @staticmethod
    def title_for(table: tables.Table, overview: Overview) -> str:
        return f"Left out, and notes ({len(_entries(table, overview))})"

    def show_overview(self, table: tables.Table, overview: Overview) -> None:
        entries = _entries(table, overview)
        what, why = [entry[0] for entry in entries], [entry[1] for entry in entries]
        self.table.show_fields([Field("What", what), Field("Why", why, wraps=True)])


def _entries(table: tables.Table, overview: Overview) -> list[tuple[str, str]]:
    rows = overview.selection.rows_left_out if overview.selection else ()
    return [
        *((counted(exclusion.rows, "row"), exclusion.reason) for exclusion in rows),
        *(("Remark", remark.text) for remark in overview.remarks),
        *(("Reading the file", note) for note in table.notes),
        *(
            (f"Column {name}", given.reason)
            for name, given in overview.roles.items()
            if not given.role.is_input and given.role is not Role.TARGET
        ),
    ]
