"""Rules from an imported model of 1,000 trees, against a default fit plus XGBoost's own predict.

Usage: python tests/benchmarks/imported_speed.py give_me_some_credit.csv.gz OUTCOME BAD [FOLDER]
Times are CPU seconds of one process. FOLDER keeps the trained model between runs.
"""

import contextlib
import io
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import xgboost

from rulegrove.services.cli.parser import run_command
from rulegrove.services.projects.grove import open_project

TRAINING_ROWS = 40_000  # Enough to fill the trees, and quick.


def fit_seconds(*arguments: object) -> float:
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        assert run_command(["fit", *map(str, arguments)]) == 0
    return time.process_time() - start


def main(data: str, target: str, bad: str, folder: Path) -> None:
    inputs = pd.read_csv(data).drop(columns="id", errors="ignore")
    outcome, path = inputs.pop(target).astype(str) == bad, folder / "thousand.json"
    model = xgboost.XGBClassifier(n_estimators=1000, max_depth=6, learning_rate=0.02)
    if not path.exists():
        model.fit(inputs[:TRAINING_ROWS], outcome[:TRAINING_ROWS]).save_model(path)
    model.load_model(path)
    start = time.process_time()
    expected = model.predict_proba(inputs)[:, 1]
    predicting = time.process_time() - start
    flags = (data, "--target", target, "--bad", bad, "--out", folder / "p.grove")
    default = fit_seconds(*flags)
    print(f"{len(inputs):,} rows: default fit {default:.1f} s, predict {predicting:.1f} s")
    for name, more in (("predicting", ()), ("imitating", ("--imitate",))):
        seconds = fit_seconds(*flags, "--model", path, *more)
        print(f"Imported, {name}: {seconds:.1f} s, ratio {seconds / (default + predicting):.2f}")
    found = open_project(folder / "p.grove").trained.probability
    print(f"Largest difference from XGBoost's probabilities: {np.abs(found - expected).max():.1e}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(*sys.argv[1:4], Path(sys.argv[4] if len(sys.argv) > 4 else temporary))
