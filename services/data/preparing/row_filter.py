"""The rows that a filter chooses for training and testing."""

from rulegrove.models.arrays import Mask
from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.table import Table
from rulegrove.services.data.formulas.evaluation import holds
from rulegrove.services.data.formulas.parsing import Formula, parse_condition, unseen_categories
from rulegrove.services.data.preparing.formula_codes import codes_for


def parse_filter(where: str, table: Table, settings: DataSettings) -> Formula:
    try:
        return parse_condition(where, table, codes_for(where, table, settings))
    except InputError as error:
        raise InputError(f"In the row filter: {error}") from None


def filtered_rows(table: Table, settings: DataSettings) -> Mask:
    formula = parse_filter(settings.where, table, settings)
    met = holds(formula, table.frame)
    if not met.any():
        raise InputError(" ".join(["No row meets the filter.", *unseen_categories(formula, table)]))
    return met


def filter_columns(table: Table, settings: DataSettings) -> tuple[str, ...]:
    return parse_condition(settings.where, table).columns if settings.where else ()
