"""The sample as words of bits, in which a weighted count needs no unpacking."""

import numpy as np

from rulegrove.models.arrays import Codes, Numbers
from rulegrove.services.methods.points.sample import N_PARTS
from rulegrove.services.methods.points.target import Target
from rulegrove.services.rules.row_bits import ROWS_PER_WORD, Bits, RowBits, pack

MIN_WORDS_PER_PART = 5  # So that a small table's rows still differ in weight.


class Layout:
    """The rows of a word share a part and a weight. Arrays have an entry per bit, 0 if unused."""

    def __init__(self, codes: Codes, target: Target) -> None:
        self.sample = sample = target.fit.sample
        curvature, words, parts = sample.weights * target.fit.variance, [], []
        for number, part in enumerate(sample.parts):
            rows = part.start + np.argsort(curvature[part], kind="stable")
            n_words = max(-(-len(rows) // ROWS_PER_WORD), min(MIN_WORDS_PER_PART, len(rows)))
            words += np.array_split(rows, n_words) if n_words else []
            parts += [number] * n_words
        lengths = np.array([len(word) for word in words])
        self.is_used = (np.arange(ROWS_PER_WORD) < lengths[:, None]).ravel()
        self.rows = np.zeros(len(self.is_used), dtype=np.int64)  # Of the sample.
        self.rows[self.is_used] = np.concatenate(words)
        self.bits = RowBits(codes, sample.rows[self.rows])
        self.bits.everyone = pack(self.is_used)
        exact = self.spread(curvature)
        word_weights = exact.reshape(-1, ROWS_PER_WORD).sum(axis=1) / lengths
        self.weights = np.repeat(word_weights, ROWS_PER_WORD) * self.is_used
        self._by_part = (np.eye(N_PARTS)[parts] * word_weights[:, None]).astype(np.float32)
        self.totals = np.maximum(sample.views @ (lengths @ self._by_part), 1e-9)

        gradients, averages = [], []
        for view, kept in enumerate(sample.views):
            is_kept, smooth = kept[sample.part_of[self.rows]], target.fit.scores[view][self.rows]
            # What chance may have put there keeps its exact weight, or rounding would add noise.
            weighted = (self.weights * is_kept)[:, None] * smooth
            weighted += (exact * is_kept)[:, None] * (target.response(view)[self.rows] - smooth)
            averages.append(weighted.sum(axis=0) / self.totals[view])
            gradients.append(weighted - np.outer(self.weights * is_kept, averages[-1]))
        self.averages = np.array(averages)  # Of the response, per view.
        self.gradients = np.array(gradients, dtype=np.float32)  # Views x bits x outputs.

    def spread(self, values: Numbers) -> Numbers:
        """From one value per row of the sample to one per bit."""
        return values[self.rows] * self.is_used

    def weights_by_part(self, bits: Bits) -> Numbers:
        """Sets of rows x parts."""
        return np.asarray(np.bitwise_count(bits).astype(np.float32) @ self._by_part)
