"""Reading a file into a typed table."""

from pathlib import Path

import pandas as pd

from models.errors import InputError
from models.table import ReadOptions, Table, describe_columns
from services.progress import Progress

FILE_PATTERNS = ("*.csv", "*.gz")


def read_table(
    path: Path, options: ReadOptions = ReadOptions(), progress: Progress | None = None
) -> Table:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check its name and folder.")
    frame = pd.read_csv(path, keep_default_na=False, na_values=["", "n/a"], low_memory=False)
    for name, values in frame.items():
        if pd.api.types.is_numeric_dtype(values) and values.dtype != bool:
            frame[name] = values.astype(float)
        else:
            text = values.astype("str").str.strip()
            frame[name] = (
                text if text.nunique() > max(50, len(text) / 2) else text.astype("category")
            )
    return Table(path.name, frame, describe_columns(frame), options)
