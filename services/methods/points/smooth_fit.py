"""The smooth model, fitted to the sample and to each resample of it."""

from collections.abc import Collection, Sequence
from functools import reduce
from itertools import compress
from operator import add

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import nnls

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.services.methods.points import smoothing
from rulegrove.services.methods.points.columns import Column
from rulegrove.services.methods.points.losses import Loss
from rulegrove.services.methods.points.sample import N_FOLDS, Sample
from rulegrove.services.methods.points.smoothing import Smooth, Sums
from rulegrove.services.runtime.progress import Progress

NEWTON_STEPS = 3
LONGEST_STEP = 1.5  # In a row's log-odds. A longer one can overshoot.
MIN_CURVATURE = 0.05  # As a share of that at the average outcome.
ROUGH_RIDGE = 0.1
CELLS_PER_CHUNK = 1_000_000


class SmoothFit:
    """Near it, the loss is the sum of the sample's weights * variance * (response - score)^2.

    `exact` holds the rows of rules that are fitted beside the curves, as they stand.
    """

    def __init__(
        self,
        loss: Loss,
        columns: Sequence[Column],
        sample: Sample,
        guarded: Collection[str],
        progress: Progress,
        exact: Sequence[Mask] = (),
        start: Numbers | None = None,
    ) -> None:
        self.sample, self.slices = sample, smoothing.code_slices(columns)
        self.prior = smoothing.prior_of(columns, len(exact))
        codes = (
            np.arange(c.n_codes, dtype=np.uint8)[:, None] == c.codes[sample.rows] for c in columns
        )
        self._indicators = np.vstack([np.ones(len(sample.rows), dtype=bool), *codes, *exact])
        self._blanks = [
            (codes, codes.start + column.bins.missing_code)
            for column, codes in zip(columns, self.slices, strict=True)
            if column.name in guarded and not column.scarce[column.bins.missing_code]
        ]
        scores = (
            np.tile(loss.link(sample.average), (len(sample.rows), 1)) if start is None else start
        )
        n_steps = NEWTON_STEPS - (start is not None)
        for step in range(n_steps):
            progress.report("Smoothing each column's effect", step, n_steps)
            whole = reduce(add, self._linearised(loss, scores))
            smooth = smoothing.fit_smooth(self.prior, whole, updates=1)
            fitted = self._scores_of(smooth.effects + self._without_blank_gains(smooth, whole))
            scores = scores + np.clip(fitted - scores, -LONGEST_STEP, LONGEST_STEP)
        by_part = self._linearised(loss, scores)
        self.sums = [reduce(add, compress(by_part, kept)) for kept in sample.views]
        self.smooths, rough = list[Smooth](), []
        for sums in self.sums:
            progress.raise_if_cancelled()
            self.smooths.append(smoothing.fit_smooth(self.prior, sums))
            rough.append(_unsmoothed(sums.gram, sums.gradient))
        self.scores = self._by_view([smooth.effects for smooth in self.smooths])
        self.rough_scores = self._by_view(rough)  # Of the same model without any smoothing.
        self.blank_shift = self._scores_of(self._without_blank_gains(self.smooths[0], self.sums[0]))

    def held_out(self, by_view: Numbers) -> Numbers:
        """Each row's scores by a resample that left it out."""
        leaves_out, part_of = 1 + self.sample.views[1:].argmin(axis=0), self.sample.part_of
        return by_view[leaves_out[part_of], np.arange(len(part_of))]

    def linear_scores(self) -> Numbers:
        """Held out, by a plain regression."""
        lines = [smoothing.fit_lines(self.prior, sums) for sums in self.sums[: 1 + N_FOLDS]]
        return self.held_out(self._by_view(lines))

    def beyond(self, scores: Numbers) -> Numbers:
        """What no effects of this model can give of these scores."""
        weighted = (self.sample.weights * self.variance)[:, None] * scores
        effects = _unsmoothed(self.sums[0].gram, _product(self._indicators, weighted))
        return scores - self._scores_of(effects)

    def _scores_of(self, effects: Numbers) -> Numbers:
        return _product(self._indicators.T, effects)

    def _by_view(self, effects: Sequence[Numbers]) -> Numbers:
        """Views x rows x outputs."""
        return np.stack(np.split(self._scores_of(np.hstack(effects)), len(effects), axis=1))

    def _linearised(self, loss: Loss, scores: Numbers) -> list[Sums]:
        """Sets the variance and the response, and gives each part's sums."""
        sample, mean, size = self.sample, loss.mean(scores), len(self._indicators)
        self.variance = loss.curvature(mean) + MIN_CURVATURE * loss.curvature(sample.average[None])
        self.response = scores + (sample.outcome - mean) / self.variance[:, None]
        weights, n_outputs, found = sample.weights[:, None], scores.shape[1], []
        curvature, step = weights * self.variance[:, None], max(CELLS_PER_CHUNK // size, 1)
        per_row = np.hstack(
            [curvature * self.response, weights * sample.outcome, weights], dtype=np.float32
        )
        for part in sample.parts:
            gram, sums = np.zeros((size, size)), np.zeros((size, per_row.shape[1]))
            for start in range(part.start, part.stop, step):
                chunk = slice(start, min(start + step, part.stop))
                block = self._indicators[:, chunk].astype(np.float32)
                sums += block @ per_row[chunk]
                block *= np.sqrt(curvature[chunk, 0], dtype=np.float32)
                gram += block @ block.T
            found.append(Sums(gram, sums[:, :n_outputs], sums[:, -1], sums[:, n_outputs:-1]))
        return found

    def _without_blank_gains(self, smooth: Smooth, sums: Sums) -> Numbers:
        """The likeliest change of the effects after which no blank beats its column's average."""
        if not self._blanks:
            return np.zeros_like(smooth.effects)
        margins = np.zeros((len(self._blanks), len(sums.totals)))
        for margin, (codes, blank) in zip(margins, self._blanks, strict=True):
            margin[codes] = -sums.totals[codes] / sums.totals[codes].sum()
            margin[blank] += 1
        by_coefficient = margins @ self.prior.basis
        moves = smooth.covariance @ by_coefficient.T
        root = np.linalg.cholesky(by_coefficient @ moves + 1e-9 * np.eye(len(margins)))
        forces = nnls(root.T, -np.linalg.solve(root, margins @ smooth.effects[:, 0]))[0]
        return np.asarray(self.prior.basis @ (moves @ forces[:, None]))


def _unsmoothed(gram: Numbers, gradient: Numbers) -> Numbers:
    ridge = ROUGH_RIDGE + 1e-6 * gram.diagonal()  # The sums were made in single precision.
    return np.asarray(cho_solve(cho_factor(gram + np.diag(ridge)), gradient))


def _product(indicators: Mask, values: Numbers) -> Numbers:
    step, single = max(CELLS_PER_CHUNK // indicators.shape[1], 1), values.astype(np.float32)
    chunks = (indicators[start : start + step] for start in range(0, len(indicators), step))
    return np.concatenate([chunk.astype(np.float32) @ single for chunk in chunks], dtype=float)
