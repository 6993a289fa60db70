"""The experiment of Li, Liao and Zhang (2024), by their own protocol."""

from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.vote import VoteSettings
from rulegrove.services.methods.published import with_published_method
from rulegrove.services.research.experiments.baselines import (
    BASELINES,
    FOREST,
    RECONSTRUCTED,
    RIVALS,
    RULE_SET_METRICS,
    VOTE,
)
from rulegrove.services.research.experiments.entry import Experiment
from rulegrove.services.research.experiments.references import references

PROTOCOL = (
    "As in Vote's paper: columns more than 40% missing are dropped, and then rows with a missing "
    "value. The classes are balanced, a validation part is set aside, and the rest is "
    "cross-validated. Trees have depth 10 and are pruned by DISC. Only the number of trees and "
    "the size of the search are the project's."
)


def _protocol(settings: Settings) -> Settings:
    own = settings.rules.vote
    vote = VoteSettings(population=own.population, generations=own.generations)
    published = with_published_method(settings)
    return published.changed(
        data=published.data.changed(undersample=False),  # All rows are balanced.
        forest=published.forest.changed(n_trees=settings.forest.n_trees),
        rules=RuleSettings(vote=vote),
    )


PUBLISHED_PROTOCOL = Experiment(
    "published",
    "Vote by its paper's protocol",
    "Vote, the forest and five baselines on balanced, complete rows, as the paper tests them.",
    lambda _: [FOREST, VOTE, *RIVALS, *references()],
    BASELINES.metrics,
    depends_on=("forest", "rules"),
    quick=BASELINES.quick,
    notes=(PROTOCOL, RECONSTRUCTED),
    shown=tuple(name for name in RULE_SET_METRICS if name != "comparable_accuracy"),
    protocol=_protocol,
    balance_first=True,
    validation_share=0.1,
    settings_field="baselines",
)
