"""The score command against DuckDB, from CSV to CSV, and the forest against scikit-learn.

python -m tests.benchmarks.scoring_speed [--rows 1000000] [--data FILE --target COL --bad VALUE]

DuckDB runs the exported SQL with its reason codes. Each is a process of its own on all cores,
timed from start to end, so run this with nothing else running. Not on Windows.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.exporting.options import ExportOptions
from rulegrove.services.policy.exporting.sql.query import policy_sql
from rulegrove.services.projects.grove import save_project
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.forest.routing import predict
from rulegrove.services.teachers.forest.training import estimator_axes, fit_estimator
from tests.benchmarks.scoring import MAIN
from tests.data_files import GERMAN

ROWS_PER_CALL = 50_000  # About what scoring hands to the forest at a time.
DUCKDB = """
import duckdb, pathlib, sys
source, query, target = sys.argv[1:]
duckdb.read_csv(source).create_view("applications")
duckdb.sql(pathlib.Path(query).read_text()).write_csv(target)
"""


def seconds(function, *arguments, **options):
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


def timed(command, target):
    """Seconds on the clock, and of CPU. Python keeps its compiled modules, as once installed."""
    caching = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(target.parent / "cache")}
    target.unlink(missing_ok=True)
    start, before = time.perf_counter(), os.times()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | caching)
    after = os.times()
    return time.perf_counter() - start, sum(after[2:4]) - sum(before[2:4])


def write_applications(data, n_rows, are_mixed, path):
    """Whole rows drawn from the data, or each cell drawn by itself so that rows do not repeat."""
    cells, random = pd.read_csv(data, dtype=str, na_filter=False), np.random.default_rng(0)
    picks = random.integers(len(cells), size=(cells.shape[1] if are_mixed else 1, n_rows))
    drawn = {c: cells[c].array[picks[n % len(picks)]] for n, c in enumerate(cells)}
    pd.DataFrame(drawn).rename(index="A{}".format).to_csv(path, index_label="id")


def compare_with_duckdb(project, args, folder):
    saved, source, query, target = (Path(folder, n) for n in ("p.grove", "a.csv", "q.sql", "b.csv"))
    save_project(project, saved)
    query.write_text(policy_sql(deployed(project), ExportOptions("duckdb")))
    commands = (
        [*MAIN, "score", saved, source, "--out", target, "--no-forest"],
        [sys.executable, "-c", DUCKDB, source, query, target],
    )
    for title, are_mixed in (("Whole rows drawn", False), ("Cells drawn", True)):
        write_applications(args.data, args.rows, are_mixed, source)
        _, *runs = ([timed(command, target) for command in commands] for _ in range(args.runs + 1))
        for clock, (ours, theirs) in zip(("clock", "CPU"), np.median(runs, axis=0).T, strict=True):
            print(f"{title}, {clock}: {ours:.1f} s / DuckDB {theirs:.1f} s = {ours / theirs:.2f}")


def compare_with_scikit_learn(project, picks):
    forest, ours, theirs = project.forest, 0, 0
    estimator = fit_estimator(forest.dataset, forest.settings, Progress()).set_params(n_jobs=1)
    for start in range(0, len(picks), ROWS_PER_CALL):
        rows = picks[start : start + ROWS_PER_CALL]
        ours += seconds(predict, forest, project.table.frame.take(rows))
        matrix = estimator_axes(forest.dataset).matrix(forest.dataset.codes[rows])
        theirs += seconds(estimator.predict_proba, np.ascontiguousarray(matrix))
    print(f"Forest: {ours:.1f} s; predict_proba: {theirs:.1f} s, ratio {ours / theirs:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3, help="after one to warm up")
    parser.add_argument("--data", type=Path, default=GERMAN)
    parser.add_argument("--target", default="creditability")
    parser.add_argument("--bad", default="bad")
    args = parser.parse_args()
    settings = Settings(data=DataSettings(target=args.target, bad=(args.bad,)))
    project = build_rules(Project(read_table(args.data), settings), Progress())
    picks = np.random.default_rng(0).integers(len(project.table), size=args.rows)
    with tempfile.TemporaryDirectory() as folder:
        compare_with_duckdb(project, args, folder)
    compare_with_scikit_learn(project, picks)


if __name__ == "__main__":
    main()
