"""How much of an SVM do its rules keep, and how do they compare with two other rule learners?"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.messages import Message
from rulegrove.models.research.svm import SvmDetail, SvmFold
from rulegrove.services.data.preparing.raw_inputs import (
    RawInputs,
    filled_values,
    raw_inputs,
    sample_rows,
)
from rulegrove.services.research.c45.rules import learn_c45_rules
from rulegrove.services.research.experiments.entry import Contender, Experiment, FinishedFold, Trial
from rulegrove.services.research.experiments.fold import Fold
from rulegrove.services.research.experiments.references import references
from rulegrove.services.research.experiments.trials import rule_trial
from rulegrove.services.research.svm.extraction import (
    SelectedMachine,
    extract_rules,
    select_and_fit,
)
from rulegrove.services.research.svm.machine import (
    Sample,
    Tuning,
    fit_machine,
    require_both_classes,
    tune,
)
from rulegrove.services.research.svm.prototypes import build_prototypes
from rulegrove.services.rules.scoring import score_rows

MACHINE = "SVM"
SVM_RULES = "SVM rules (after Wu)"
C45_RULES = "C4.5 rules (after Quinlan)"
PROTOTYPES = "SVM + prototypes (after Núñez et al.)"
RECONSTRUCTED = (
    "In SVM rules, the columns' weights, the FOIL gain, the smoothing of rule quality and the "
    "pruning test are reconstructions; the paper's own were not available."
)
TWO_SCORES = (
    "These rule sets only say bad or good, so their AUC is the mean of two rates: bad rows found "
    "and good rows approved. The SVM and the regression rank rows, which gives a higher AUC."
)
BOXES_ALONE = Message.BOXES_ALONE()


def automatic_rows(n_columns: int) -> int:
    """The ranking's cost grows with the columns and with the square of the rows."""
    return min(max(50 * round(20 * math.sqrt(20 / n_columns)), 300), 1000)


def _most_rows(fold: Fold) -> int:
    return fold.options.svm.max_rows or automatic_rows(len(fold.dataset.columns))


def _inputs(fold: Fold) -> RawInputs:
    def make() -> RawInputs:
        rows = sample_rows(fold.dataset, _most_rows(fold), fold.options.svm.least_rare_share)
        return raw_inputs(fold.table, fold.dataset, rows)

    return fold.shared("raw inputs", make)


def _sampling_notes(fold: Fold) -> tuple[str, ...]:
    bad = fold.dataset.outcome[fold.dataset.training_rows]
    if len(bad) <= _most_rows(fold):
        return ()
    note = Message.METHODS_SUBSAMPLED(count=_most_rows(fold))
    if abs((in_sample := _inputs(fold).classes.mean()) - bad.mean()) >= 0.01:
        note = Message.BAD_ROWS_FAVOURED(
            sampling=note, sample=f"{in_sample:.0%}", table=f"{bad.mean():.0%}"
        )
    return (note,)


def _test_frame(fold: Fold) -> pd.DataFrame:
    return fold.table.frame[list(fold.dataset.columns)].iloc[fold.test_rows]


def _tuning(fold: Fold) -> Tuning:
    def make() -> Tuning:
        require_both_classes(_inputs(fold))
        n_folds, seed = fold.options.svm.tuning_folds, fold.settings.data.seed
        return tune(Sample.of(_inputs(fold)), n_folds, seed, fold.progress)

    return fold.shared("tuning", make)


def _selected(fold: Fold) -> tuple[SelectedMachine, Numbers]:
    """The SVM on the chosen columns, and its margins on the test rows."""

    def make() -> tuple[SelectedMachine, Numbers]:
        settings, seed = fold.options.svm, fold.settings.data.seed
        selected = select_and_fit(_inputs(fold), _tuning(fold), settings, seed, fold.progress)
        values = filled_values(selected.inputs.columns, _test_frame(fold))
        return selected, selected.machine.margins(values, fold.progress)

    return fold.shared("selected machine", make)


def _machine(fold: Fold) -> Trial:
    selected, margins = _selected(fold)
    metrics = {"columns": selected.ranking.n_chosen}
    return Trial((margins > 0).astype(np.int64), margins, metrics, notes=_sampling_notes(fold))


def _svm_rules(fold: Fold) -> Trial:
    (selected, margins), settings, dataset = _selected(fold), fold.options.svm, fold.dataset
    frame = fold.table.frame[list(dataset.columns)].iloc[dataset.training_rows]
    bad = dataset.outcome[dataset.training_rows] == 1
    found = extract_rules(selected, frame, bad, settings, fold.progress)
    trial = rule_trial(fold, found.rule_set, margins > 0)
    truth, number = dataset.outcome[fold.test_rows], fold.number + 1
    accuracy = float(np.mean(trial.predicted == truth))
    notes = _sampling_notes(fold)
    if found.why_empty:
        notes += (Message.NO_SVM_RULE(number=number, reason=found.why_empty),)
    if accuracy < settings.required_accuracy:
        reached, required = f"{accuracy:.3f}", f"{settings.required_accuracy:g}"
        notes += (Message.ACCURACY_TOO_LOW(number=number, reached=reached, required=required),)
    svm_accuracy = float(np.mean((margins > 0) == truth))
    extra = SvmFold(number, found.derivation, svm_accuracy, accuracy, trial.metrics["fidelity"])
    return replace(trial, extra=extra, notes=notes)


def _c45_rules(fold: Fold) -> Trial:
    trial = rule_trial(fold, learn_c45_rules(_inputs(fold), fold.progress))
    return replace(trial, notes=_sampling_notes(fold))


def _prototypes(fold: Fold) -> Trial:
    inputs, frame = _inputs(fold), _test_frame(fold)
    machine = fit_machine(inputs, _tuning(fold))
    prototypes = build_prototypes(inputs, machine, fold.settings.data.seed, fold.progress)
    values = filled_values(inputs.columns, frame)
    matches = score_rows(prototypes.rule_set, frame).matches
    flagged, by_prototype = prototypes.decide(matches, values, fold.progress)
    fidelity = float(np.mean(flagged == (machine.margins(values, fold.progress) > 0)))
    trial = rule_trial(
        fold, prototypes.rule_set, fidelity=fidelity, by_prototype=float(by_prototype.mean())
    )
    notes = (*_sampling_notes(fold), BOXES_ALONE)
    predicted = flagged.astype(np.int64)
    return replace(trial, predicted=predicted, scores=predicted.astype(float), notes=notes)


def _summarise(folds: Sequence[FinishedFold]) -> SvmDetail | None:
    found = tuple(fold.trials[SVM_RULES].extra for fold in folds if SVM_RULES in fold.trials)
    return SvmDetail(found) if found else None


SVM = Experiment(
    "svm",
    "SVM rules",
    "A support vector machine and the rules drawn from it, against C4.5 rules and "
    "SVM + prototypes, on repeated 70:30 splits.",
    lambda _: [
        Contender(MACHINE, _machine, is_reference=True),
        Contender(SVM_RULES, _svm_rules),
        Contender(C45_RULES, _c45_rules),
        Contender(PROTOTYPES, _prototypes),
        *references(at_bad_rate=False),
    ],
    ("accuracy", "auc", "fidelity", "rules", "conditions_per_rule", "by_prototype"),
    test_share=0.3,
    summarise=_summarise,
    quick={"n_splits": 2, "tuning_folds": 3, "max_rows": 200},
    notes=(RECONSTRUCTED, TWO_SCORES),
    shown=(
        "auc",
        "accuracy",
        "comparable_accuracy",
        "fidelity",
        "covered",
        "rules",
        "conditions_per_rule",
        "by_prototype",
    ),
)
