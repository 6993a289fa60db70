"""Build the rules again on resampled rows, and see which of them come back."""

from collections.abc import Sequence

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.models.search.front import Front
from rulegrove.models.search.stability import MAX_RESAMPLES, Stability
from rulegrove.models.table import Table
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.pipeline import search_rules
from rulegrove.services.rules.overlap import LEAST_OVERLAP, overlaps
from rulegrove.services.rules.row_bits import pack
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.teaching import teach_again

ROW_SHARE = 0.8  # Drawn without replacement: a row drawn twice would spoil the out-of-bag figures.
COMPARED_ROWS = 50_000


def measure_stability(project: Project, n_resamples: int, progress: Progress) -> Stability:
    """For the chosen rule set, with the settings it was built with. Test rows take no part."""
    front, chosen = project.front, project.chosen_rules
    if front is None or chosen is None:
        raise InputError("This project has no rules yet. Build them first.")
    if not len(project.table):
        raise InputError("This project was saved without customer data, so it cannot be refitted.")
    if not 1 <= n_resamples <= MAX_RESAMPLES:
        raise InputError(f"The number of resamples must be from 1 to {MAX_RESAMPLES:,}.")
    rule_set, rng = chosen.rule_set, np.random.default_rng(front.dataset.settings.seed)
    compared = project.table.frame.iloc[
        rng.permutation(front.dataset.development_rows)[:COMPARED_ROWS]
    ]
    matches = score_rows(rule_set, compared).matches
    found = []
    for done in range(n_resamples):
        progress.report(f"Refitting, resample {done + 1} of {n_resamples}", done, n_resamples)
        try:
            refit = _refit(project.table, front, len(rule_set.rules), rng, progress.silent())
        except InputError as error:
            raise InputError(f"A resample of the training rows is too small. {error}") from error
        found.append(
            best_overlaps(
                matches,
                [_side(rule) for rule in rule_set.rules],
                score_rows(refit, compared).matches,
                [_side(rule) for rule in refit.rules],
                with_opposites=rule_set.combination in (Combination.POINTS, Combination.AMOUNTS),
            )
        )
        if progress.is_stopped:
            break
    by_rule = tuple(map(tuple, np.transpose(found).tolist()))
    return Stability(rule_set, by_rule, LEAST_OVERLAP, ROW_SHARE)


def _side(rule: Rule) -> bool:
    """Among many classes only a rule's rows are compared."""
    return rule.predicts_bad or bool(rule.class_points)


def best_overlaps(
    matches: Mask,
    classes: Sequence[bool],
    other_matches: Mask,
    other_classes: Sequence[bool],
    *,
    with_opposites: bool,
) -> Numbers:
    """Per rule, its highest overlap with one of the other rules of its class.

    Where weights add up, "A is bad" and "not A is good" are one rule: see `with_opposites`.
    """
    if with_opposites:
        other_matches = np.concatenate([other_matches, ~other_matches])
        other_classes = [*other_classes, *(not bad for bad in other_classes)]
    best, n_rows = np.zeros(len(matches)), matches.shape[1]
    others = np.array([pack(own) for own in other_matches])
    for position, (matched, bad) in enumerate(zip(matches, classes, strict=True)):
        found = overlaps(pack(matched), others[np.equal(other_classes, bad)], n_rows)
        best[position] = found.max(initial=0)
    return best


def _refit(
    table: Table, front: Front, n_rules: int, rng: np.random.Generator, progress: Progress
) -> RuleSet:
    """The rule set of nearest size, from new bins, a new teacher and a new search."""
    data = front.dataset.settings.changed(seed=int(rng.integers(2**31)))
    unused = np.setdiff1d(np.arange(len(table)), _resample(front.dataset, rng), assume_unique=True)
    dataset = prepare(table, data, progress, test_rows=unused)
    teacher = teach_again(front.teacher, table, dataset, progress)
    members = search_rules(table, teacher, front.settings, progress).members
    return min((m.rule_set for m in members), key=lambda found: abs(len(found.rules) - n_rules))


def _resample(dataset: Dataset, rng: np.random.Generator) -> Integers:
    rows = rng.permutation(dataset.development_rows)
    classes = [rows[dataset.outcome[rows] == k] for k in range(len(dataset.classes))] or [rows]
    return np.concatenate([own[: round(ROW_SHARE * len(own))] for own in classes])
