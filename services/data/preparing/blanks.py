"""Columns in which a blank means that something never happened, and not that it is unknown."""

from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.table import Column, Kind
from rulegrove.services.data.preparing.vocabulary import has, plain


def means_never(column: Column, settings: DataSettings) -> bool:
    """As declared, or else by a name such as "months since the last default"."""
    if column.name in settings.blank_means_never:
        return settings.blank_means_never[column.name]
    name = plain(column.name)
    is_named = all(has(name, "never", part) for part in ("time", "since", "events"))
    return is_named and column.kind is Kind.NUMBER and column.missing > 0
