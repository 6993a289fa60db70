"""The approvals that hang on a blank: with some value in its place they would not be given."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.rules import Condition
from rulegrove.services.data.formulas.evaluation import evaluate
from rulegrove.services.data.patterns import as_digits, distinct_rows
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.edges import edge_values
from rulegrove.services.policy.deciding.knock_outs import forced_decisions, formula_of, results_read
from rulegrove.services.policy.deciding.range_warnings import Remarks
from rulegrove.services.rules.scoring import combine


def blank_remarks(policy: Deployed, frame: pd.DataFrame, approved: Mask) -> Iterator[Remarks]:
    """A blank that means "never" is a known fact, and gets no warning."""
    unknown = [name for name in policy.columns if name not in policy.dictionary.never]
    blanks = {name: np.asarray(frame[name].array.isna()) & approved for name in unknown}
    blanks = {name: is_blank for name, is_blank in blanks.items() if is_blank.any()}
    if not blanks:
        return
    rows = np.flatnonzero(np.any(list(blanks.values()), axis=0))
    cases = frame[list(policy.columns)].take(rows)
    blanks = {name: is_blank[rows] for name, is_blank in blanks.items()}
    raises, worst = _by_score(policy, cases, blanks)
    cases, is_stopped = policy.for_knock_outs(cases, worst), worst > policy.cutoffs.refer_above
    if results_read(policy.knock_outs):
        is_stopped |= forced_decisions(policy.knock_outs, cases) > 0
    hangs = {name: rose & is_stopped for name, rose in raises.items()}
    for formula in map(formula_of, policy.knock_outs):
        if names := [name for name in formula.columns if name in blanks]:
            is_undecided = evaluate(formula, cases).isna().to_numpy()
            for name in names:
                hangs[name] |= is_undecided & blanks[name]
    for name, hanging in hangs.items():
        picks = np.zeros(len(frame), dtype=bool)
        picks[rows] = hanging
        yield ["", f"the approval hangs on the blank in {name}"], picks


def _by_score(
    policy: Deployed, cases: pd.DataFrame, blanks: dict[str, Mask]
) -> tuple[dict[str, Mask], Numbers]:
    """The blanks that a value would make riskier, and the scores with all of those values.

    Each blank in turn gets its worst value, so that several can tip a case together.
    """
    rule_set, by_column = replace(policy.rule_set, rules=policy.rules), policy.conditions
    passes = {c: c.covers(cases[name]) for name, tests in by_column.items() for c in tests}
    examples, kinds = distinct_rows(as_digits([*passes.values(), *blanks.values()]), len(cases))
    passes = {condition: passed[examples] for condition, passed in passes.items()}
    matches = np.zeros((len(rule_set.rules), len(examples)), dtype=bool)
    for matched, rule in zip(matches, rule_set.rules, strict=True):
        matched |= np.all([passes[condition] for condition in rule.conditions], axis=0)
    scores = combine(rule_set, matches)
    tested = [{condition.column for condition in rule.conditions} for rule in rule_set.rules]
    raises = {name: np.zeros(len(examples), dtype=bool) for name in blanks}
    for name in (name for name in blanks if name in by_column):
        rows, tests = np.flatnonzero(blanks[name][examples]), tuple(by_column[name])
        places = [n for n, columns in enumerate(tested) if name in columns]
        trial, rest = matches[:, rows], np.ones((len(places), len(rows)), dtype=bool)
        for met, place in zip(rest, places, strict=True):
            for other in (c for c in rule_set.rules[place].conditions if c.column != name):
                met &= passes[other][rows]
        for answer in _answers(tests):
            trial[places] = rest & answer[:, None]
            is_worse = (tried := combine(rule_set, trial)) > scores[rows]
            worse = rows[is_worse]
            scores[worse], raises[name][worse] = tried[is_worse], True
            matches[:, worse] = trial[:, is_worse]
            for condition, is_met in zip(tests, answer, strict=True):
                passes[condition][worse] = is_met
    return {name: rose[kinds] for name, rose in raises.items()}, scores[kinds]


@lru_cache(maxsize=256)
def _answers(conditions: tuple[Condition, ...]) -> Mask:
    """Each way in which a value can meet the conditions of its column, as ways x conditions."""
    values = edge_values(conditions).dropna()
    return np.unique([condition.covers(values) for condition in conditions], axis=1).T
