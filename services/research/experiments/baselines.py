"""Vote and Points against the forest and five other ways to draw rules from trees."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS, Combination, RuleSet
from rulegrove.models.settings.experiments import ExperimentSettings
from rulegrove.models.settings.points import Style
from rulegrove.models.settings.rules import Method, RuleSettings
from rulegrove.models.teachers.forest import PrunedForest
from rulegrove.services.methods.vote.candidates import (
    Candidate,
    candidate,
    distinct,
    leaf_candidates,
    ways,
)
from rulegrove.services.methods.vote.rows import SearchRows, search_rows
from rulegrove.services.pipeline import search_rules
from rulegrove.services.research.baselines.evolving import PUBLISHED, irfre, tsrem
from rulegrove.services.research.baselines.hill_climbing import Hill, climbed_rules
from rulegrove.services.research.baselines.rulefit import rulefit
from rulegrove.services.research.experiments.entry import Contender, Experiment, Trial
from rulegrove.services.research.experiments.fold import Fold
from rulegrove.services.research.experiments.references import references
from rulegrove.services.research.experiments.trials import (
    SAME_CUTOFF,
    bad_rate,
    forest_flags,
    rule_trial,
    trees_trial,
)
from rulegrove.services.rules.boxes import NodeBox

RECONSTRUCTED = (
    'A method marked "after" is rebuilt from a short description of it. Beating it says little '
    "about the original."
)
VOTE_VARIANTS = {"published": "as published", "broad": "broad rules"}
STYLES = {Style.CLEAR: "Clear", Style.COMPACT: "Compact"}
RULE_SET_METRICS = (
    *("auc", "accuracy", "comparable_accuracy", "precision", "recall", "f1"),
    *("covered", "fidelity", "rules", "conditions_per_rule", "seconds"),
)


def searched_trial(fold: Fold, settings: RuleSettings, trees: PrunedForest | None = None) -> Trial:
    """The rule set that the Rules page would select."""
    front = search_rules(fold.table, trees or fold.pruned, settings, fold.progress)
    rule_set = _at_common_cutoff(front.members[front.default].rule_set, fold)
    return rule_trial(fold, rule_set, forest_flags(fold), candidates=front.n_candidates)


def _at_common_cutoff(rule_set: RuleSet, fold: Fold) -> RuleSet:
    if rule_set.combination is not Combination.POINTS:
        return rule_set
    rate = bad_rate(fold.dataset)
    return replace(rule_set, cutoff=round(POINTS_TO_DOUBLE_ODDS * math.log2(rate / (1 - rate)), 2))


def _nodes(fold: Fold) -> list[NodeBox]:
    trees = range(fold.forest.trees.n_trees)
    return fold.shared("nodes", lambda: list(ways(fold.forest, trees, fold.progress)))


def _cancellable_nodes(fold: Fold) -> Iterator[NodeBox]:
    for node in _nodes(fold):
        fold.progress.raise_if_cancelled()
        yield node


def _rows(fold: Fold) -> SearchRows:
    rows = search_rows(fold.dataset, fold.settings.rules.vote)
    return fold.shared("rows", lambda: SearchRows.of(fold.dataset, rows))


def _leaves(fold: Fold, shorten_by: float | None = None) -> list[Candidate]:
    return fold.shared(
        ("leaves", shorten_by),
        lambda: leaf_candidates(_cancellable_nodes(fold), _rows(fold), shorten_by),
    )


def _forest(fold: Fold) -> Trial:
    trees = fold.forest.trees
    lengths = [len(node.box) for node in _nodes(fold) if node.is_leaf] or [0]
    size = {"rules": trees.n_leaves, "conditions_per_rule": float(np.mean(lengths))}
    return trees_trial(fold, range(trees.n_trees), **size)


def _ours(method: Method, fold: Fold) -> Trial:
    return searched_trial(fold, fold.settings.rules.changed(method=method))


def _vote_variant(variant: str, fold: Fold) -> Trial:
    rules = fold.settings.rules
    vote = rules.vote.changed(variant=variant)
    return searched_trial(fold, rules.changed(method=Method.VOTE, vote=vote))


def _points_style(style: Style, fold: Fold) -> Trial:
    rules = fold.settings.rules
    points = rules.points.changed(style=style)
    return searched_trial(fold, rules.changed(method=Method.POINTS, points=points))


def _climbed(downhill: bool, fold: Fold) -> Trial:
    rows = _rows(fold)
    every_node = (candidate(n.steps, n.tree, rows) for n in _cancellable_nodes(fold))
    hill = Hill(distinct(every_node) if downhill else _leaves(fold), rows, downhill)
    rule_set = climbed_rules(
        hill, fold.dataset.bins, fold.options.baselines, fold.settings.data.seed, fold.progress
    )
    return rule_trial(fold, rule_set, forest_flags(fold))


def _evolved(search: Callable[..., RuleSet], shorten_by: float | None, fold: Fold) -> Trial:
    leaves, seed = _leaves(fold, shorten_by), fold.settings.data.seed
    rule_set = search(
        leaves, _rows(fold), fold.dataset.bins, fold.options.baselines, seed, fold.progress
    )
    return rule_trial(fold, rule_set, forest_flags(fold))


def _rulefit(fold: Fold) -> Trial:
    # It grows its own trees, so it neither pays for the forest nor has a fidelity to it.
    rows = search_rows(fold.dataset, fold.settings.rules.vote.changed(balance=False))
    most_terms = fold.options.baselines.rulefit_terms
    rule_set = rulefit(fold.table, fold.dataset, rows, most_terms, fold.progress)
    return rule_trial(fold, _at_common_cutoff(rule_set, fold))


FOREST = Contender("Forest", _forest, is_reference=True)
VOTE = Contender(
    "Vote", partial(_ours, Method.VOTE), variant=lambda own: VOTE_VARIANTS[own.rules.vote.variant]
)
RIVALS = (
    Contender("RF+HC (after Mashayekhi and Gras)", partial(_climbed, False)),
    Contender("RF+DHC (after Mashayekhi and Gras)", partial(_climbed, True)),
    Contender("RuleFit (after Friedman and Popescu)", _rulefit),
    Contender("IRFRE (after Wang et al.)", partial(_evolved, irfre, None)),
    Contender(
        "TSREM (after Dong, Ye and Yang)", partial(_evolved, tsrem, PUBLISHED.shorten_tolerance)
    ),
)


def _contenders(_: ExperimentSettings) -> Sequence[Contender]:
    """Vote and Points are as the project sets them, and their other forms follow."""
    return [
        FOREST,
        VOTE,
        *(
            Contender(f"Vote, {name}", partial(_vote_variant, v))
            for v, name in VOTE_VARIANTS.items()
        ),
        Contender(
            "Points",
            partial(_ours, Method.POINTS),
            variant=lambda own: STYLES[own.rules.points.style],
        ),
        *(Contender(f"Points, {name}", partial(_points_style, s)) for s, name in STYLES.items()),
        *RIVALS,
        *references(),
    ]


BASELINES = Experiment(
    "baselines",
    "Rule baselines",
    "Vote and Points, against the forest and five other ways to draw rules from trees.",
    _contenders,
    ("accuracy", "precision", "recall", "f1", "auc", "rules", "conditions_per_rule", "seconds"),
    depends_on=("forest", "pruning", "rules"),
    quick={"repeats": 1, "steps": 150},
    notes=(SAME_CUTOFF, RECONSTRUCTED),
    shown=RULE_SET_METRICS,
)
