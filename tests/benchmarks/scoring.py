"""Peak memory and CPU time of the score command, on a long file and on a tenth of it.

python -m tests.benchmarks.scoring [--rows 5000000] [--no-forest]. Not on Windows.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.data_files import GERMAN

MAIN = [sys.executable, str(Path(__file__).parents[2] / "main.py")]


def write_applications(path, rows):
    """The sample's applicants over and over, each with an identifier of its own."""
    header, *lines = GERMAN.read_bytes().splitlines()
    with path.open("wb") as out:
        out.write(b"id," + header + b"\n")
        for row in range(rows):
            out.write(b"A%d,%s\n" % (row, lines[row % len(lines)]))


def measure(command):
    """CPU seconds and peak megabytes."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The command failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    args, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        project, source, target = (Path(folder, name) for name in ("p.grove", "in.csv", "out.csv"))
        measure(
            [*MAIN, "fit", GERMAN, "--target", "creditability", "--bad", "bad", "--out", project]
        )
        peaks = []
        for rows in (args.rows // 10, args.rows):
            write_applications(source, rows)
            seconds, peak = measure([*MAIN, "score", project, source, "--out", target, *flags])
            with target.open("rb") as written:
                assert sum(1 for _ in written) == rows + 1
            size = source.stat().st_size / 1e6
            print(f"{rows:,} rows ({size:,.0f} MB): {seconds:.0f} s of CPU, peak {peak:,.0f} MB")
            peaks.append(peak)
    print(f"Ten times the rows took {peaks[1] / peaks[0]:.2f} times the memory.")


if __name__ == "__main__":
    main()
