"""The conditions that a column offers, and what each costs in a rule that adds or takes points.

A condition is free where it goes the way that its own rows show. Otherwise it has a price, which
only strong evidence pays. Against a direction that was set, the price is infinite.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.search.evidence import Trend
from rulegrove.models.settings.rules import Direction
from rulegrove.services.data.preparing.vocabulary import has, plain
from rulegrove.services.methods.points.columns import Column
from rulegrove.services.methods.points.counts import Counts
from rulegrove.services.methods.points.limits import Limits, Price
from rulegrove.services.methods.points.trends import find_trend

SIGNS = np.array([1, -1])  # Of a rule's points. The last axis of every cost runs over these.
NARROWEST_BAND = 0.12  # A share of the rows.
SAFE_BLANK = 2.0  # The chi-square that it takes to put a missing value on the safe side.
IDLE_COLUMN = 2.0  # Per class of many, for a column that tells no more than chance would.
FURTHER_CATEGORY = Price(0.3, 0.002)  # A long list fits chance easily, and is harder to defend.
FREE_CATEGORIES = 3
MANY_CATEGORIES = 15  # From more, such as branches, even a short list is one pick out of very many.
FEW_CODES = 6  # Of so few, every combination is offered.
CATEGORY_EVIDENCE = 1.28  # Standard errors by which a category must differ, to be named for it.
UNSUPPORTED_LIST = 4.0  # The least chi-square of a list that its own rows do not bear out.
# A step has to show this much in its own bad rates. One that only corrects other columns, such as
# "ten years in the job add risk" beside income, is hard for a committee to defend.
OWN_SIGNAL = Price(0, 0.004)
# Some steps read as absurd, such as longer arrears that score better, and are so many times dearer.
ABSURD = 6.0
CONTRADICTION = Price(10, 0.02)  # From this chi-square on, a step's own rows plainly deny it.
MAX_TENURE = 1000  # Larger values are calendar years, and negative ones count backwards.


@dataclass(frozen=True, eq=False)
class Offer:
    passes: Mask  # Conditions x codes.
    edges: Numbers  # Conditions x 2: where they cut the column, as shares of the rows, or NaN.
    costs: Numbers  # Views x conditions x SIGNS.
    is_plain: Mask  # Whether it is a candidate rule by itself from the start.


def offer_of(column: Column, views: Sequence[Counts], limits: Limits) -> Offer:
    offer = (_runs if column.n_ordered else _lists)(column, views, limits)
    if (n_classes := views[0].outcomes.shape[1]) > 1:
        for costs, counts in zip(offer.costs, views, strict=True):
            costs += IDLE_COLUMN * n_classes * (not counts.is_telling)
    if not (limits.has_prior and limits.has_risk):
        return offer
    # What stands on the side of a rule that lowers the risk.
    safe = np.stack([~offer.passes, offer.passes], axis=1) & ~column.scarce
    is_blank = np.arange(column.n_codes) == column.bins.missing_code
    is_apart = np.arange(column.n_codes) >= (column.n_ordered or column.n_codes)
    for costs, counts, price in zip(offer.costs, views, _prices(views, limits), strict=True):
        is_risky = is_apart & (counts.excess[:, 0] > 0)
        costs += safe @ (SAFE_BLANK * is_blank + price * is_risky)
    if column.name in limits.blank_earns_nothing:
        offer.costs[:, (safe == is_blank).all(axis=2)] = np.inf
    return offer


def _prices(views: Sequence[Counts], limits: Limits) -> Numbers:
    return np.array([limits.prices.against_trend.at(counts.signal) for counts in views])


def _runs(column: Column, views: Sequence[Counts], limits: Limits) -> Offer:
    """Steps and bands of an ordered column, with the codes that stand apart on either side."""
    n_ordered, prices = column.n_ordered, _prices(views, limits)[:, None, None]
    below = np.cumsum([0, *column.rows[:n_ordered]]) / max(column.rows[:n_ordered].sum(), 1)
    bounds = np.column_stack(np.triu_indices(n_ordered + 1, 1))
    is_cut, places = (bounds > 0) & (bounds < n_ordered), below[bounds]
    is_wide = np.diff(places)[:, 0] >= NARROWEST_BAND
    is_inside = np.minimum(places, 1 - places).min(axis=1) >= NARROWEST_BAND / 3
    offered = (is_cut.sum(axis=1) == 1) | (is_cut.all(axis=1) & is_wide & is_inside)
    bounds, is_cut, places = bounds[offered], is_cut[offered], places[offered]
    inside = (bounds[:, :1] <= np.arange(n_ordered)) & (np.arange(n_ordered) < bounds[:, 1:])

    faults = np.array([_faults(column, bounds, inside, counts, limits) for counts in views])
    costs = np.where(np.isinf(faults), np.inf, np.nan_to_num(faults, posinf=0) * prices)
    is_plain = ~is_cut.all(axis=1) | ((faults == 0).any(axis=(0, 2)) & limits.has_prior)

    apart = views[0].ranked(n_ordered + np.flatnonzero(~column.scarce[n_ordered:]))
    alone = apart[:, None] == np.arange(column.n_codes)
    riskiest = np.logical_or.accumulate(np.vstack([np.zeros(column.n_codes, bool), alone]))
    others = np.unique([*riskiest, *(riskiest[-1] ^ riskiest)], axis=0)[:, n_ordered:]
    run = np.repeat(np.arange(len(inside)), len(others))
    passes = np.hstack([inside[run], np.tile(others, (len(inside), 1))])

    alone = np.concatenate([alone, ~alone])
    leans = np.array([counts.is_telling * counts.strengths(alone)[:, :1] for counts in views])
    return Offer(
        _with_scarce(np.concatenate([passes, alone]), column, views[0], limits),
        np.concatenate([np.where(is_cut, places, np.nan)[run], np.full((len(alone), 2), np.nan)]),
        np.concatenate([costs[:, run], (leans * SIGNS <= 0) * prices], axis=1),
        np.append(is_plain[run], np.ones(len(alone), dtype=bool)),
    )


def _faults(
    column: Column, bounds: Integers, inside: Mask, counts: Counts, limits: Limits
) -> Numbers:
    """Runs x SIGNS: 1 or more if it cuts against the column's trend, or shows too little alone."""
    n_ordered, direction = column.n_ordered, limits.directions.get(column.name)
    trend, turn = Trend.RISES if direction is Direction.RAISES_RISK else Trend.FALLS, 0
    if not direction:
        totals, outcomes = counts.totals[:n_ordered], counts.outcomes[:n_ordered, 0]
        trend, turn = find_trend(totals, outcomes, counts.variance, column.name in limits.may_turn)
    rises_at_first = trend in (Trend.FALLS, Trend.PEAK)  # Without a turn, "at first" is empty.
    slopes = np.where((np.arange(n_ordered + 1) <= turn) == rises_at_first, 1, -1)
    slopes[[0, -1]] = 0
    # Points for a run raise the score at its lower bound, and lower it at its upper one.
    breaks = ((slopes[bounds] * [1, -1])[:, :, None] * SIGNS < 0).any(axis=1)
    least = 0 if direction else np.sqrt(OWN_SIGNAL.at(counts.signal))
    strengths = counts.strengths(inside)[:, :1] * SIGNS
    faults = 1.0 * (breaks | ~(counts.is_telling & (strengths > least)))
    if limits.has_risk and not direction:
        denial = np.minimum(strengths, 0) ** 2 / CONTRADICTION.at(counts.signal)
        faults += ABSURD * limits.prices.additivity * np.minimum(denial, 1)
        if _is_tenure(column) and column.name not in limits.may_turn:
            faults += ABSURD * np.column_stack([bounds[:, 0] > 0, bounds[:, 1] < n_ordered])
    return np.where(breaks & bool(direction), np.inf, faults)


def _is_tenure(column: Column) -> bool:
    """Time in a job or at an address, which no committee lets add risk on thin evidence."""
    name, cuts = plain(column.name), getattr(column.bins, "cuts", ())
    is_named = has(name, "tenure", "names") or all(has(name, "tenure", k) for k in ("time", "of"))
    return is_named and all(0 <= cut < MAX_TENURE for cut in cuts)


def _lists(column: Column, views: Sequence[Counts], limits: Limits) -> Offer:
    """The riskiest or the safest categories, as far as each has evidence, and their opposites."""
    each, codes = np.eye(column.n_codes, dtype=bool), np.flatnonzero(column.nameable)
    lists = list(each[codes])
    if column.n_codes <= FEW_CODES:
        picks = np.array(list(product((False, True), repeat=len(codes))), dtype=bool)
        lists = list(picks @ each[codes])
    leans: list[dict[bytes, int]] = [{} for _ in views]
    for lean, counts in zip(leans, views, strict=True):
        strengths = counts.strengths(each)
        for output, sign in product(range(strengths.shape[1]), SIGNS):
            ranked = counts.ranked(codes, output)[::sign]
            evident = ranked[sign * strengths[ranked, output] >= CATEGORY_EVIDENCE]
            for named in np.logical_or.accumulate(each[evident]):
                lists.append(named)
                lean[named.tobytes()] = sign * counts.is_telling
    named = np.array(lists, dtype=bool).reshape(-1, column.n_codes)
    named = np.unique(named[(named @ column.rows) % column.rows.sum() > 0], axis=0)
    min_price = UNSUPPORTED_LIST * (limits.has_risk and limits.has_prior)
    shorter = np.minimum(named @ column.label_counts, ~named @ column.label_counts)
    costs = np.array(
        [
            max(price, min_price)
            * (np.outer([lean.get(row.tobytes(), 0) for row in named], SIGNS) <= 0)
            + FURTHER_CATEGORY.at(counts.signal) * np.maximum(shorter - FREE_CATEGORIES, 0)[:, None]
            + max(column.n_codes - MANY_CATEGORIES, 0) / 2
            for lean, counts, price in zip(leans, views, _prices(views, limits), strict=True)
        ]
    )
    passes = _with_scarce(np.concatenate([named, ~named]), column, views[0], limits)
    passes, position = np.unique(passes, axis=0, return_inverse=True)
    cheapest = np.full((len(passes), len(views), len(SIGNS)), np.inf)
    np.minimum.at(cheapest, position, np.hstack([costs, costs[:, :, ::-1]]).swapaxes(0, 1))
    share, is_risky = passes @ column.rows / column.rows.sum(), views[0].strengths(passes)[:, 0] > 0
    edges = np.column_stack([np.where(is_risky, share, 1 - share), np.full(len(passes), np.nan)])
    return Offer(passes, edges, cheapest.swapaxes(0, 1), np.ones(len(passes), dtype=bool))


def _with_scarce(passes: Mask, column: Column, counts: Counts, limits: Limits) -> Mask:
    """On the risky side or, where there is none, on that of most rows."""
    inside, outside = (
        counts.strengths(side)[:, :1] if limits.has_risk else side @ column.rows[:, None]
        for side in (passes & ~column.scarce, ~passes & ~column.scarce)
    )
    return np.where(column.scarce, inside > outside, passes)
