"""Do importance splits, cuts and class weights beat a plain forest and a credal one?"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.models.messages import Message
from rulegrove.models.research.fuzzy import FuzzyDetail, FuzzyTree, SweepPoint
from rulegrove.models.settings.fuzzy import Formula
from rulegrove.models.teachers.forest import LEAF
from rulegrove.services.data.preparing.raw_inputs import (
    RawInputs,
    filled_values,
    raw_inputs,
    raw_values,
    sample_rows,
)
from rulegrove.services.research.experiments.entry import Contender, Experiment, FinishedFold, Trial
from rulegrove.services.research.experiments.fold import Fold
from rulegrove.services.research.experiments.metrics import trial_metrics
from rulegrove.services.research.experiments.references import references
from rulegrove.services.research.fuzzy.plain_forest import plain_verdicts
from rulegrove.services.research.fuzzy.precision_recall import precision_recall
from rulegrove.services.teachers.fuzzy.forests import (
    FuzzyForest,
    Verdicts,
    credal_verdicts,
    grow_credal_forest,
    grow_fuzzy_forest,
    route_rows,
)
from rulegrove.services.teachers.fuzzy.one_tree import example_tree

PLAIN_FOREST = "Plain random forest"
CREDAL_FOREST = "Credal forest (after Abellán et al.)"
FUZZY_FOREST = "Fuzzy forest (after Shi et al.)"
RECONSTRUCTED = (
    "The fuzzy forest's importance formula is a reconstruction, and probably not its authors' own. "
    "Gain per branch is the information gain over the number of branches. Entropy per branch is "
    "the node's entropy over that number, less the entropy left in the branches."
)
GAIN_THRESHOLDS = (0, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)


@dataclass(frozen=True, slots=True)
class _Findings:
    sweep: tuple[SweepPoint, ...]
    threshold: float
    tree: FuzzyTree


def _inputs(fold: Fold) -> RawInputs:
    def make() -> RawInputs:
        rows = sample_rows(fold.dataset, fold.options.fuzzy.max_rows)
        return raw_inputs(fold.table, fold.dataset, rows)

    return fold.shared("raw inputs", make)


def _test_values(fold: Fold) -> Numbers:
    return raw_values(_inputs(fold).columns, fold.table.frame.iloc[fold.test_rows])


def _trial(fold: Fold, verdicts: Verdicts, extra: object = None, **metrics: float) -> Trial:
    notes: tuple[str, ...] = ()
    if len(fold.dataset.training_rows) > fold.options.fuzzy.max_rows:
        notes = (Message.FORESTS_SUBSAMPLED(count=fold.options.fuzzy.max_rows),)
    return Trial(verdicts.classes, verdicts.scores, metrics, extra=extra, notes=notes)


def _plain(fold: Fold) -> Trial:
    inputs, seed = _inputs(fold), fold.settings.data.seed
    values = filled_values(inputs.columns, fold.table.frame.iloc[fold.test_rows])
    return _trial(fold, plain_verdicts(inputs, values, fold.options.fuzzy, seed, fold.progress))


def _credal(fold: Fold) -> Trial:
    settings, seed = fold.options.fuzzy, fold.settings.data.seed
    trees = grow_credal_forest(_inputs(fold), settings, seed, fold.progress)
    verdicts = credal_verdicts(trees, route_rows(trees, _test_values(fold), fold.progress))
    return _trial(fold, verdicts, leaves=np.count_nonzero(trees.column == LEAF) / settings.n_trees)


def _fuzzy(fold: Fold) -> Trial:
    inputs, settings = _inputs(fold), fold.options.fuzzy
    forest = grow_fuzzy_forest(inputs, settings, fold.settings.data.seed, fold.progress)
    ends = route_rows(forest.trees, _test_values(fold), fold.progress)
    threshold = settings.fixed_threshold
    swept = sweep_thresholds(inputs.n_classes, settings.formula)
    findings = _Findings(
        tuple(_swept(fold, forest, ends, each) for each in swept),
        float(forest.thresholds(threshold).mean()),
        example_tree(forest, inputs.columns, threshold),
    )
    verdicts = forest.decide(ends, threshold, settings.voting)
    return _trial(fold, verdicts, findings, leaves=forest.leaves_per_tree(threshold))


def sweep_thresholds(n_classes: int, formula: Formula = Formula.ENTROPY_PER_BRANCH) -> list[float]:
    """Importance is at most half the largest entropy, and at least 0 or minus that entropy."""
    if formula is Formula.GAIN_PER_BRANCH:
        return [round(share * math.log2(n_classes), 3) for share in GAIN_THRESHOLDS]
    return [round(tenths / 10 * math.log2(n_classes), 2) for tenths in range(-10, 6)]


def _swept(fold: Fold, forest: FuzzyForest, ends: Integers, threshold: float) -> SweepPoint:
    fold.progress.raise_if_cancelled()
    verdicts = forest.decide(ends, threshold, fold.options.fuzzy.voting)
    truth = fold.dataset.outcome[fold.test_rows].astype(np.int64)
    found = trial_metrics(
        Trial(verdicts.classes, verdicts.scores), truth, len(fold.dataset.classes)
    )
    leaves = forest.leaves_per_tree(threshold)
    return SweepPoint(threshold, found["accuracy"], found["precision"], found["recall"], leaves)


def _summarise(folds: Sequence[FinishedFold]) -> FuzzyDetail | None:
    curves = []
    for method in (PLAIN_FOREST, CREDAL_FOREST, FUZZY_FOREST):
        if ran := [fold for fold in folds if method in fold.trials]:
            truth = np.concatenate([fold.truth for fold in ran])
            scores = np.concatenate([fold.trials[method].scores for fold in ran])
            curves.append(precision_recall(method, truth, scores))
    found = [fold.trials[FUZZY_FOREST].extra for fold in folds if FUZZY_FOREST in fold.trials]
    if not found:
        return FuzzyDetail(folds[0].classes, tuple(curves)) if curves else None
    means = np.mean([[astuple(point) for point in findings.sweep] for findings in found], axis=0)
    return FuzzyDetail(
        folds[0].classes,
        tuple(curves),
        tuple(SweepPoint(*point) for point in means.round(10).tolist()),
        float(np.mean([findings.threshold for findings in found])),
        found[0].tree,
    )


FUZZY = Experiment(
    "fuzzy",
    "Fuzzy forest",
    "A plain, a credal and a fuzzy-decision forest, on two or more classes.",
    lambda _: [
        Contender(PLAIN_FOREST, _plain),
        Contender(CREDAL_FOREST, _credal),
        Contender(FUZZY_FOREST, _fuzzy),
        *references(at_bad_rate=False),
    ],
    ("accuracy", "precision", "recall", "f1", "auc", "leaves"),
    folds=9,
    many_classes=True,
    summarise=_summarise,
    quick={"n_trees": 20, "max_rows": 1000},
    notes=(RECONSTRUCTED,),
    shown=("auc", "accuracy", "comparable_accuracy", "precision", "recall", "f1", "leaves"),
)
