"""Candidates for a knock-out: short conditions with a very high bad rate, on training rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from rulegrove.models.arrays import Mask
from rulegrove.models.bins import Bins, NumberBins
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.project import Project
from rulegrove.models.table import number_label
from rulegrove.services.data.formulas.parsing import quote_name
from rulegrove.services.policy.adjusting.conditions import offered_columns
from rulegrove.services.policy.adjusting.curves import Group, group_of
from rulegrove.services.policy.adjusting.editing import policy_of
from rulegrove.services.policy.adjusting.knock_out_checks import quote_text
from rulegrove.services.policy.adjusting.knock_out_codes import bound_in
from rulegrove.services.policy.adjusting.samples import Sample, training_sample
from rulegrove.services.runtime.progress import Progress

MAX_SUGGESTIONS = 8
MIN_ROWS, MIN_SHARE, MAX_SHARE = 30, 0.002, 0.1
MAX_CATEGORIES = 3
PAIRED_TESTS = 40
ODDS_RATIO = 2.5  # The odds of bad must be this many times the average, beyond chance.
PAIR_ODDS_RATIO = 1.5  # And those of a pair, this many times those of either half.


@dataclass(frozen=True, slots=True)
class Suggestion:
    knock_out: KnockOut  # Still without a name.
    matched: Group
    approved_now: Group  # Those of its rows that the policy approves as it stands.


@dataclass(frozen=True, eq=False)
class _Test:
    columns: frozenset[str]
    formula: str
    rows: Mask
    group: Group

    @property
    def asks(self) -> bool:
        """A missing value is a question for an underwriter: it refers, and may be common."""
        return self.formula.endswith("IS NULL")

    @property
    def lowest_bad_rate(self) -> float:
        return self.group.bad_rate_interval[0]


def suggest_knock_outs(project: Project, progress: Progress) -> list[Suggestion]:
    """Single conditions first. Each must stop enough rows that those before it do not."""
    policy = policy_of(project)
    sample = training_sample(project.table, policy.front.dataset)
    everyone = group_of("", sample.known, sample, len(sample))
    least_rows = max(MIN_ROWS, MIN_SHARE * len(sample))
    wanted = _raised(everyone.bad_rate, ODDS_RATIO)

    def test_of(columns: frozenset[str], formula: str, rows: Mask) -> _Test:
        return _Test(columns, formula, rows, group_of(formula, rows, sample, len(sample)))

    singles, halves, offered = [], [], offered_columns(project, policy)
    for done, bins in enumerate(offered.values()):
        progress.report("Looking for knock-outs", done, len(offered))
        own = [test_of(frozenset([bins.column]), *one) for one in _conditions(bins, sample)]
        own = [test for test in own if test.group.known >= least_rows]
        singles += [test for test in own if test.lowest_bad_rate >= wanted]
        for low, high in ((0, 0.1), (0.1, 0.3)):
            halves += _riskiest(
                [test for test in own if low < test.group.share <= high and not test.asks], 1
            )
    pairs = []
    for one, other in combinations(_riskiest(halves, PAIRED_TESTS), 2):
        progress.raise_if_cancelled()
        formula = f"{one.formula} AND {other.formula}"
        both = test_of(one.columns | other.columns, formula, one.rows & other.rows)
        halfway = max(one.group.bad_rate, other.group.bad_rate)
        is_better = both.lowest_bad_rate >= max(wanted, _raised(halfway, PAIR_ODDS_RATIO))
        if len(both.columns) == 2 and is_better:
            pairs.append(both)

    approved, stopped = sample.decisions(policy).codes == 0, sample.forced(policy) > 0
    found: list[Suggestion] = []
    used: set[frozenset[str]] = set()
    for test in (*_riskiest(singles), *_riskiest(pairs)):
        is_new = np.count_nonzero(test.rows & ~stopped) >= max(least_rows, test.group.rows / 2)
        if is_new and test.columns not in used and (test.asks or test.group.share <= MAX_SHARE):
            knock_out = KnockOut("", test.formula, "refer" if test.asks else "decline")
            now = group_of("", test.rows & approved, sample, len(sample))
            found.append(Suggestion(bound_in(knock_out, project, policy), test.group, now))
            if not test.asks:
                used.add(test.columns)
                stopped = stopped | test.rows
    return found[:MAX_SUGGESTIONS]


def _conditions(bins: Bins, sample: Sample) -> Iterator[tuple[str, Mask]]:
    """Each tail of a number column, the riskiest categories, and a missing value."""
    name, values = quote_name(bins.column), sample.values(bins.column)
    yield f"{name} IS NULL", values.isna().to_numpy()
    if isinstance(bins, NumberBins):
        numbers = values.to_numpy()
        for cut in bins.cuts:
            for sign, rows in ((">", numbers > cut), ("<=", numbers <= cut)):
                codes = [code for code in bins.special_codes if (code > cut) == (sign == ">")]
                formula = f"{name} {sign} {number_label(cut)}"
                if codes:
                    formula += f" AND {name} NOT IN ({', '.join(map(number_label, codes))})"
                yield formula, rows & ~np.isin(numbers, codes)
        return
    outcomes = values.to_frame("value").assign(bad=sample.bad).groupby("value", observed=True)
    rates = outcomes["bad"].mean()[outcomes.size() >= MIN_ROWS / MAX_CATEGORIES]
    riskiest = list(rates.nlargest(MAX_CATEGORIES).index)
    for count in range(1, len(riskiest) + 1):
        texts = sorted(map(quote_text, riskiest[:count]))
        formula = f"{name} IN ({', '.join(texts)})" if count > 1 else f"{name} = {texts[0]}"
        yield formula, values.isin(riskiest[:count]).to_numpy()


def _riskiest(tests: list[_Test], most: int | None = None) -> list[_Test]:
    return sorted(tests, key=lambda test: -test.lowest_bad_rate)[:most]


def _raised(bad_rate: float, odds_ratio: float) -> float:
    if math.isnan(bad_rate):
        return math.inf
    return odds_ratio * bad_rate / (1 + (odds_ratio - 1) * bad_rate)
