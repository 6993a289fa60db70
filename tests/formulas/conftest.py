import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


@pytest.fixture(scope="session")
def loans():
    """Risk follows loan / value, and neither of them alone tells much."""
    rng, n = np.random.default_rng(0), 1500
    value, ratio = np.exp(rng.normal(11, 1, n)).round(), rng.uniform(0.2, 1.2, n)
    rows = pd.DataFrame(
        {
            "loan": (value * ratio).round(),
            "value": np.where(np.arange(n) % 50 == 0, 0, value),
            "term": rng.choice([" 36 months", " 60 months"], n, p=[0.8, 0.2]),
            "age": rng.integers(20, 70, n),
            "bad": 1 * (rng.random(n) < expit(6 * (ratio - 0.95))),
        }
    )
    return rows.assign(recoveries=rows["bad"] * rng.uniform(1, 900, n).round())


@pytest.fixture(scope="session")
def loans_file(loans, tmp_path_factory):
    path = tmp_path_factory.mktemp("formulas") / "loans.csv"
    loans.to_csv(path, index=False)
    return path
