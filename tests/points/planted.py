"""Seven known rules of nine conditions, among fourteen columns."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tests.tables import table_of


def planted_rules(frame):
    """Each rule's rows, with its log-odds."""
    return [
        (frame.x0 > 70, 1.0),
        (frame.x1 <= 30, 0.8),
        (frame.x2 > 50, 0.7),
        (frame.x3 <= 20, 0.6),
        (frame.x8 > 40, 0.5),
        ((frame.x4 > 60) & (frame.x5 <= 40), 1.4),
        ((frame.x6 > 50) & (frame.x7 > 70), 1.2),
    ]


def planted(n_rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, 100, (n_rows, 14))).add_prefix("x")
    log_odds = sum(rows * weight for rows, weight in planted_rules(frame)) - 2.2
    return table_of(dict(frame.assign(y=(rng.random(n_rows) < expit(log_odds)).astype(int))))
