"""Give edited rules their points again, as the search would, from the training rows alone."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from rulegrove.models.errors import InputError
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.models.search.front import Front
from rulegrove.models.table import Table
from rulegrove.services.data.metrics import share, total
from rulegrove.services.methods.imitation.refit import imitating_scorecard
from rulegrove.services.methods.points.clear.search import refitted_scorecard
from rulegrove.services.methods.points.scorecard import fit_scorecard
from rulegrove.services.methods.points.target import smoothed_outcome
from rulegrove.services.policy.adjusting.samples import training_sample
from rulegrove.services.rules.front_view import is_estimated
from rulegrove.services.runtime.progress import Progress


def refit_points(
    rule_set: RuleSet, table: Table, front: Front, kept: Collection[str] = ()
) -> RuleSet:
    """A rule gets 0 points if the rows speak against its direction. Rules that are off stay.

    The `kept` rules take part in the fit but keep their points, so that the others neither take
    over their effect nor bend to cancel the user's judgement.
    """
    if rule_set.combination is not Combination.POINTS:
        raise InputError("Only Points rules can be refitted. In a vote every rule has one voice.")
    active, sample = rule_set.active, training_sample(table, front.dataset)
    if not active:
        raise InputError("Switch at least one rule on before refitting.")
    matches = [sample.matched(rule) for rule in active]
    signs = np.array([1.0 if rule.predicts_bad else -1.0 for rule in active])
    weights, settings = sample.weights, front.settings.points
    rate, n_bad = share(sample.bad, weights), total(sample.bad, weights)
    excess_bads = np.array(
        [total(own & sample.bad, weights) - total(own, weights) * rate for own in matches]
    )
    target = smoothed_outcome(front.teacher, settings)
    with threadpool_limits(1, "blas"):  # Sums split over threads round differently.
        if front.settings.imitate:
            card = imitating_scorecard(matches, signs, front.teacher, settings.ridge)
        else:
            signs[excess_bads * signs <= 0] = 0
            card = (
                refitted_scorecard(matches, signs, table, front)
                if is_estimated(front)
                else fit_scorecard(
                    matches, signs, target, n_bad, settings.ridge, Progress(), weights
                )
            )
    new = {rule.id: float(value) for rule, value in zip(active, card.points, strict=True)}
    new = {name: points for name, points in new.items() if name not in kept}
    rules = tuple(replace(rule, weight=new.get(rule.id, rule.weight)) for rule in rule_set.rules)
    return replace(rule_set, rules=rules, base=card.base)
