"""A book with two small pockets of high risk, which together hold 5% of its rows."""

import numpy as np
import pandas as pd


def in_pockets(rows):
    stretched = (rows["debt"] > 50) & (rows["income"] <= 40_000)
    return (stretched | ((rows["channel"] == "broker") & (rows["enquiries"] > 7))).to_numpy()


def pocket_book(n=6000):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {
            "debt": rng.integers(1, 61, n) * 1.0,
            "income": rng.integers(21, 141, n) * 1000.0,
            "enquiries": rng.integers(0, 10, n) * 1.0,
            "channel": pd.Categorical(
                rng.choice(["web", "branch", "broker"], n, p=[0.5, 0.38, 0.12])
            ),
            "loan": rng.integers(1, 31, n) * 1000.0,
            "issue_date": pd.Timestamp("2019-01-01")
            + pd.to_timedelta(rng.integers(0, 1000, n), "D"),
        }
    )
    risk = np.where(in_pockets(rows), 0.6, 0.04 + rows["debt"] / 500)
    return rows.assign(bad=1.0 * (rng.random(n) < risk))
