"""Time and memory of reading Lending Club 2007-2011, as it is and ten times as long."""

import gzip
import multiprocessing
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

from rulegrove.services.data.reading.tables import preview, read_table
from rulegrove.services.data.reading.with_schema import read_with_schema
from tests.data_files import DATA

SOURCE = DATA / "credit" / "lending_club_2007_2011.csv.gz"


def stream(path):
    for _ in read_with_schema(path, preview(path).table, []):
        pass


def plain_pandas(path):
    pd.read_csv(path, low_memory=False)


def peak_megabytes():
    status = Path("/proc/self/status")
    if not status.exists():
        return float("nan")
    return int(status.read_text(encoding="utf-8").split("VmHWM:")[1].split()[0]) / 1024


def measure(work, path):
    """CPU seconds, peak memory, and the longest that another thread was kept waiting."""
    start, longest = time.process_time(), 0.0
    worker = threading.Thread(target=work, args=(path,))
    worker.start()
    while worker.is_alive():
        asleep = time.perf_counter()
        time.sleep(0.02)
        longest = max(longest, time.perf_counter() - asleep - 0.02)
    return time.process_time() - start, peak_megabytes(), longest


def main():
    header, _, rows = gzip.decompress(SOURCE.read_bytes()).partition(b"\n")
    fresh = multiprocessing.get_context("spawn")
    print(f"{'':14}{'size':>6}{'CPU s':>8}{'peak MB':>9}{'longest pause s':>17}")
    with tempfile.TemporaryDirectory() as folder:
        for times in (1, 10):
            path = Path(folder) / "loans.csv"
            with path.open("wb") as file:
                file.writelines([header + b"\n", *[rows] * times])
            for work in (preview, read_table, stream, plain_pandas):
                with ProcessPoolExecutor(1, fresh) as pool:
                    seconds, memory, pause = pool.submit(measure, work, path).result()
                print(f"{work.__name__:14}{times:>5}x{seconds:8.2f}{memory:9.0f}{pause:17.2f}")


if __name__ == "__main__":
    main()
