"""The approvals that hang on a blank: with some value in its place they would not be given."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask
from rulegrove.services.data.formulas.evaluation import evaluate
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.edges import edge_values
from rulegrove.services.policy.deciding.knock_outs import formula_of
from rulegrove.services.policy.deciding.range_warnings import Remarks
from rulegrove.services.rules.scoring import combine


def blank_remarks(policy: Deployed, frame: pd.DataFrame, approved: Mask) -> Iterator[Remarks]:
    """A blank that means "never" is a known fact, and gets no warning."""
    unknown = [name for name in policy.columns if name not in policy.dictionary.never]
    blanks = {name: frame[name].isna().to_numpy() & approved for name in unknown}
    blanks = {name: is_blank for name, is_blank in blanks.items() if is_blank.any()}
    if not blanks:
        return
    rows = np.flatnonzero(np.any(list(blanks.values()), axis=0))
    cases = frame[list(policy.columns)].take(rows)
    hangs = _by_score(policy, cases, {name: np.flatnonzero(b[rows]) for name, b in blanks.items()})
    for formula in map(formula_of, policy.knock_outs):
        if names := [name for name in formula.columns if name in blanks]:
            is_undecided = evaluate(formula, cases).isna().to_numpy()
            for name in names:
                hangs[name] |= is_undecided & blanks[name][rows]
    for name, hanging in hangs.items():
        picks = np.zeros(len(frame), dtype=bool)
        picks[rows] = hanging
        yield ["", f"the approval hangs on the blank in {name}"], picks


def _by_score(
    policy: Deployed, cases: pd.DataFrame, blanks: dict[str, Integers]
) -> dict[str, Mask]:
    """Each blank in turn gets its worst value, so that several can tip a case together."""
    rule_set = replace(policy.rule_set, rules=policy.rules)
    tests = [(i, test) for i, rule in enumerate(policy.rules) for test in rule.conditions]
    passes = np.array([test.covers(cases[test.column]) for _, test in tests])
    starts = np.flatnonzero(np.diff([-1, *(i for i, _ in tests)]))

    def scores_of(passed: Mask) -> np.ndarray:
        is_simple = len(starts) == len(tests)
        return combine(rule_set, passed if is_simple else np.logical_and.reduceat(passed, starts))

    raises = {name: np.zeros(len(cases), dtype=bool) for name in blanks}
    if not tests:
        return raises
    scores = scores_of(passes)
    for name in (name for name in blanks if name in policy.conditions):
        rows, places = blanks[name], [n for n, (_, t) in enumerate(tests) if t.column == name]
        values, trial = edge_values(policy.conditions[name]).dropna(), passes[:, rows]
        answers = np.array([tests[place][1].covers(values) for place in places])
        for answer in np.unique(answers, axis=1).T:
            trial[places] = answer[:, None]
            is_worse = (tried := scores_of(trial)) > scores[rows]
            worse = rows[is_worse]
            scores[worse], raises[name][worse] = tried[is_worse], True
            passes[np.ix_(np.array(places), worse)] = answer[:, None]
    return {name: rose & (scores > policy.cutoffs.refer_above) for name, rose in raises.items()}
