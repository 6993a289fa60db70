"""A smooth additive model of the scores, which the rules then approximate.

Fitted to the outcome itself, a threshold settles wherever chance left a few bad rows. Fitted to a
smooth curve it settles where the risk changes, and stays there on other rows. The curve of a
column has a Gaussian prior: a straight line plus a random walk, with a variance that is learnt per
column (MacKay's evidence updates), so that a column without signal is flattened.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag, cholesky
from scipy.linalg.lapack import dpotri
from scipy.sparse import csr_array
from scipy.special import chdtrc

from rulegrove.models.arrays import Integers, Numbers
from rulegrove.services.methods.points.columns import Column

USUAL_VARIANCE = 0.04  # Of a column's effect on the log-odds, before any row is seen.
USUAL_VARIANCE_WEIGHT = 3.0  # That belief counts as so many well-measured coefficients.
BASE_VARIANCE = 100.0
LINE_SHARE = 0.7  # Of a curve's prior variance; the rest is the random walk's.
CATEGORY_SCALE = 1.2
APART_SCALE = 2.0  # Missing values and special codes often have large effects.
EXACT_SCALE = 4.0
LINE_RIDGE = 10.0
VARIANCE_UPDATES = 3
TAILS = 6.0  # A coefficient's own size counts 1 against so much for its column's: steps stay sharp.


@dataclass(frozen=True, eq=False)
class Sums:
    """One Newton step's terms over some rows, per indicator. The first indicator is always 1."""

    gram: Numbers
    gradient: Numbers  # Indicators x outputs, against the working response.
    totals: Numbers  # The weight of each indicator's rows.
    outcomes: Numbers  # Indicators x outputs: their weighted outcome.

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


@dataclass(frozen=True, eq=False)
class Prior:
    """Effects of the indicators = basis @ coefficients, which share a variance within a group."""

    basis: Numbers
    groups: Integers
    of_column: tuple[slice, ...]  # Each column's coefficients.
    linear: Integers  # Those of a plain regression: no random walks.

    @cached_property
    def transposed(self) -> csr_array:
        """The basis is nearly all zeros."""
        return csr_array(self.basis.T)


@dataclass(frozen=True, eq=False)
class Smooth:
    effects: Numbers  # Indicators x outputs.
    variances: Numbers  # Per column: how large its effects are.
    p_values: Numbers  # Per column: of its effect beside all other columns.
    covariance: Numbers  # Of the prior's coefficients, given the rows.


def code_slices(columns: Sequence[Column]) -> list[slice]:
    """Where each column's codes stand among the indicators."""
    ends = np.cumsum([1, *(column.n_codes for column in columns)]).tolist()
    return list(map(slice, ends[:-1], ends[1:]))


def prior_of(columns: Sequence[Column], n_exact: int) -> Prior:
    """The last `n_exact` indicators are rules, each with an effect of its own."""
    blocks, groups, of_column = [np.ones((1, 1))], [0], []
    linear = [0]
    for column in columns:
        block, own_groups = column_basis(column)
        of_column.append(slice(len(groups), len(groups) + len(own_groups)))
        is_walk = (own_groups == 0) & (np.arange(len(own_groups)) > 0) & (column.n_ordered > 0)
        linear += (len(groups) + np.flatnonzero(~is_walk)).tolist()
        groups += (groups[-1] + 1 + own_groups).tolist()
        blocks.append(block)
    groups += range(groups[-1] + 1, groups[-1] + 1 + n_exact)
    basis = block_diag(*blocks, EXACT_SCALE * np.eye(n_exact))
    return Prior(basis, np.array(groups), tuple(of_column), np.array(linear))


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


def fit_smooth(prior: Prior, sums: Sums, updates: int = VARIANCE_UPDATES) -> Smooth:
    across = prior.transposed
    information, score = across @ (across @ sums.gram).T, across @ sums.gradient
    groups = prior.groups
    variances = np.full(groups[-1] + 1, USUAL_VARIANCE)
    each = variances[groups]
    for update in range(updates):
        each[0] = BASE_VARIANCE
        covariance = _inverse(information + np.diag(1 / each))
        means = covariance @ score
        if not update:
            p_values = [_p_value(covariance[own, own], means[own]) for own in prior.of_column]
        known = 1 - covariance.diagonal() / each
        measured = np.bincount(groups, known)
        squares = (
            np.bincount(groups, np.mean(means**2, axis=1)) + USUAL_VARIANCE_WEIGHT * USUAL_VARIANCE
        )
        variances = squares / (measured + USUAL_VARIANCE_WEIGHT)
        each = (np.mean(means**2, axis=1) + TAILS * variances[groups]) / (known + TAILS)
    of_columns = variances[[groups[own.start] for own in prior.of_column]]
    return Smooth(prior.basis @ means, of_columns, np.array(p_values), covariance)


def _inverse(positive_definite: Numbers) -> Numbers:
    """By Cholesky's method, which takes a third of the general one's time."""
    lower = dpotri(cholesky(positive_definite, lower=True, check_finite=False), lower=True)[0]
    return np.asarray(lower + np.tril(lower, -1).T)


def fit_lines(prior: Prior, sums: Sums) -> Numbers:
    """The effects in a ridge regression on categories and on the ranks of numbers."""
    across = prior.transposed[prior.linear]
    ridge = np.diag([1 / BASE_VARIANCE] + [LINE_RIDGE] * (len(prior.linear) - 1))
    information = across @ (across @ sums.gram).T + ridge
    return np.asarray(across.T @ np.linalg.solve(information, across @ sums.gradient))


def marginal_p_value(basis: Numbers, totals: Numbers, outcomes: Numbers, variance: float) -> float:
    """Of a column's effect alone. `totals` and `outcomes` are per code."""
    basis = basis - totals @ basis / totals.sum()
    information = variance * (basis.T * totals) @ basis
    covariance = np.linalg.inv(information + np.eye(len(information)) / USUAL_VARIANCE)
    return _p_value(covariance, covariance @ basis.T @ outcomes)


def _p_value(covariance: Numbers, means: Numbers) -> float:
    """Without an effect the statistic is a sum of chi-squares, here matched by two moments."""
    learnt = np.eye(len(means)) - covariance / USUAL_VARIANCE
    mean, square = np.trace(learnt), np.sum(learnt**2)
    if square < 1e-12:
        return 1.0
    statistic = max(np.sum(means * np.linalg.solve(covariance, means)), 0)
    n_free = max(means.shape[1] - 1, 1)  # The classes' shares add up to 1.
    statistic *= n_free / means.shape[1]
    return float(chdtrc(n_free * mean**2 / square, statistic * mean / square))
