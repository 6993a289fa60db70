"""SVM + prototypes, after Núñez, Angulo and Català (2002): boxes around k-means centres."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.rules import Combination, Condition, Rule, RuleSet
from rulegrove.services.data.preparing.raw_inputs import RawInputs, short_cuts
from rulegrove.services.research.svm.machine import ROWS_PER_CHUNK, Machine, Scaling
from rulegrove.services.runtime.progress import Progress

MOST_CLUSTERS = 10
MOST_STRANGERS = 0.05  # The share of a box's rows that may be of the other class.


@dataclass(frozen=True, eq=False)
class Box:
    conditions: tuple[Condition, ...]  # None at all if it spans every training row.
    predicts_bad: bool
    prototype: Numbers  # In the machine's space.
    stranger_share: float


@dataclass(frozen=True, eq=False)
class Prototypes:
    scaling: Scaling
    boxes: tuple[Box, ...]
    rule_set: RuleSet  # The boxes alone, purest first. No rule can state the nearest prototype.

    def decide(self, matches: Mask, values: Numbers, progress: Progress) -> tuple[Mask, Mask]:
        """Per row its flag, and whether the nearest prototype had to give it.

        `matches` is the rule set's rules x rows, and `values` are those rows, filled.
        """
        says_bad = np.array([rule.predicts_bad for rule in self.rule_set.rules], dtype=bool)
        everywhere = {box.predicts_bad for box in self.boxes if not box.conditions}
        flagged = np.asarray(matches[says_bad].any(axis=0) | (True in everywhere))
        is_open = flagged == (matches[~says_bad].any(axis=0) | (False in everywhere))
        centres = np.array([box.prototype for box in self.boxes])
        centre_is_bad = np.array([box.predicts_bad for box in self.boxes])
        open_rows = np.flatnonzero(is_open)
        for start in range(0, len(open_rows), ROWS_PER_CHUNK):
            progress.raise_if_cancelled()
            rows = open_rows[start : start + ROWS_PER_CHUNK]
            nearest = cdist(self.scaling.points(values[rows]), centres).argmin(axis=1)
            flagged[rows] = centre_is_bad[nearest]
        return flagged, is_open


def build_prototypes(
    inputs: RawInputs, machine: Machine, seed: int, progress: Progress
) -> Prototypes:
    flagged = machine.margins(inputs.values, progress) > 0
    points = machine.scaling.points(inputs.values)
    is_support = np.isin(np.arange(len(inputs)), machine.solution.support)
    boxes: list[Box] = []
    for verdict in np.unique(flagged):
        rows = np.flatnonzero(flagged == verdict)
        most = min(MOST_CLUSTERS, len(np.unique(points[rows], axis=0)))
        for k in range(1, most + 1):
            progress.report("Placing prototypes", k - 1, most)
            cluster = np.full(len(inputs), -1)
            cluster[rows] = KMeans(k, n_init=3, random_state=seed).fit_predict(points[rows])
            members = [cluster == number for number in np.unique(cluster[rows])]
            found = [_box(inputs, points, each, is_support, flagged) for each in members]
            if all(box.stranger_share <= MOST_STRANGERS for box in found):
                break
        boxes += found
    boxes.sort(key=lambda box: box.stranger_share)
    stated = dict.fromkeys((box.conditions, box.predicts_bad) for box in boxes if box.conditions)
    rules = tuple(Rule(f"R{number}", *parts) for number, parts in enumerate(stated, 1))
    unbounded = (box.predicts_bad for box in boxes if not box.conditions)
    base = float(next(unbounded, flagged.mean() > 0.5))
    return Prototypes(machine.scaling, tuple(boxes), RuleSet(rules, Combination.FIRST_MATCH, base))


def _box(inputs: RawInputs, points: Numbers, members: Mask, is_support: Mask, flagged: Mask) -> Box:
    """The smallest box that holds a cluster's centre and its support vectors."""
    corners = members & is_support if np.count_nonzero(members & is_support) >= 2 else members
    conditions: list[Condition] = []
    inside = np.ones(len(inputs), dtype=bool)
    for column, values, is_whole in zip(
        inputs.columns, inputs.values.T, inputs.is_whole, strict=True
    ):
        if column.labels is None:
            # Rounding can put the mean of equal numbers just beside them.
            centre = np.clip(values[members].mean(), values[members].min(), values[members].max())
            low, high = _bounds(values, np.append(values[corners], centre), is_whole)
            condition: Condition = column.between(low, high)
            passes = (low < values) & (values <= high)
        else:
            commonest = np.bincount(values[members].astype(np.int64)).argmax()
            labels = {int(commonest), *values[corners].astype(np.int64).tolist()}
            condition, passes = column.among(labels), np.isin(values, list(labels))
        if not passes.all():
            conditions.append(condition)
            inside &= passes
    verdict = bool(flagged[members][0])
    strangers = float(np.mean(flagged[inside] != verdict))
    return Box(tuple(conditions), verdict, points[members].mean(axis=0), strangers)


def _bounds(values: Numbers, held: Numbers, is_whole: Mask) -> tuple[float, float]:
    """Short cuts between the held values and the nearest training values outside them."""
    below, above = values[values < held.min()], values[values > held.max()]
    low = float(short_cuts(below.max(), held.min(), is_whole)) if below.size else -math.inf
    high = float(short_cuts(held.max(), above.min(), is_whole)) if above.size else math.inf
    return low, high
