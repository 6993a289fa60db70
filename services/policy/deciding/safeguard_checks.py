"""Whether a policy keeps the safe defaults, measured on its rules however they came about."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.bins import CategoryBins
from rulegrove.models.rules import CategorySet, RuleSet
from rulegrove.models.table import Kind, category_key, kind_of
from rulegrove.services.data.preparing.blanks import means_never
from rulegrove.services.data.preparing.ordered_categories import order_by_spelling
from rulegrove.services.data.preparing.traits import AgeScale, traits_of
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.edges import edge_values
from rulegrove.services.policy.deciding.knock_outs import fires, formula_of
from rulegrove.services.rules.category_evidence import proven_risky
from rulegrove.services.rules.scoring import score_rows

ELDERLY, YEARS = 62, np.arange(18.0, 111)
MADE_UP_CASES, MAX_ROWS, MAX_AGES = 300, 20_000, 100
MIN_GAINS = {True: 1.0, False: 0.01}  # In points, and in a share of votes.
FEW_LOANS = 100  # A larger category may be risky beside other columns, though not on its own.


@dataclass(frozen=True, slots=True)
class AgePenalty:
    column: str
    loss: float  # The most that being old adds to a score.
    knock_outs: tuple[str, ...]  # Those that stop the old, and let someone younger pass.
    is_in_years: bool  # Then it concerns those of 62 and over; otherwise any who are older.


def age_penalties(policy: Deployed) -> list[AgePenalty]:
    """For each age, whether someone old fares worse than a younger applicant who is alike."""
    table, found = policy.project.table, []
    cases = _made_up_cases(policy)
    real = table.frame[list(policy.columns)].iloc[:: len(table) // MADE_UP_CASES + 1]
    for name in policy.columns:
        ages, is_in_years = _young_to_old(policy, name)
        if len(ages) < 2:
            continue
        is_old = ages.to_numpy() >= ELDERLY if is_in_years else np.ones(len(ages), dtype=bool)

        def loss(by_age: np.ndarray, is_old: np.ndarray = is_old) -> float:
            return float((by_age - np.minimum.accumulate(by_age))[is_old].max(initial=0))

        in_scores, stopping = 0.0, []
        if name in policy.conditions:
            scores = score_rows(_active(policy), _at_each(cases, name, ages)).score
            in_scores = loss(scores.reshape(len(ages), -1))
        for knock_out in policy.knock_outs:
            tested = [column.name for column in knock_out.columns]
            others = pd.DataFrame(index=[0]) if tested == [name] else real[tested]
            if name in tested and formula_of(knock_out).results:
                others = real if len(real) or tested != [name] else cases
                others = policy.for_knock_outs(others, score_rows(_active(policy), others).score)
            if name in tested and len(others):
                fired = fires(knock_out, _at_each(others, name, ages))
                stopping += [knock_out.id] * bool(loss(1.0 * fired.reshape(len(ages), -1)))
        if in_scores > 0 or stopping:
            found.append(AgePenalty(name, in_scores, tuple(stopping), is_in_years))
    return found


def rewarded_blanks(policy: Deployed) -> dict[str, float]:
    """By column, how much better than their own values a blank scores the training rows.

    Without rows, it is how much better than any value.
    """
    table, dataset, rule_set = policy.project.table, policy.context.dataset, _active(policy)
    rows = dataset.development_rows[:: len(dataset.development_rows) // MAX_ROWS + 1]
    cases = table.frame[list(policy.conditions)].take(rows) if len(rows) else _made_up_cases(policy)
    scores, weights, gains = score_rows(rule_set, cases).score, dataset.weights_of(rows), {}
    for column in table.columns:
        name = column.name
        if name not in policy.conditions or means_never(column, dataset.settings):
            continue
        known = cases[name].notna().to_numpy()
        blank = score_rows(rule_set, cases.assign(**{name: cases[name].mask(known)})).score
        if known.any():
            gained, sizes = (scores - blank)[known], None if weights is None else weights[known]
            gains[name] = float(np.average(gained, weights=sizes) if len(rows) else gained.min())
    return {name: gain for name, gain in gains.items() if gain >= MIN_GAINS[policy.is_points]}


def unproven_penalties(policy: Deployed) -> dict[str, list[str]]:
    """By column, the small categories that lose by name though they are few, or no riskier."""
    table, dataset = policy.project.table, policy.context.dataset
    rows, found = dataset.development_rows, {}
    bad, weights = dataset.outcome[rows] == 1, dataset.weights_of(rows)
    for bins in dataset.bins if len(rows) else ():
        named = {
            category_key(label)
            for rule in policy.rules
            for test in rule.conditions
            if isinstance(test, CategorySet) and test.column == bins.column
            for label in (test.labels if test.negated != rule.predicts_bad else ())
        }
        if not named or not isinstance(bins, CategoryBins):
            continue
        values = table.frame[bins.column].take(rows)
        sizes = pd.Series(dataset.counts_of(rows)).groupby(values.to_numpy()).sum()
        cleared = {*proven_risky(values, bad, weights, 1.0), *bins.labels[: bins.n_ordered]}
        small = [str(label) for label in sizes.index[sizes < FEW_LOANS] if label not in cleared]
        if unproven := [label for label in small if category_key(label) in named]:
            found[bins.column] = unproven
    return found


def _active(policy: Deployed) -> RuleSet:
    return RuleSet(policy.rules, policy.rule_set.combination, policy.rule_set.base)


def _made_up_cases(policy: Deployed) -> pd.DataFrame:
    """Random combinations of the values at which the rules change their answers."""
    rng, cases = np.random.default_rng(0), pd.DataFrame(index=range(MADE_UP_CASES))
    for name, conditions in policy.conditions.items():
        values = edge_values(conditions)
        cases[name] = values.array.take(rng.integers(len(values), size=MADE_UP_CASES))
    return cases


def _at_each(cases: pd.DataFrame, name: str, ages: pd.Series) -> pd.DataFrame:
    """All cases at the first age, then all at the second, and so on."""
    repeated = cases.iloc[np.tile(np.arange(len(cases)), len(ages))].reset_index(drop=True)
    return repeated.assign(**{name: ages.repeat(len(cases)).reset_index(drop=True)})


def _young_to_old(policy: Deployed, name: str) -> tuple[pd.Series, bool]:
    """The values of an age, and whether they are years. None for any other column."""
    table, dataset = policy.project.table, policy.context.dataset
    values, scale = table.frame[name].dropna(), traits_of(table, name).age
    bins = next((bins for bins in dataset.bins if bins.column == name), None)
    if name in (*dataset.ages, *dataset.births):  # Also once the rows are gone.
        scale = AgeScale.HIGHER_IS_OLDER if name in dataset.ages else AgeScale.HIGHER_IS_YOUNGER
    if scale not in (AgeScale.HIGHER_IS_OLDER, AgeScale.HIGHER_IS_YOUNGER):
        return values.iloc[:0], False
    if isinstance(bins, CategoryBins) or kind_of(values) is Kind.CATEGORY:
        known = bins.labels[: bins.n_ordered] if isinstance(bins, CategoryBins) else ()
        ages = pd.Series(known or order_by_spelling(list(values.unique())), dtype="category")
    else:
        codes = bins.special_codes if bins else ()
        seen = pd.Series(bins.cuts, dtype=float) if bins and values.empty else values
        ages = seen[~seen.isin(codes)].drop_duplicates().sort_values()
        is_number = kind_of(values) is Kind.NUMBER and scale is AgeScale.HIGHER_IS_OLDER
        if is_number and (ages.empty or YEARS[0] <= ages.median() <= YEARS[-1]):
            return pd.Series(YEARS[~np.isin(YEARS, codes)]), True
        ages = ages.iloc[:: len(ages) // MAX_AGES + 1]
    return (ages if scale is AgeScale.HIGHER_IS_OLDER else ages.iloc[::-1]), False
