"""The main reasons why an applicant was not approved, and the rules that applied."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask
from rulegrove.models.rules import Condition
from rulegrove.services.data.formulas.evaluation import holds as formula_holds
from rulegrove.services.policy.deciding.reason_plan import MAX_REASONS, Reason, ReasonPlan
from rulegrove.services.policy.deciding.sentences import (
    OVERALL,
    Choice,
    Holds,
    Sentences,
    first_true,
)

BETWEEN_REASONS = " | "
BETWEEN_RULES = "; "
CODE_COLUMNS = tuple(f"reason_code_{rank}" for rank in range(1, MAX_REASONS + 1))
SENTENCE_COLUMNS = tuple(f"reason_{rank}" for rank in range(1, MAX_REASONS + 1))


@dataclass(frozen=True, eq=False)
class RankedReasons:
    """One entry for each rank, the main reason first. Empty text means no reason."""

    codes: list[pd.Categorical]
    sentences: list[pd.Categorical]
    weights: Integers  # Ranks x the rows that were asked for, as in the plan.

    @property
    def joined(self) -> pd.Categorical:
        texts = self.sentences[0].categories.to_numpy()
        picks = np.array([rank.codes for rank in self.sentences])
        distinct, of_row = _distinct(picks, len(texts))
        lines = (dict.fromkeys(filter(None, texts[own])) for own in distinct)
        return _categoricals([BETWEEN_REASONS.join(line) for line in lines], [of_row])[0]


def rank_reasons(
    plan: ReasonPlan, sentences: Sentences, frame: pd.DataFrame, wanted: Mask
) -> RankedReasons:
    """Reasons for the `wanted` rows of a frame that holds just the columns of the policy."""
    rows = frame[wanted]
    holds, n_reasons = _matcher(rows), len(plan.reasons) + 1
    texts = ["", OVERALL]
    # The last line stands for "no reason", and wins against any weight of 0 or less.
    weights, told = np.zeros((2, n_reasons, len(rows)), dtype=np.int64)
    for position, reason in enumerate(plan.reasons):
        weights[position], choices = _weighed(reason, sentences, rows, holds)
        told[position] = len(texts) + first_true(choices, len(rows))
        texts += [text for text, _ in choices]
    order = np.arange(n_reasons)[::-1, None]
    keys = np.where(weights > 0, weights * n_reasons + order, 0)
    codes = [*(reason.code for reason in plan.reasons), "", plan.fallback_code]
    code_picks = np.full((MAX_REASONS, len(frame)), n_reasons - 1)
    text_picks = np.zeros_like(code_picks)
    ranked, each = np.zeros((MAX_REASONS, len(rows)), dtype=np.int64), np.arange(len(rows))
    for rank in range(MAX_REASONS):
        ranked[rank], remainder = np.divmod(keys.max(axis=0), n_reasons)
        best = n_reasons - 1 - remainder
        keys[best, each] = 0
        has_none = (ranked[rank] == 0) & (rank == 0)
        code_picks[rank, wanted] = best + has_none
        text_picks[rank, wanted] = told[best, each] + has_none
    return RankedReasons(_categoricals(codes, code_picks), _categoricals(texts, text_picks), ranked)


def names_met(names: Sequence[str], matches: Mask) -> pd.Categorical:
    """Such as "R1; R4", from names x rows."""
    distinct, of_row = _distinct(np.packbits(matches, axis=0), 256)
    patterns = np.unpackbits(distinct, axis=1, count=len(names)).view(bool)
    listed = np.array(names, dtype=object)
    return _categoricals([BETWEEN_RULES.join(listed[met]) for met in patterns], [of_row])[0]


def _weighed(
    reason: Reason, sentences: Sentences, rows: pd.DataFrame, holds: Holds
) -> tuple[Integers, list[Choice]]:
    """Columns that share a code add up, and the one that lost most gives the sentence."""
    lost = {term.column: np.zeros(len(rows), dtype=np.int64) for term in reason.terms}
    for term in reason.terms:
        lost[term.column] += term.hundredths * holds(term.when)
    weight = sum(lost.values(), np.zeros(len(rows), dtype=np.int64))
    choices: list[Choice] = []
    for trigger in reason.triggers:
        fired = formula_holds(trigger.formula, rows)
        np.maximum(weight, trigger.weight, out=weight, where=fired)
        own = sentences.for_knock_out(
            trigger, rows[trigger.column], lost.get(trigger.column, 0) > 0
        )
        choices += [(text, fired & fits) for text, fits in own]
    most = np.max(list(lost.values()), axis=0) if lost else 0
    for column, own_loss in lost.items():
        own = sentences.for_points(column, rows[column], holds)
        choices += [(text, (own_loss == most) & fits) for text, fits in own]
    return weight, choices


def _matcher(rows: pd.DataFrame) -> Holds:
    @cache
    def covered(condition: Condition) -> Mask:
        return condition.covers(rows[condition.column])

    def holds(conditions: Sequence[Condition]) -> Mask:
        met = np.ones(len(rows), dtype=bool)
        for condition in conditions:
            met &= covered(condition)
        return met

    return holds


def _distinct(digits: np.ndarray, base: int) -> tuple[np.ndarray, Integers]:
    """Of digits x rows: the distinct rows, as rows x digits, and each row's place among them."""
    of_row = np.zeros(digits.shape[1], dtype=np.int64)
    for digit in digits:
        of_row = pd.factorize(of_row * base + digit)[0]
    example = np.zeros(of_row.max(initial=-1) + 1, dtype=np.int64)
    example[of_row] = np.arange(len(of_row))
    return digits[:, example].T, of_row


def _categoricals(texts: Sequence[str], picks: Iterable[Integers]) -> list[pd.Categorical]:
    """One for each array of positions in `texts`, which may repeat themselves."""
    places, distinct = pd.factorize(pd.Index(texts, dtype="str"))
    kind = pd.CategoricalDtype(distinct)
    places = places.astype(np.min_scalar_type(-len(distinct) - 1))
    return [pd.Categorical.from_codes(places[own], dtype=kind, validate=False) for own in picks]
