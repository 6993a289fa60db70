"""One line of a replay: a saved figure beside the same figure worked out again."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rulegrove.models.arrays import Numbers
from rulegrove.models.dataset import Dataset
from rulegrove.models.metrics import Rows
from rulegrove.models.project import Project, RulesInContext
from rulegrove.models.rules import RuleSet
from rulegrove.models.search.front import Front
from rulegrove.models.table import Table
from rulegrove.services.data.metrics import classification
from rulegrove.services.policy.adjusting.samples import project_samples
from rulegrove.services.rules.predictions import assess_predictions
from rulegrove.services.rules.wording import describe_size

TOLERANCE = 1e-9
MEASURE_TITLES = {"r2": "R²", "mae": "MAE", "auc": "macro AUC", "accuracy": "accuracy"}


@dataclass(frozen=True, slots=True)
class Check:
    figure: str
    saved: str
    rebuilt: str
    reproduced: bool


def rules_check(figure: str, saved: RuleSet, again: RuleSet) -> Check:
    return Check(figure, describe_size(saved), describe_size(again), saved == again)


def number_check(figure: str, saved: float, again: float) -> Check:
    words = ["none" if math.isnan(value) else f"{value:.6f}" for value in (saved, again)]
    return Check(figure, words[0], words[1], is_close(saved, again))


def values_check(
    figure: str, saved: Numbers, again: Numbers, tolerance: float = TOLERANCE
) -> Check:
    """Every value is compared. The mean of the last column stands for them."""
    means = [f"mean {np.atleast_2d(values.T)[-1].mean():.6f}" for values in (saved, again)]
    return Check(figure, means[0], means[1], is_close(saved, again, tolerance))


def metric_checks(
    subject: str, table: Table, rule_sets: list[RuleSet], datasets: tuple[Dataset, Dataset]
) -> Iterator[Check]:
    saved, again = (project_samples(table, dataset) for dataset in datasets)
    for part in (part for part in saved if part is not Rows.ALL and part in again):
        found = []
        for rule_set, sample in zip(rule_sets, (saved[part], again[part]), strict=True):
            scores = sample.scores(rule_set)
            found.append(
                classification(sample.bad, scores, scores > rule_set.cutoff, sample.weights)
            )
        old, new = found
        yield number_check(f"{subject} AUC, {part.phrase}", old.auc, new.auc)
        yield number_check(f"{subject} KS, {part.phrase}", old.ks, new.ks)
        yield number_check(
            f"{subject} accuracy, {part.phrase}", old.confusion.accuracy, new.confusion.accuracy
        )


def prediction_checks(
    project: Project, rule_sets: list[RuleSet], fronts: tuple[Front, Front]
) -> Iterator[Check]:
    """For a number or many classes."""
    saved, again = (
        assess_predictions(project, RulesInContext("", rule_set, front.dataset, front.teacher))
        for rule_set, front in zip(rule_sets, fronts, strict=True)
    )
    for part in (part for part in saved if part in again):
        old, new = saved[part].measures, again[part].measures
        for measure, title in MEASURE_TITLES.items():
            if measure in old:
                yield number_check(f"Chosen {title}, {part.phrase}", old[measure], new[measure])


def rules_of(front: Front, member: int) -> RuleSet:
    """A front that was not reproduced may be shorter."""
    return front.members[min(member, len(front.members) - 1)].rule_set


def is_close(one: object, other: object, tolerance: float = TOLERANCE) -> bool:
    a, b = np.asarray(one), np.asarray(other)
    if a.shape != b.shape or np.array_equal(a, b):
        return a.shape == b.shape
    return bool(np.allclose(a, b, rtol=tolerance, atol=tolerance, equal_nan=True))
