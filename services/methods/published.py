"""The method of Li, Liao and Zhang (2024) as a whole: prepared, pruned, searched and voted."""

from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Settings
from rulegrove.models.settings.rules import Method, RuleSettings
from rulegrove.services.data.preparing.presets import as_published

PUBLISHED_LEAF_ROWS = 1


def with_published_method(settings: Settings) -> Settings:
    """The outcome, the roles, the split and the user's directions stay."""
    rules = RuleSettings(method=Method.VOTE, directions=settings.rules.directions)
    return Settings(
        data=as_published(settings.data),
        forest=ForestSettings(min_leaf_rows=PUBLISHED_LEAF_ROWS),
        rules=rules,
    )


def with_default_method(settings: Settings) -> Settings:
    usual, published = DataSettings(), as_published(DataSettings())
    prepared = {name: value for name, value in usual if value != getattr(published, name)}
    rules = RuleSettings(directions=settings.rules.directions)
    return Settings(data=settings.data.changed(**prepared), rules=rules)


def is_published_method(settings: Settings) -> bool:
    return settings == with_published_method(settings)
