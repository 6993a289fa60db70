"""What a boosted or imported model itself makes of an applicant, and why."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.project import Project
from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS
from rulegrove.models.teachers.teacher import Model, TrainedModel
from rulegrove.models.teachers.tree_ensemble import MappedEnsemble
from rulegrove.services.policy.deciding.decisions import APPROVE, DECLINE, REFER, decide
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.reason_basis import all_applicants, column_sentences
from rulegrove.services.policy.deciding.reasons import RankedReasons, for_all_rows, heaviest
from rulegrove.services.policy.deciding.sentences import (
    IN_COMBINATION,
    UNFAVOURABLE,
    Choice,
    ColumnSentences,
    Sentence,
    Side,
    first_true,
)
from rulegrove.services.policy.deciding.shapley import PER_POINT
from rulegrove.services.rules.scoring import probability
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.ensembles.contributions import column_terms
from rulegrove.services.teachers.ensembles.inputs import ensemble_probability

ONLY_TREES = "Only a boosted or an imported model can give its own reasons."
# For trees whose probabilities are averaged, a point is what it is near a bad rate of 17%.
POINTS_PER_LOG_ODDS, POINTS_PER_PROBABILITY = POINTS_TO_DOUBLE_ODDS / math.log(2), 200


def gives_reasons(model: Model | None) -> bool:
    has_trees = isinstance(model, TrainedModel) and isinstance(model.predictor, MappedEnsemble)
    return has_trees and model is not None and model.has_two_classes


def model_decisions(model: Model, risks: Numbers, policy: Deployed | None) -> pd.Categorical:
    """At its own cut-off or, once the policy's have been moved, at the same probabilities."""
    cutoffs = Cutoffs(model.cutoff, model.cutoff)
    if policy and policy.is_points and policy.cutoffs != Cutoffs.of(policy.rule_set):
        moved = np.array([policy.cutoffs.refer_above, policy.cutoffs.decline_above])
        cutoffs = Cutoffs(*probability(moved).tolist())
    decisions = decide(risks, cutoffs)
    decisions[np.isnan(risks)] = REFER
    return decisions


def are_opposed(decisions: pd.Categorical, others: pd.Categorical) -> Mask:
    """A referral takes no side."""
    approves, declines = (decisions == APPROVE), (decisions == DECLINE)
    return np.asarray(approves & (others == DECLINE) | declines & (others == APPROVE))


@dataclass(frozen=True, eq=False)
class ModelReasons:
    """The columns that raise the model's output most, along the row's paths through its trees."""

    trees: MappedEnsemble
    sentences: Callable[[str], ColumnSentences]
    sides: Callable[[str], Collection[Side]]  # Those for which the bank's wording was written.

    @classmethod
    def of(cls, project: Project, model: Model | None, policy: Deployed | None) -> "ModelReasons":
        if not (isinstance(model, TrainedModel) and isinstance(model.predictor, MappedEnsemble)):
            raise InputError(ONLY_TREES)
        if policy:
            return cls(model.predictor, policy.letters.sentences, policy.letters.sides)
        everyone = all_applicants(project, model.dataset)
        sentences = cache(partial(column_sentences, project, model.dataset, everyone, ()))
        return cls(model.predictor, sentences, lambda _: ())

    def rank(self, frame: pd.DataFrame, wanted: Mask, progress: Progress) -> RankedReasons:
        """The model must give the `wanted` rows a probability."""
        columns, rows = self.trees.columns, frame[list(self.trees.columns)][wanted]
        unit = POINTS_PER_LOG_ODDS if self.trees.ensemble.is_log_odds else POINTS_PER_PROBABILITY
        lost = np.rint(column_terms(self.trees, rows, progress) * unit * PER_POINT).astype(np.int64)
        code_of = np.array([self.sentences(c).entry.code or c for c in columns], dtype=object)
        codes = sorted(set(code_of))
        weights = np.array([lost[code_of == code].sum(axis=0) for code in codes])
        weights = weights.reshape(len(codes), len(rows))
        weights[weights < np.minimum(PER_POINT, weights.max(axis=0, initial=0))] = 0
        picks, ranked = heaviest(weights)
        risks = ensemble_probability(self.trees, rows, progress)
        sentences, told = [Sentence("")], np.zeros_like(picks)
        for position, code in enumerate(codes):
            ranks, places = np.nonzero(picks == position)
            sharing = np.flatnonzero(code_of == code)
            leading = sharing[lost[np.ix_(sharing, places)].argmax(axis=0)]
            for column in np.unique(leading):
                some = places[leading == column]
                choices = self._choices(columns[column], rows.take(some), risks[some], progress)
                chosen = len(sentences) + first_true(choices, len(some))
                told[ranks[leading == column], some] = chosen
                sentences += [sentence for sentence, _ in choices]
        return RankedReasons(
            for_all_rows(["", *codes], picks + 1, wanted),
            for_all_rows([sentence.text for sentence in sentences], told, wanted),
            ranked,
            np.zeros(len(rows), dtype=bool),
        )

    def _choices(
        self, column: str, rows: pd.DataFrame, risks: Numbers, progress: Progress
    ) -> list[Choice]:
        """A number is too high or too low only if the model would prefer the median.

        Others may be as good as any applicant's, and count only along the row's paths.
        """
        said, values = self.sentences(column), rows[column]
        choices = said.for_unusual(values)
        if values.dtype != np.float64:
            return [*choices, (said.usual(UNFAVOURABLE), True)]
        typical = rows.assign(**{column: np.mean(said.median)})
        is_worse = ensemble_probability(self.trees, typical, progress) < risks
        for side in Side:
            is_beyond = is_worse & said.lies_on(side, values)
            choices.append((said.for_side(side, self.sides(column)), is_beyond))
        return [*choices, (said.neutral(IN_COMBINATION), True)]
