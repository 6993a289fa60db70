"""Contributions against treeinterpreter, and the time until a row's waterfall is on screen.

python -m tests.benchmarks.explanations [--depth N]
"""

import argparse
import time
import tracemalloc

import numpy as np
from treeinterpreter import treeinterpreter

from rulegrove.gui.application import create_application
from rulegrove.gui.main_window import MainWindow
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Settings
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.pipeline import grow
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.explaining.contributions import contributions
from rulegrove.services.teachers.forest.training import estimator_axes, fit_estimator
from tests.data_files import DATA

TREES, TRAINING_ROWS, EXPLAINED_ROWS = 500, 25_000, 10_000


def cpu_seconds(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def compare_contributions(forest):
    dataset = forest.dataset
    codes = dataset.codes[:EXPLAINED_ROWS]
    estimator = fit_estimator(dataset, forest.settings, Progress())
    matrix = estimator_axes(dataset).matrix(codes)
    runs = [cpu_seconds(lambda: contributions(forest, codes, 1)) for _ in range(5)]
    ours, found = np.mean([seconds for seconds, _ in runs]), runs[0][1]
    theirs, (_, _, terms) = cpu_seconds(lambda: treeinterpreter.predict(estimator, matrix))
    print(f"Contributions of {len(codes):,} rows: {ours:.2f} s of CPU, the mean of five runs")
    print(f"treeinterpreter: {theirs:.2f} s, {theirs / ours:.1f} times as long (target: 10)")
    print(f"Largest difference: {np.abs(found.terms - terms[:, :, 1]).max():.1e}")
    print(f"Trees x rows x columns would be {TREES * codes.size * 8 / 1e6:,.0f} MB")
    for rows in (codes[: len(codes) // 10], codes):
        peak = peak_megabytes(lambda rows=rows: contributions(forest, rows, 1))
        print(f"Peak memory for {len(rows):,} rows: {peak:.0f} MB")


def time_waterfall(project):
    """From selecting a row on the Cases page until the window has been painted."""
    application, forest, frame = create_application(), project.forest, project.table.frame
    window = MainWindow()
    window.resize(1366, 728)
    window.show()
    window.session.start(project)
    window.session.show_case(0)
    while window.session.is_busy:
        application.processEvents()
    cases = window.workspace.page("Cases")
    view = cases.waterfall
    cases.tabs.setCurrentWidget(view)
    application.processEvents()
    ways = {
        "The waterfall alone": lambda row: view.show_case(forest, frame.iloc[[row]]),
        "The whole Cases page": window.session.show_case,
    }
    for name, select in ways.items():
        seconds = []
        for row in range(1, 31):
            wall, cpu = time.perf_counter(), time.process_time()
            select(row)
            for _ in range(2):  # A plot asks to be painted in one round, and is in the next.
                application.processEvents()
            seconds.append((time.perf_counter() - wall, time.process_time() - cpu))
            assert view.isVisible()
            assert abs(view.explanation.prediction - forest.outputs[row, 1]) < 1e-9
        wall, cpu = 1000 * np.median(seconds, axis=0)
        print(f"{name}: median {wall:.0f} ms, {cpu:.0f} ms of CPU (target: 100)")
    window.close_unasked()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--depth", type=int, default=ForestSettings().max_depth, help="0: no limit")
    depth = parser.parse_args().depth
    table = read_table(DATA / "credit" / "taiwan_credit_default.csv.gz")
    holdout = 1 - TRAINING_ROWS / len(table)
    data = DataSettings(target="default_next_month", bad=("yes",), holdout=holdout)
    settings = Settings(data=data, forest=ForestSettings(n_trees=TREES, max_depth=depth))
    forest = grow(table, settings, Progress())
    print(f"{TREES} trees, {len(forest.dataset.training_rows):,} training rows, depth {depth}")
    compare_contributions(forest)
    time_waterfall(Project(table, settings, forest))


if __name__ == "__main__":
    main()
