"""A smooth additive model of the log-odds, which the rules then approximate.

Fitted to the outcome itself, a threshold settles wherever chance left a few bad rows. Fitted to a
smooth curve it settles where the risk changes, and stays there on other rows. The curve of a
column has a Gaussian prior: a straight line plus a random walk, with a variance that is learnt per
column (MacKay's evidence updates), so that a column without signal is flattened.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag, cholesky
from scipy.linalg.lapack import dpotri
from scipy.sparse import csr_array
from scipy.special import chdtrc, expit, logit

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.services.methods.points.clear.columns import Column
from rulegrove.services.methods.points.clear.sample import Sample, Sums, sums_of
from rulegrove.services.runtime.progress import Progress

USUAL_VARIANCE = 0.04  # Of a column's effect on the log-odds, before any row is seen.
USUAL_VARIANCE_WEIGHT = 3.0  # That belief counts as so many well-measured coefficients.
BASE_VARIANCE = 100.0
LINE_SHARE = 0.7  # Of a curve's prior variance; the rest is the random walk's.
CATEGORY_SCALE = 1.2
APART_SCALE = 2.0  # Missing values, special codes and interactions often have large effects.
LINE_RIDGE = 10.0
VARIANCE_UPDATES = 3
NEWTON_STEPS = 4
LONGEST_STEP = 1.5  # In a row's log-odds. A longer one can overshoot.
LEAST_CURVATURE = 0.1  # As a share of that at the overall bad rate.


@dataclass(frozen=True, eq=False)
class Prior:
    """Effects of the indicators = basis @ coefficients, which share a variance within a group."""

    basis: Numbers
    groups: Integers
    of_column: tuple[slice, ...]  # Each column's coefficients.
    linear: Integers  # Those of a plain regression: no random walks, and no interactions.

    @cached_property
    def transposed(self) -> csr_array:
        """The basis is nearly all zeros."""
        return csr_array(self.basis.T)

    def with_interactions(self, leads: Mask) -> "Prior":
        """With more indicators, of which the leading ones get an effect of their own."""
        basis = block_diag(self.basis, APART_SCALE * np.eye(len(leads))[:, leads])
        groups = np.append(self.groups, self.groups[-1] + 1 + np.arange(leads.sum()))
        return Prior(basis, groups, self.of_column, self.linear)


@dataclass(frozen=True, eq=False)
class Smooth:
    effects: Numbers  # Per indicator.
    variances: Numbers  # Per column: how large its effects are.
    p_values: Numbers  # Per column: of its effect beside all other columns.
    covariance: Numbers  # Of the prior's coefficients, given the rows.


def code_slices(columns: Sequence[Column]) -> list[slice]:
    """Where each column's codes stand among the indicators."""
    ends = np.cumsum([1, *(column.n_codes for column in columns)]).tolist()
    return list(map(slice, ends[:-1], ends[1:]))


def code_indicators(columns: Sequence[Column], sample: Sample) -> Mask:
    blocks = [
        np.arange(c.n_codes, dtype=np.uint8)[:, None] == c.codes[sample.rows] for c in columns
    ]
    return np.concatenate([np.ones((1, len(sample.rows)), dtype=bool), *blocks])


def prior_of(columns: Sequence[Column]) -> Prior:
    blocks, groups, of_column = [np.ones((1, 1))], [0], []
    linear = [0]
    for column in columns:
        block, own_groups = column_basis(column)
        of_column.append(slice(len(groups), len(groups) + len(own_groups)))
        is_walk = (own_groups == 0) & (np.arange(len(own_groups)) > 0) & (column.n_ordered > 0)
        linear += (len(groups) + np.flatnonzero(~is_walk)).tolist()
        groups += (groups[-1] + 1 + own_groups).tolist()
        blocks.append(block)
    return Prior(block_diag(*blocks), np.array(groups), tuple(of_column), np.array(linear))


def column_basis(column: Column) -> tuple[Numbers, Integers]:
    """Codes x coefficients, and each coefficient's group."""
    n_ordered, each = column.n_ordered, np.eye(column.n_codes)
    if not n_ordered:
        return CATEGORY_SCALE * each, np.zeros(column.n_codes, dtype=np.int64)
    curve = np.zeros((n_ordered, 1))
    if np.count_nonzero(column.rows[:n_ordered]) > 1:
        shares = column.rows[:n_ordered] / column.rows[:n_ordered].sum()
        places = np.arcsin(np.sqrt((np.cumsum(shares) - shares / 2).clip(0, 1)))
        walk = np.tri(n_ordered, n_ordered - 1, -1) * np.sqrt(np.abs(np.diff(places)))
        parts = []
        for part, share in ((places[:, None], LINE_SHARE), (walk, 1 - LINE_SHARE)):
            centred = part - shares @ part
            parts.append(centred * np.sqrt(share / (shares @ centred**2).sum()))
        curve = np.hstack(parts)
    n_apart = column.n_codes - n_ordered
    groups = np.repeat([0, 1], [curve.shape[1], n_apart])
    return block_diag(curve, APART_SCALE * np.eye(n_apart)), groups


def fit_smooth(prior: Prior, sums: Sums) -> Smooth:
    across = prior.transposed
    information, score = across @ (across @ sums.gram).T, across @ sums.gradient
    groups = prior.groups
    variances = np.full(groups[-1] + 1, USUAL_VARIANCE)
    for update in range(VARIANCE_UPDATES):
        variances[0] = BASE_VARIANCE
        covariance = _inverse(information + np.diag(1 / variances[groups]))
        means = covariance @ score
        if not update:
            p_values = [_p_value(covariance[own, own], means[own]) for own in prior.of_column]
        measured = np.bincount(groups, 1 - covariance.diagonal() / variances[groups])
        squares = np.bincount(groups, means**2) + USUAL_VARIANCE_WEIGHT * USUAL_VARIANCE
        variances = squares / (measured + USUAL_VARIANCE_WEIGHT)
    of_columns = variances[[groups[own.start] for own in prior.of_column]]
    return Smooth(prior.basis @ means, of_columns, np.array(p_values), covariance)


def _inverse(positive_definite: Numbers) -> Numbers:
    """By Cholesky's method, which takes a third of the general one's time."""
    lower = dpotri(cholesky(positive_definite, lower=True, check_finite=False), lower=True)[0]
    return np.asarray(lower + np.tril(lower, -1).T)


def fit_lines(prior: Prior, sums: Sums) -> Numbers:
    """The effects in a ridge logistic regression on categories and on the ranks of numbers."""
    across = prior.transposed[prior.linear]
    ridge = np.diag([1 / BASE_VARIANCE] + [LINE_RIDGE] * (len(prior.linear) - 1))
    information = across @ (across @ sums.gram).T + ridge
    return np.asarray(across.T @ np.linalg.solve(information, across @ sums.gradient))


def marginal_p_value(basis: Numbers, totals: Numbers, bads: Numbers) -> float:
    """Of a column's effect alone. `totals` and `bads` are per code."""
    rate = bads.sum() / totals.sum()
    basis = basis - totals @ basis / totals.sum()
    information = rate * (1 - rate) * (basis.T * totals) @ basis
    covariance = np.linalg.inv(information + np.eye(len(information)) / USUAL_VARIANCE)
    return _p_value(covariance, covariance @ basis.T @ (bads - rate * totals))


def _p_value(covariance: Numbers, means: Numbers) -> float:
    """Without an effect the statistic is a sum of chi-squares, here matched by two moments."""
    learnt = np.eye(len(means)) - covariance / USUAL_VARIANCE
    mean, square = np.trace(learnt), np.sum(learnt**2)
    if square < 1e-12:
        return 1.0
    statistic = max(means @ np.linalg.solve(covariance, means), 0)
    return float(chdtrc(mean**2 / square, statistic * mean / square))


@dataclass(frozen=True, eq=False)
class Linearised:
    """The logistic loss near the additive model: the sum of curvature * (response - score)^2."""

    curvature: Numbers
    response: Numbers
    log_odds: Numbers


def linearise(
    prior: Prior, indicators: Mask, sample: Sample, progress: Progress
) -> tuple[Linearised, Sums]:
    rate = float(np.average(sample.target, weights=sample.weights))
    log_odds = np.full(len(sample.rows), logit(rate))
    for step in range(NEWTON_STEPS):
        progress.report("Smoothing each column's effect", step, NEWTON_STEPS)
        risk = expit(log_odds)
        variance = risk * (1 - risk) + LEAST_CURVATURE * rate * (1 - rate)
        curvature = sample.weights * variance
        response = log_odds + (sample.target - risk) / variance
        sums = sums_of(indicators, slice(0, len(risk)), sample, curvature, response)
        fitted = weighted_sum(fit_smooth(prior, sums).effects, indicators)
        log_odds = log_odds + np.clip(fitted - log_odds, -LONGEST_STEP, LONGEST_STEP)
    return Linearised(curvature, response, fitted), sums


def weighted_sum(effects: Numbers, indicators: Mask) -> Numbers:
    return np.asarray(np.einsum("i,ij->j", effects.astype(np.float32), indicators), dtype=float)
