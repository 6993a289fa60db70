"""The rows behind a swap set, as a table to read."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from rulegrove.services.data.preparing.outcome import TWO_CLASSES
from rulegrove.services.policy.adjusting.samples import Sample


def swap_rows(sample: Sample, lead: dict[str, object], columns: Iterable[str]) -> pd.DataFrame:
    """Each row's number, the `lead` columns, its outcome, who it is, and its values."""
    outcome = pd.Categorical.from_codes(np.where(sample.known, sample.bad, -1), TWO_CLASSES)
    names = [
        name for name in dict.fromkeys((*sample.identifiers, *columns)) if name in sample.frame
    ]
    values = sample.frame[names].take(sample.rows).reset_index(drop=True)
    first = pd.DataFrame({"Row": sample.rows + 1, **lead, "Outcome": outcome})
    return pd.concat([first, values], axis=1)
