"""The remarks on a table, each with the flags that answer it."""

from contextlib import suppress

from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.table import Table
from rulegrove.services.data.preparing.dataset import select
from rulegrove.services.data.preparing.remarks import Topic, examine
from rulegrove.services.runtime.progress import Progress

ADVICE = {
    Topic.LEAK: "See --drop, --drop-leaks and --use.",
    Topic.PROTECTED: "See --protected.",
    Topic.SPECIAL_CODES: "To change them, give --special COL=A,B, or COL= for none.",
    Topic.LENDER_OPINION: "See --existing-score, --drop and --use.",
    Topic.UNORDERED: "See --kind COL=category.",
}


def remark_lines(table: Table, settings: DataSettings) -> list[str]:
    chosen = None
    with suppress(InputError):  # The command itself says what is wrong with the outcome.
        chosen = select(table, settings)
    remarks = examine(table, settings, chosen, Progress()).remarks
    return [f"{remark.text} {ADVICE.get(remark.topic, '')}".strip() for remark in remarks]
