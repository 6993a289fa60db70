"""What mined rules do on some rows, beside moving the cut-off by as many rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.metrics import Rows
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.mining import MiningRequest
from rulegrove.models.project import Project
from rulegrove.services.data.metrics import Z_95, are_counts
from rulegrove.services.methods.mining.search import to_expect
from rulegrove.services.policy.adjusting.curves import Group
from rulegrove.services.policy.adjusting.editing import policy_of
from rulegrove.services.policy.adjusting.samples import Sample, project_samples
from rulegrove.services.policy.deciding.decisions import DECLINE
from rulegrove.services.policy.mining.population import amounts_of, rows_among, without_knock_outs


@dataclass(frozen=True, slots=True)
class Record:
    """Shares are of the rows among which the rules were mined."""

    part: Rows
    among: Group
    rules: tuple[Group, ...]
    added: tuple[Group, ...]  # Per rule, the rows that no other matches.
    together: Group
    cutoff: Group  # As many rows by score alone. Of the last score, a part of each row counts.
    cutoff_by_amount: Group | None  # Where the aim is the loss: as much lending by score alone.
    lead: float  # Of the rules over the cut-off: in loans, loss or, with a margin, money saved.
    lead_margin: float  # At 95%.
    expected: float  # On training rows: how much of what the rules find would hold on others.
    declined_already: int  # Of the rules' rows.


class Bench:
    """The rows of one part that a request names, on which any set of rules can be measured."""

    def __init__(
        self, project: Project, request: MiningRequest, sample: Sample, adopted: Sequence[str] = ()
    ) -> None:
        """`adopted` are the formulas of mined rules that are knock-outs by now."""
        policy, amounts = without_knock_outs(policy_of(project), adopted), amounts_of(project)
        self.sample, self.among = sample, rows_among(request, project, policy, sample)
        self._policy, self._seeks_safest = policy, request.seeks_safest
        self._is_declined = np.asarray(sample.decisions(policy) == DECLINE)
        weights = 1.0 if sample.weights is None else sample.weights
        self._weights = np.asarray(self.among * weights, dtype=float)
        self._amounts = None if amounts is None else amounts[sample.rows] * sample.loans_per_weight
        self._sought = (sample.good if request.seeks_safest else sample.bad) * 1.0
        self._lent, self._margins = None, np.zeros(len(sample))
        if request.aim == "loss" and self._amounts is not None:
            self._lent, self._sought = self._weights * self._amounts, self._sought * self._amounts
            if terms := policy.economics:
                self._sought = self._sought * (terms.loss_given_default + terms.margin)
                self._margins = terms.margin * self._amounts
        scores = sample.scores(policy.rule_set) * (1 if request.seeks_safest else -1)
        self._ranks = np.unique(scores, return_inverse=True)[1]

    def fired(self, knock_outs: Sequence[KnockOut]) -> Mask:
        """Rules x rows."""
        return np.array([self.sample.fired(k, self._policy) & self.among for k in knock_outs])

    def record(self, knock_outs: Sequence[KnockOut], retained: float = 1.0) -> Record:
        """On training rows, the rules' lead counts only as far as it is `retained`."""
        fired = self.fired(knock_outs)
        n_fired = fired.sum(axis=0)
        stopped = n_fired > 0
        by_score, net = self._by_score(stopped, self._weights), self._sought - self._margins
        differs = self._weights * (stopped - by_score)
        centre = np.abs(differs) @ net / max(np.abs(differs).sum(), 1e-300)
        # Counts of loans are so many separate cases, and sampling weights one each.
        squares = np.abs(differs) if are_counts(self.sample.weights) else differs**2
        among, together, expected = self.group(self.among), self.group(stopped), 1.0
        if self.sample.part is Rows.TRAINING:
            rates = (abs(self._seeks_safest - own.bad_rate) for own in (together, among))
            expected = to_expect(next(rates), next(rates), retained)
        lead = differs @ net - (1 - expected) * (self._weights * stopped) @ self._sought
        return Record(
            self.sample.part,
            among,
            tuple(map(self.group, fired)),
            tuple(self.group(own & (n_fired == 1)) for own in fired),
            together,
            self.group(by_score),
            None if self._lent is None else self.group(self._by_score(stopped, self._lent)),
            float(lead),
            Z_95 * math.sqrt(squares @ (net - centre) ** 2),
            expected,
            self.group(stopped & self._is_declined).rows,
        )

    def _by_score(self, stopped: Mask, sizes: Numbers) -> Numbers:
        """Per row, how much of it a cut-off takes to reach the size of the stopped rows."""
        at_rank = np.bincount(self._ranks, sizes)
        left = sizes @ stopped - (np.cumsum(at_rank) - at_rank)
        return np.asarray(np.clip(left / np.maximum(at_rank, 1e-9), 0, 1)[self._ranks])

    def group(self, chosen: Mask | Numbers) -> Group:
        sample, counted = self.sample, np.asarray(chosen * self.among, dtype=float)
        weights = counted * self._weights
        rows, known, bad = (
            round(counted[own].sum()) for own in (self.among, sample.known, sample.bad)
        )
        known_weight = weights @ sample.known
        found = Group("", rows, weights.sum() / max(self._weights.sum(), 1e-300), known, bad)
        if known and 0 < bad < known:
            found = replace(found, weighted_bad_rate=weights @ sample.bad / known_weight)
        found = replace(found, loans=known_weight * are_counts(sample.weights))
        if self._amounts is None:
            return found
        lent = weights * self._amounts
        return replace(found, amount=lent[sample.known].sum(), bad_amount=lent[sample.bad].sum())


def benches(
    project: Project, request: MiningRequest, adopted: Sequence[str] = ()
) -> dict[Rows, Bench]:
    """For the training rows, the test rows if any are among those asked for, and all rows."""
    samples = project_samples(project.table, policy_of(project).front.dataset)
    found = {part: Bench(project, request, sample, adopted) for part, sample in samples.items()}
    return {part: own for part, own in found.items() if part is not Rows.TEST or own.among.any()}
