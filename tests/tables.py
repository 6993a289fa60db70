"""Small tables, built in memory."""

import pandas as pd

from rulegrove.models.table import Table, describe_columns


def table_of(columns=None, /, **named):
    """Lists of numbers become number columns, and lists of text categories; None is missing."""
    frame = pd.DataFrame(named or columns).copy()
    for name, values in frame.items():
        if pd.api.types.is_numeric_dtype(values):
            frame[name] = values.astype(float)
        elif not pd.api.types.is_datetime64_any_dtype(values):
            frame[name] = values.astype("str").astype("category")
    return Table("made.csv", frame, describe_columns(frame))
