"""Public data that may not be redistributed is looked for beside the checkout."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
GERMAN = ROOT / "resources" / "german_credit.csv"
DATA = Path(os.environ.get("RULEGROVE_DATA", ROOT.parent / "shared" / "data"))


def data_file(name):
    path = DATA / name
    if not path.exists():
        pytest.skip(f"{name} is not in the repository; set RULEGROVE_DATA to a folder that has it")
    return path
