"""The main reasons why an applicant was not approved."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask
from rulegrove.services.data.formulas.evaluation import holds as formula_holds
from rulegrove.services.data.patterns import categoricals, joined_texts
from rulegrove.services.policy.deciding.applicants import Holds, matcher
from rulegrove.services.policy.deciding.letters import Letters, by_column, points_lost
from rulegrove.services.policy.deciding.reason_plan import MAX_REASONS, MIN_SHORTFALL, Reason
from rulegrove.services.policy.deciding.sentences import Choice, Sentence, first_true
from rulegrove.services.policy.deciding.shapley import Conditions

BETWEEN_REASONS = " | "
CODE_COLUMNS = tuple(f"reason_code_{rank}" for rank in range(1, MAX_REASONS + 1))
SENTENCE_COLUMNS = tuple(f"reason_{rank}" for rank in range(1, MAX_REASONS + 1))
NO_REASON = -1


@dataclass(frozen=True, eq=False)
class RankedReasons:
    """One entry for each rank, the main reason first. Empty text means no reason."""

    codes: list[pd.Categorical]
    sentences: list[pd.Categorical]
    weights: Integers  # Ranks x the rows that were asked for, as in the plan.
    is_shortfall: Mask  # Those of them that lose nothing against the reference group.

    @property
    def joined(self) -> pd.Categorical:
        return joined_texts(self.sentences, BETWEEN_REASONS)


def rank_reasons(letters: Letters, frame: pd.DataFrame, wanted: Mask) -> RankedReasons:
    """Reasons for the `wanted` rows of a frame that holds the policy's columns and results."""
    plan, rows = letters.plan, frame[wanted]
    holds = matcher(rows)
    weights = np.zeros((len(plan.reasons), len(rows)), dtype=np.int64)
    for weight, reason in zip(weights, plan.reasons, strict=True):
        weight += points_lost(reason.terms, holds)
        for trigger in reason.triggers:
            np.maximum(
                weight, trigger.weight, out=weight, where=formula_holds(trigger.formula, rows)
            )
    weights *= weights >= plan.min_loss
    is_shortfall = weights.sum(axis=0) == 0
    if is_shortfall.any():
        for weight, reason in zip(weights, plan.reasons, strict=True):
            behind = points_lost(reason.shortfall, holds)
            np.copyto(weight, behind, where=is_shortfall & (behind >= MIN_SHORTFALL))
    picks, ranked = heaviest(weights)
    sentences, told = [Sentence("")], np.zeros_like(picks)
    for position, reason in enumerate(plan.reasons):
        ranks, places = np.nonzero(picks == position)
        for of_shortfall in np.unique(is_shortfall[places]):
            some = is_shortfall[places] == of_shortfall
            choices = _choices(letters, reason, rows, places[some], holds, of_shortfall)
            told[ranks[some], places[some]] = len(sentences) + first_true(choices, some.sum())
            sentences += [sentence for sentence, _ in choices]
    codes = ["", *(reason.code for reason in plan.reasons)]
    return RankedReasons(
        for_all_rows(codes, picks + 1, wanted),
        for_all_rows([sentence.text for sentence in sentences], told, wanted),
        ranked,
        is_shortfall,
    )


def heaviest(weights: Integers) -> tuple[Integers, Integers]:
    """Of reasons x rows: ranks x rows of the positions with a weight above 0, and the weights."""
    n_reasons, each = len(weights) + 1, np.arange(weights.shape[1])
    keys = np.zeros((n_reasons, len(each)), dtype=np.int64)  # The last line stands for no reason.
    np.multiply(weights, n_reasons, out=keys[:-1])
    keys[:-1] += np.arange(n_reasons)[:0:-1, None]
    picks, ranked = np.zeros((2, MAX_REASONS, len(each)), dtype=np.int64)
    for rank in range(MAX_REASONS):
        ranked[rank], remainder = np.divmod(keys.max(axis=0), n_reasons)
        picks[rank] = n_reasons - 1 - remainder
        keys[picks[rank], each] = 0
    return np.where(ranked > 0, picks, NO_REASON), ranked


def for_all_rows(texts: Sequence[str], picks: Integers, wanted: Mask) -> list[pd.Categorical]:
    """From ranks x the wanted rows. The others get the first text."""
    spread = np.zeros((len(picks), len(wanted)), dtype=np.min_scalar_type(len(texts)))
    spread[:, np.flatnonzero(wanted)] = picks
    return categoricals(texts, spread)


def _choices(
    letters: Letters,
    reason: Reason,
    frame: pd.DataFrame,
    rows: Integers,
    holds_in_frame: Holds,
    is_shortfall: bool,
) -> list[Choice]:
    """Of columns that share a code, the one that lost most gives the sentence."""

    def holds(conditions: Conditions) -> Mask:
        return holds_in_frame(conditions)[rows]

    terms = by_column(reason.shortfall if is_shortfall else reason.terms)
    is_needed = len(terms) > 1 or reason.triggers
    lost = {name: points_lost(terms[name] if is_needed else (), holds) for name in terms}
    choices: list[Choice] = []
    cases = frame.take(rows) if reason.triggers else frame
    for trigger in reason.triggers:
        fired, loses = formula_holds(trigger.formula, cases), lost.get(trigger.column, 0) > 0
        found = letters.for_knock_out(trigger, cases.get(trigger.column), loses)
        choices += [(sentence, fired & fits) for sentence, fits in found]
    largest = np.max(list(lost.values()), axis=0) if lost else 0
    for name, loss in lost.items():
        found = letters.for_points(name, frame[name].take(rows), holds, is_shortfall)
        choices += [(sentence, (loss == largest) & fits) for sentence, fits in found]
    return choices
