"""A file of many chunks, which are scored side by side."""

import csv
import subprocess
import sys
import time

import pytest

from rulegrove.services.policy.deciding.score_file import score_file
from rulegrove.services.projects.grove import save_project
from rulegrove.services.runtime.background import work_in_parallel
from rulegrove.services.runtime.progress import Progress
from tests.data_files import GERMAN, ROOT
from tests.deciding.test_score_file import as_text

NOTES = {
    "plain": "plain",
    "Peña": "Peña",
    "-5.5": "-5.5",
    "2020-01-31": "2020-01-31",
    "-2+A1": "'-2+A1",
    "=A1": "'=A1",
    "@sum": "'@sum",
    "a;=A1": '"a;=A1"',
    "a\t=A1": '"a\t=A1"',
    'say "no", twice': '"say ""no"", twice"',
}


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr("rulegrove.services.data.reading.files.unpacking.BLOCK_BYTES", 4096)
    monkeypatch.setattr("rulegrove.services.data.reading.files.source.MERGED_ROWS", 20)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_plain_lines_and_quoted_ones_are_written_alike(
    german_points, small_chunks, tmp_path, line_end
):
    rows = as_text(GERMAN).replace(r'[,;"]', "", regex=True).head(40 * len(NOTES))
    rows.insert(0, "note", "")
    rows.loc[5::40, "note"] = list(NOTES)
    written = []
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
        rows.to_csv(tmp_path / "in.csv", index=False, quoting=quoting, lineterminator=line_end)
        score_file(german_points, tmp_path / "in.csv", tmp_path / "out.csv", Progress())
        written.append((tmp_path / "out.csv").read_text("utf-8-sig"))
    assert written[0] == written[1]
    for line, wanted in zip(written[0].splitlines()[6::40], NOTES.values(), strict=True):
        assert line.startswith(f"{wanted},")
    assert as_text(tmp_path / "out.csv")[list(rows)[1:]].equals(rows.drop(columns="note"))


def test_chunks_change_no_result(german_points, tmp_path, request):
    whole = score_file(german_points, GERMAN, tmp_path / "whole.csv", Progress())
    request.getfixturevalue("small_chunks")
    parts = score_file(german_points, GERMAN, tmp_path / "parts.csv", Progress())
    assert (tmp_path / "parts.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()
    assert parts.summary == whole.summary


def test_items_are_finished_in_order_and_none_after_a_failure():
    taken, finished = [], []

    def items():
        for item in range(100):
            taken.append(item)
            yield item

    def work(item):
        time.sleep(0.02 * (item % 2 == 0))  # So that later items overtake earlier ones.
        return 1 / (item - 6)

    with pytest.raises(ZeroDivisionError):
        work_in_parallel(items(), work, lambda item, _: finished.append(item), Progress())
    assert finished == [0, 1, 2, 3, 4, 5]
    assert len(taken) <= 9


def test_scoring_loads_no_library_that_it_has_no_use_for(german_points, tmp_path):
    save_project(german_points, tmp_path / "p.grove")
    command = [ROOT / "main.py", "score", tmp_path / "p.grove", GERMAN, "--out", tmp_path / "o.csv"]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *command], capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pandas" in loaded
    assert not loaded & {"sqlglot", "sklearn", "scipy", "PySide6"}
