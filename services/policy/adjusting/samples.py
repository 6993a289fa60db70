"""Sets of rows to judge a policy on. Each caches the rows that a rule matches."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Codes, Integers, Mask, Numbers
from rulegrove.models.dataset import Dataset, scaled_weights
from rulegrove.models.errors import InputError
from rulegrove.models.metrics import Rows
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.policy import Decider, Policy
from rulegrove.models.rules import Rule, RuleSet
from rulegrove.models.table import Table
from rulegrove.services.policy.deciding.decisions import decide
from rulegrove.services.policy.deciding.knock_outs import fires, formula_of, in_force, severity
from rulegrove.services.policy.deciding.results import with_results
from rulegrove.services.rules.scoring import combine
from rulegrove.services.runtime.phrases import quoted

NEEDS_ROWS = "This project was saved without customer data. Open the copy that holds its rows."
MAX_REMEMBERED = 400
MAX_COLUMNS_KEPT = 4


@dataclass(frozen=True, eq=False)
class Sample:
    part: Rows
    frame: pd.DataFrame
    rows: Integers  # Positions in the frame.
    outcome: Numbers  # One for each of `rows`: 1 for bad, 0 for good, NaN if unknown.
    has_test_rows: bool = False
    identifiers: tuple[str, ...] = ()  # The columns that say who a row is.
    _matched: dict[Hashable, Mask] = field(default_factory=dict)
    weights: Numbers | None = None  # One for each of `rows`, as `scaled_weights` gives them.
    loans_per_weight: float = 1.0  # Money is counted in the file's own weights.
    _scores: dict[RuleSet, Numbers] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def bad(self) -> Mask:
        return np.asarray(self.outcome == 1)

    @cached_property
    def good(self) -> Mask:
        return np.asarray(self.outcome == 0)

    @cached_property
    def known(self) -> Mask:
        return self.bad | self.good

    def values(self, column: str) -> pd.Series:
        if column not in self.frame:
            raise InputError(f"The {self.part.phrase} have no column {quoted(column)}.")
        return self._taken(column)

    @cached_property
    def _taken(self) -> Callable[[str], pd.Series]:
        """The bands of one column are asked for one after the other."""
        frame, rows = self.frame, self.rows
        return lru_cache(MAX_COLUMNS_KEPT)(lambda column: frame[column].take(rows))

    def matched(self, rule: Rule) -> Mask:
        if rule.conditions not in self._matched:
            if len(self._matched) >= MAX_REMEMBERED:
                self._matched.clear()
            passes = [
                condition.covers(self.values(condition.column)) for condition in rule.conditions
            ]
            self._matched[rule.conditions] = np.logical_and.reduce(passes)
        return self._matched[rule.conditions]

    def matches(self, rule_set: RuleSet) -> Mask:
        """Rules x rows, switched-off rules included."""
        matched = [self.matched(rule) for rule in rule_set.rules]
        return np.array(matched, dtype=bool).reshape(len(matched), len(self))

    def scores(self, rule_set: RuleSet) -> Numbers:
        """The latest are kept, as every figure on a page starts from the same ones."""
        scores = self._scores.get(rule_set)
        if scores is None:
            scores = combine(rule_set, self.matches(rule_set))
            self._scores.clear()
            self._scores[rule_set] = scores
        return scores.copy()

    def can_run(self, knock_out: KnockOut) -> bool:
        return all(column.name in self.frame for column in knock_out.columns)

    def runnable(self, policy: Policy) -> Policy:
        """The policy without the knock-outs whose columns these rows lack."""
        return replace(policy, knock_outs=tuple(filter(self.can_run, policy.knock_outs)))

    def fired(self, knock_out: KnockOut, policy: Decider) -> Mask:
        """The policy gives any score or grade that it tests."""
        results = formula_of(knock_out).results
        key = (knock_out.formula, results and (policy.rule_set, policy.scale, policy.grades))
        if key not in self._matched:
            if len(self._matched) >= MAX_REMEMBERED:
                self._matched.clear()
            frame = pd.DataFrame({c.name: self.values(c.name) for c in knock_out.columns})
            if results:
                frame = with_results(frame, results, policy, self.scores(policy.rule_set))
            self._matched[key] = fires(knock_out, frame)
        return self._matched[key]

    def forced(self, policy: Decider) -> Codes:
        """As `forced_decisions`."""
        forced = np.zeros(len(self), dtype=np.uint8)
        for knock_out in reversed(in_force(policy.knock_outs)):
            forced[self.fired(knock_out, policy)] = severity(knock_out)
        return forced

    def decisions(self, policy: Decider) -> pd.Categorical:
        return decide(self.scores(policy.rule_set), policy.cutoffs, self.forced(policy))


def sample_of(
    part: Rows,
    frame: pd.DataFrame,
    rows: Integers,
    outcome: Numbers,
    weights: Numbers | None,
    are_counts: bool,
    has_test_rows: bool = False,
    identifiers: tuple[str, ...] = (),
) -> Sample:
    """`weights` are the file's own, for every row of the frame."""
    unit = 1.0 if weights is None or are_counts else float(weights[rows].mean())
    scaled = scaled_weights(weights, rows, are_counts)
    return Sample(
        part,
        frame,
        rows,
        outcome,
        has_test_rows,
        identifiers,
        weights=scaled,
        loans_per_weight=unit,
    )


def project_samples(
    table: Table, dataset: Dataset, identifiers: tuple[str, ...] = ()
) -> dict[Rows, Sample]:
    """Training rows first. Only `Rows.ALL` has those without an outcome, such as refusals."""
    if not len(table) or len(table) != len(dataset.outcome):
        raise InputError(NEEDS_ROWS)
    parts = {
        Rows.TRAINING: dataset.development_rows,
        Rows.TEST: dataset.test_rows,
        Rows.ALL: np.arange(len(table)),
    }
    has_test = dataset.test_rows.size > 0
    return {
        part: sample_of(
            part,
            table.frame,
            rows,
            dataset.outcome[rows],
            dataset.weights,
            dataset.weights_are_counts,
            has_test and part is not Rows.TRAINING,
            identifiers,
        )
        for part, rows in parts.items()
        if rows.size
    }


def training_sample(table: Table, dataset: Dataset) -> Sample:
    return project_samples(table, dataset)[Rows.TRAINING]
