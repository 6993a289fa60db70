"""CPU time of scoring from CSV to CSV, against DuckDB and scikit-learn on one thread each.

python -m tests.benchmarks.scoring_speed [--rows 1000000] [--data FILE --target COL --bad VALUE]

DuckDB runs the exported SQL, with and without its reason codes.
"""

import argparse
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np

from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.deciding.score_file import score_file
from rulegrove.services.policy.exporting.options import ExportOptions
from rulegrove.services.policy.exporting.sql.query import policy_sql
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.forest.routing import predict
from rulegrove.services.teachers.forest.training import estimator_axes, fit_estimator
from tests.data_files import GERMAN

ROWS_PER_CALL = 50_000  # About what scoring hands to the forest at a time.


def seconds(function, *arguments, **options):
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


def run_duckdb(query, source, target):
    with duckdb.connect(config={"threads": 1}) as database:
        database.read_csv(str(source)).create_view("applications")
        database.sql(query).write_csv(str(target))


def compare_with_duckdb(project, data, picks, folder):
    source, target = Path(folder, "in.csv"), Path(folder, "out.csv")
    header, *lines = data.read_bytes().splitlines()
    with source.open("wb") as out:
        out.write(b"id," + header + b"\n")
        out.writelines(b"A%d,%s\n" % (row, lines[pick]) for row, pick in enumerate(picks))
    ours = seconds(score_file, project, source, target, Progress(), with_forest=False)
    print(f"score --no-forest, {len(picks):,} rows: {ours:.1f} s")
    query = policy_sql(deployed(project), ExportOptions("duckdb"))
    own = ", ".join(f'"{name}"' for name in ("id", *project.table.frame))
    for title, results in (("with", "COLUMNS('reason_code_.'), "), ("without", "")):
        chosen = f"SELECT {own}, {results}score, probability, decision FROM ({query})"
        theirs = seconds(run_duckdb, chosen, source, target)
        print(f"DuckDB {title} reason codes: {theirs:.1f} s, ratio {ours / theirs:.2f}")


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
    parser.add_argument("--data", type=Path, default=GERMAN)
    parser.add_argument("--target", default="creditability")
    parser.add_argument("--bad", default="bad")
    args = parser.parse_args()
    settings = Settings(data=DataSettings(target=args.target, bad=(args.bad,)))
    project = build_rules(Project(read_table(args.data), settings), Progress())
    picks = np.random.default_rng(0).integers(len(project.table), size=args.rows)
    with tempfile.TemporaryDirectory() as folder:
        compare_with_duckdb(project, args.data, picks, folder)
    compare_with_scikit_learn(project, picks)


if __name__ == "__main__":
    main()
