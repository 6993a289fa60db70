"""Existing scores and kept candidates beside the policy, on live outcomes."""

from dataclasses import replace

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.policy.monitoring import Rival
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.rules import RuleSet
from rulegrove.services.data.metrics import auc, auc_interval
from rulegrove.services.data.reading.stacking import stacked
from rulegrove.services.policy.adjusting.existing_scores import existing_scores, ranking
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.policy.monitoring.like_for_like import booked_range, reweighted
from rulegrove.services.policy.monitoring.scored import ScoredCases
from rulegrove.services.runtime.phrases import listing, quoted


def rival_columns(project: Project) -> list[str]:
    tested = (name for rule_set in _candidates(project).values() for name in rule_set.columns)
    return [*existing_scores(project), *tested]


def compare_with_rivals(
    project: Project,
    policy: Policy,
    training: Sample,
    held_out: tuple[Sample, ScoredCases],
    live: tuple[Sample, ScoredCases],
) -> tuple[tuple[Rival, ...], list[str]]:
    """The strongest first, and notes on those left out. Each sample comes with cases from it."""
    (test_sample, test), (live_sample, cases) = held_out, live
    scores: list[tuple[str, Numbers, Numbers]] = []
    lacking = []
    for name in existing_scores(project):
        if name not in live_sample.frame:
            lacking.append(name)
            continue
        both = stacked([training.frame[[name]], live_sample.frame[[name]]])
        try:
            risks = ranking(name, replace(training, frame=both), project.settings.data)[0]
        except InputError:  # It is no score, as the comparison on test rows says.
            continue
        scores.append((name, risks[test_sample.rows], risks[len(training.frame) :]))
    for name, rule_set in _candidates(project).items():
        if not all(c in live_sample.frame and c in test_sample.frame for c in rule_set.columns):
            lacking.append(name)
        elif rule_set != policy.rule_set:
            scores.append((name, test_sample.scores(rule_set), live_sample.scores(rule_set)))
    rivals = filter(None, (_rival(*found, test, cases.known) for found in scores))
    note = (
        f"Not compared, as the live cases lack their columns: {listing([*map(quoted, lacking)])}. "
        "Import the outcomes again with those columns."
    )
    return tuple(sorted(rivals, key=lambda rival: -rival.lead[0])), [note] * bool(lacking)


def _candidates(project: Project) -> dict[str, RuleSet]:
    kept = project.comparison.candidates if project.comparison else ()
    return {candidate.name: candidate.rule_set for candidate in kept}


def _rival(
    name: str, on_test: Numbers, on_live: Numbers, test: ScoredCases, live: ScoredCases
) -> Rival | None:
    """Each is paired with the policy on the cases that it scores."""
    test, live = (c.where(~np.isnan(s[c.positions])) for c, s in ((test, on_test), (live, on_live)))
    if not live.has_enough_outcomes:
        return None
    risks, like = on_live[live.positions], reweighted(test, live)
    lead, low, high = auc_interval(live.bad, risks, live.scores, live.weights)
    expected = auc_interval(like.bad, on_test[like.positions], like.scores, like.weights)[0]
    return Rival(
        name,
        len(live),
        2 * auc(live.bad, risks, live.weights) - 1,
        (2 * lead, 2 * low, 2 * high),
        2 * expected,
        not booked_range(test, live).is_whole,
    )
