"""Speed on Give Me Some Credit, as ratios in one run. Linux only.

python -m tests.benchmarks.speed [--without-peers] [--repeats N]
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
from rulegrove.models.settings.pipeline import Settings
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.pipeline import build_rules
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from tests.benchmarks.peers_methods import METHODS, Trial
from tests.benchmarks.peers_runs import in_fresh_process, print_markdown
from tests.benchmarks.peers_sets import CREDIT
from tests.data_files import DATA, ROOT

LOANS = CREDIT["Give Me Some Credit"]


class Stopwatch(Progress):
    """Notes when generations end, and when the work looks for Cancel."""

    def __init__(self):
        self.generations, self.looks = [], [time.perf_counter()]
        super().__init__(on_partial=lambda _: self.generations.append(time.perf_counter()))

    def raise_if_cancelled(self):
        self.looks.append(time.perf_counter())


def fit_seconds(method):
    """The fit alone, on all rows, with at most 20 rules."""
    table, data, bad = LOANS.load()
    trial = Trial(table, data, bad, np.arange(len(bad)))
    METHODS[method](trial, 20)
    return trial.seconds


def command_cost(file, folder, *flags):
    """Seconds and peak megabytes of the whole fit command, training on all rows."""
    command = [sys.executable, ROOT / "main.py", "fit", file, "--out", folder / "speed.grove"]
    command += ["--target", LOANS.target, "--bad", *LOANS.bad, "--drop", "id", "--holdout", "0"]
    start = time.perf_counter()
    with subprocess.Popen(
        [*command, *flags], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"fit failed on {file}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def inside_a_run(file):
    """Seconds a generation, the longest wait for Cancel, and rows scored a second."""
    table, data = read_table(file), LOANS.load()[1]
    watch = Stopwatch()
    project = build_rules(Project(table, Settings(data=data)), watch)
    start = time.perf_counter()
    score_rows(project.front.members[-1].rule_set, table.frame)
    rows_a_second = len(table) / (time.perf_counter() - start)
    return (
        np.median(np.diff(watch.generations)),
        np.diff([*watch.looks, start]).max(),
        rows_a_second,
    )


def write_tenfold(file):
    frame = pd.concat([pd.read_csv(DATA / LOANS.file, dtype=str)] * 10, ignore_index=True)
    frame.assign(id=frame.index).to_csv(
        file, index=False, compression={"method": "gzip", "compresslevel": 1}
    )


def measurements(folder, repeats, peers):
    """Rows of: what is measured, and the result."""
    small, large = DATA / LOANS.file, folder / "tenfold.csv.gz"
    pairs = [
        (in_fresh_process(fit_seconds, "Forest"), command_cost(small, folder)[0])
        for _ in range(repeats)
    ]
    forest, command = np.median(pairs, axis=0)
    yield "`fit` command / forest alone", ratio(command, forest)

    in_fresh_process(write_tenfold, large)
    seconds, megabytes = command_cost(large, folder)
    yield "`fit` on 1.5 million rows / on 150,000", ratio(seconds, command)
    yield "Peak memory on 1.5 million rows", f"{megabytes:,.0f} MB"
    few, many = (in_fresh_process(inside_a_run, file) for file in (small, large))
    generation = ratio(many[0] * 1000, few[0] * 1000, "ms")
    yield "A generation on 1.5 million rows / on 150,000", generation
    yield "Longest wait for Cancel, 1.5 million rows", f"{many[1]:.2f} s"
    yield "Scoring with the largest rule set", f"{many[2] / 1e6:.1f} million rows/s"
    yield "`fit --method vote`", f"{command_cost(small, folder, '--method', 'vote')[0]:.1f} s"

    own = in_fresh_process(fit_seconds, "RuleGrove")
    for peer in peers:
        theirs = in_fresh_process(fit_seconds, peer)
        yield f"{peer}'s fit / RuleGrove's", ratio(theirs, own)


def ratio(one, other, unit="s"):
    return f"{one:.1f} {unit} / {other:.1f} {unit} = {one / other:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without-peers", action="store_true", help="skip SIRUS and RuleFit")
    parser.add_argument("--repeats", type=int, default=3, help="of the first ratio")
    options = parser.parse_args()
    peers = () if options.without_peers else ("SIRUS", "RuleFit")
    with tempfile.TemporaryDirectory() as folder:
        rows = measurements(Path(folder), options.repeats, peers)
        print_markdown(["Measure", "Result"], rows)


if __name__ == "__main__":
    main()
