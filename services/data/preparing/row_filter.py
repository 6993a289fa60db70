"""The rows that a filter chooses for training and testing."""

from rulegrove.models.arrays import Mask
from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.table import Table
from rulegrove.services.data.formulas.evaluation import holds
from rulegrove.services.data.formulas.parsing import parse_condition, unseen_categories


def filtered_rows(table: Table, where: str) -> Mask:
    try:
        formula = parse_condition(where, table)
    except InputError as error:
        raise InputError(f"In the row filter: {error}") from None
    met = holds(formula, table.frame)
    if not met.any():
        raise InputError(" ".join(["No row meets the filter.", *unseen_categories(formula, table)]))
    return met


def filter_columns(table: Table, settings: DataSettings) -> tuple[str, ...]:
    return parse_condition(settings.where, table).columns if settings.where else ()
