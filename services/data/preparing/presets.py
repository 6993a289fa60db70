"""Ready-made ways to prepare data."""

from rulegrove.models.settings.pipeline import DataSettings


def as_published(settings: DataSettings) -> DataSettings:
    """As Li, Liao and Zhang (2024) prepare their data, though only training rows are balanced."""
    return settings.changed(max_empty_share=0.4, drop_incomplete_rows=True, undersample=True)
