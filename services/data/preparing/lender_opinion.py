"""Columns that hold what the lender already thought of the applicant, judged by their names."""

from collections.abc import Collection

from rulegrove.models.messages import Message
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.table import Table
from rulegrove.services.data.column_names import name_words
from rulegrove.services.data.preparing.roles import input_columns
from rulegrove.services.runtime.phrases import first_few, quoted

ALONE = {"grade", "subgrade", "rating", "apr", "pd", "zinssatz", "利率", "评级", "信用等级"}
PAIRS = (
    ({"int", "interest", "borrower", "loan", "note"}, {"rate"}),
    ({"lender", "estimated", "effective"}, {"yield", "loss", "return"}),
    ({"risk", "internal", "application", "app", "prosper"}, {"score", "class", "band", "tier"}),
)
# A bureau's opinion is an input like any other, and a job or a house can have a grade too.
SOMEONE_ELSES = {"bureau", "external", "ext", "fico", "job", "pay", "school", "region", "energy"}
COUNTS = {"num", "number", "count", "days"}  # Beside these, "pd" is "past due".
MONTHS = {"jan", "feb", "mar", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}


def lender_opinions(columns: Collection[str]) -> list[str]:
    """Grades, internal scores and prices. An instalment counts if the price is there too."""
    words = {name: set(name_words(name)) for name in columns}
    if any(own & MONTHS for own in words.values()):  # Then "apr" is April.
        words = {name: own - {"apr"} if len(own) > 1 else own for name, own in words.items()}
    found = [name for name, own in words.items() if _is_opinion(own)]
    return found + [name for name in columns if found and is_instalment(name)]


def opinions_in_use(table: Table, settings: DataSettings) -> list[str]:
    """Those that rules may use, unless the user chose that."""
    unasked = set(input_columns(table, settings)) - set(settings.roles)
    return [name for name in lender_opinions(list(table.frame)) if name in unasked]


def is_instalment(name: str) -> bool:
    return name_words(name) in (["installment"], ["instalment"])


def _is_opinion(words: set[str]) -> bool:
    if words & (SOMEONE_ELSES | COUNTS):
        return False
    return bool(words & ALONE) or any(words & first and words & second for first, second in PAIRS)


def describe_opinions(columns: Collection[str]) -> str:
    return Message.LENDER_OPINIONS(columns=first_few([quoted(name) for name in columns], 8))
