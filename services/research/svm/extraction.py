"""From training rows to an SVM and the rules that stand for it (Wu 2021)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask
from rulegrove.models.messages import Message
from rulegrove.models.research.svm import Derivation, Ranking
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.models.settings.svm import SvmSettings
from rulegrove.services.data.preparing.raw_inputs import RawInputs
from rulegrove.services.research.svm.covering import cover
from rulegrove.services.research.svm.machine import Machine, Sample, Tuning, fit_machine, tune
from rulegrove.services.research.svm.pruning import prune_by_auc
from rulegrove.services.research.svm.ranking import rank_columns
from rulegrove.services.runtime.progress import Progress


@dataclass(frozen=True, eq=False)
class SelectedMachine:
    """The final SVM, with its training rows on the chosen columns alone, best first."""

    ranking: Ranking
    inputs: RawInputs
    machine: Machine


@dataclass(frozen=True, eq=False)
class Extraction:
    rule_set: RuleSet
    derivation: Derivation
    why_empty: str = ""


def select_and_fit(
    inputs: RawInputs, tuning: Tuning, settings: SvmSettings, seed: int, progress: Progress
) -> SelectedMachine:
    """`tuning` is for all columns, and serves the ranking. The final SVM is tuned anew."""
    ranking = rank_columns(inputs, tuning, settings, seed, progress)
    names = [column.name for column in inputs.columns]
    chosen = inputs.with_columns([names.index(n) for n in ranking.columns[: ranking.n_chosen]])
    tuning = tune(Sample.of(chosen), settings.tuning_folds, seed, progress, settings.weigh_classes)
    return SelectedMachine(ranking, chosen, fit_machine(chosen, tuning))


def cleaned_support_vectors(selected: SelectedMachine, progress: Progress) -> RawInputs:
    """Those that the SVM itself gets right."""
    support = selected.inputs.subset(np.sort(selected.machine.solution.support))
    flagged = selected.machine.margins(support.values, progress) > 0
    return support.subset(flagged == (support.classes == 1))


def extract_rules(
    selected: SelectedMachine,
    frame: pd.DataFrame,
    bad: Mask,
    settings: SvmSettings,
    progress: Progress,
) -> Extraction:
    """`frame` and `bad` are all training rows, on which the rules are pruned."""
    cleaned = cleaned_support_vectors(selected, progress)
    n_good, n_bad = cleaned.class_counts
    rules = cover(cleaned, settings, progress) if n_good and n_bad else ()
    steps = prune_by_auc(rules, frame, bad, settings.significance)
    tuning, n_support = selected.machine.tuning, len(selected.machine.solution.support)
    derivation = Derivation(
        selected.ranking,
        tuning.penalty,
        tuning.gamma,
        len(selected.inputs),
        n_support,
        len(cleaned),
        steps,
    )
    why_empty = ""
    if not n_bad:
        why_empty = Message.NO_BAD_VECTORS()
    elif not n_good:
        why_empty = Message.NO_GOOD_VECTORS()
    elif not rules:
        why_empty = Message.NO_RULE_GOOD_ENOUGH()
    kept = tuple(step.rule for step in steps if step.kept)
    base = float(n_bad > 0 and n_good == 0)
    return Extraction(RuleSet(kept, Combination.FIRST_MATCH, base), derivation, why_empty)
