"""Round thresholds for numbers and an order for labels, from training rows alone."""

import math

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.bins import CategoryBins, NumberBins
from rulegrove.models.table import category_key
from rulegrove.services.data.metrics import are_counts

MAX_GROUPS = 64
REGRESSION_CUTS = 128
PRIOR_ROWS = 20  # A label's outcome is pulled to the overall one as if by so many rows.
PLAUSIBLE_FACTOR = 4
SLACK = 0.3  # A cut may move this share of a bin from its quantile, to find a round number.


def automatic_cuts(n_rows: int, is_regression: bool) -> int:
    if is_regression:
        return REGRESSION_CUTS
    return int(np.clip(round(math.sqrt(n_rows) / 3), 20, 64))


def bin_numbers(
    values: pd.Series, n_cuts: int, special_codes: tuple[float, ...], weights: Numbers | None = None
) -> NumberBins:
    numbers = values.to_numpy()
    missing_values = np.isnan(numbers)
    is_ordinary = ~missing_values & ~np.isin(numbers, special_codes)
    ordinary = numbers[is_ordinary]
    weights = None if weights is None else weights[is_ordinary & np.isfinite(numbers)]
    plausible = _far_beyond(ordinary.min(initial=0)), _far_beyond(ordinary.max(initial=0))
    infinite, ordinary = ordinary[np.isinf(ordinary)], ordinary[np.isfinite(ordinary)]
    return NumberBins(
        str(values.name),
        _with_infinity_apart(round_cuts(ordinary, n_cuts, weights), ordinary, infinite),
        bool(missing_values.any()),
        tuple(sorted(set(special_codes))),
        plausible,
    )


def _with_infinity_apart(
    cuts: tuple[float, ...], finite: Numbers, infinite: Numbers
) -> tuple[float, ...]:
    """A ratio to an income of 0 is a case of its own, and not just a high ratio."""
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    room = max(abs(low), abs(high)) / 4 or 1.0
    below = [roundest(low - room, low, low)] if -math.inf in infinite else []
    above = [roundest(high, high + room, high)] if math.inf in infinite else []
    return (*below, *cuts, *above)


def _far_beyond(extreme: float) -> float:
    """To one digit, so that it gives away no customer's value."""
    return float(f"{PLAUSIBLE_FACTOR * float(extreme):.1g}")


def round_cuts(numbers: Numbers, n_cuts: int, weights: Numbers | None = None) -> tuple[float, ...]:
    distinct, counts = np.unique(numbers, return_counts=True)
    if len(distinct) <= n_cuts + 1:
        pairs = zip(distinct[:-1].tolist(), distinct[1:].tolist(), strict=True)
        return tuple(low if _is_short(low) else roundest(low, high, low) for low, high in pairs)
    # A value that fills most of a column, such as 0, must not use up the cuts of the others.
    sizes = counts if weights is None else np.bincount(np.searchsorted(distinct, numbers), weights)
    for _ in range(20):
        sizes = np.minimum(sizes, max(sizes.sum() / (n_cuts + 1), 1.0))
    reached = np.cumsum(sizes)
    step = reached[-1] / (n_cuts + 1)
    cuts = set()
    for quantile in step * np.arange(1, n_cuts + 1):
        window = quantile + step * np.array([-SLACK, 0, SLACK])
        found = np.searchsorted(reached, window)
        # A common value such as 0.9999 can fill the window. A few rows beyond it may then join it.
        beyond = np.searchsorted(reached, reached[found[1]] + SLACK * step, "right") - 1
        found[2] = max(found[2], beyond)
        first, middle, last = np.minimum(found, len(distinct) - 2)
        cuts.add(roundest(distinct[first], distinct[last + 1], distinct[middle]))
    # Two cuts with no value between them would leave an empty bin.
    by_position = {int(np.searchsorted(distinct, cut, "right")): cut for cut in sorted(cuts)}
    return tuple(by_position.values())


def _is_short(number: float) -> bool:
    return float(f"{number:.2g}") == number


def roundest(low: float, high: float, wanted: float) -> float:
    """The number with the fewest digits in [low, high), and of those the nearest to `wanted`."""
    top = math.floor(math.log10(max(abs(low), abs(high)))) + 1
    for exponent in range(min(top, 300), max(top - 16, -300), -1):
        for step in (5, 1):
            nearest = round(wanted / (step * 10.0**exponent))
            options = [float(f"{(nearest + k) * step}e{exponent}") for k in (0, -1, 1)]
            inside = [option for option in options if low <= option < high]
            if inside:
                return min(inside, key=lambda option: abs(option - wanted))
    return float(low)


def bin_labels(
    values: pd.Series, response: Numbers, weights: Numbers | None = None
) -> CategoryBins:
    """Order labels by their smoothed outcome, with the rare ones pooled.

    `response` is rows x 1, or rows x classes of 0 and 1.
    """
    labels = pd.Categorical(values).remove_unused_categories()
    labels = labels.reorder_categories(sorted(labels.categories, key=category_key))
    missing = len(labels.categories)
    codes = np.where(labels.codes < 0, missing, labels.codes.astype(np.int64))
    loans = weights if are_counts(weights) else None
    counts, totals = (np.bincount(codes, each, missing + 1) for each in (loans, weights))
    centred = response - np.average(response, axis=0, weights=weights)
    centred = centred if weights is None else centred * weights[:, None]
    sums = np.column_stack([np.bincount(codes, column, missing + 1) for column in centred.T])

    min_rows = int(np.clip(counts.sum() // 100, 1, 30))
    commonest = np.argsort(-counts[:missing], kind="stable")[: MAX_GROUPS - 2]
    common = sorted(int(code) for code in commonest if counts[code] >= min_rows)
    rare = sorted(set(range(missing)) - set(common))
    members = [[code] for code in common]
    members += [rare] * bool(rare) + [[missing]] * bool(counts[missing])
    sizes = np.array([totals[group].sum() for group in members])
    means = np.array([sums[group].sum(axis=0) for group in members]) / (sizes + PRIOR_ROWS)[:, None]
    order = np.argsort(_main_direction(means, sizes), kind="stable")
    ordered = [members[position] for position in order]

    unseen = ordered.index(rare) if rare else int(np.argmax(sizes[order]))
    names = list(labels.categories)
    return CategoryBins(
        str(values.name),
        tuple(tuple(names[code] for code in group if code != missing) for group in ordered),
        missing_code=ordered.index([missing]) if counts[missing] else unseen,
        unseen_code=unseen,
        has_missing=bool(counts[missing]),
    )


def _main_direction(means: Numbers, sizes: Numbers) -> Numbers:
    """Many classes have no one rate to sort by, so take the axis on which labels differ most."""
    if means.shape[1] == 1:
        return means[:, 0]
    axis = np.linalg.svd(means * np.sqrt(sizes)[:, None], full_matrices=False)[2][0]
    return np.round(means @ axis * np.sign(axis[np.argmax(np.abs(axis))]), 12)
