import gc
import signal
import subprocess
import sys
import tempfile
import time

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from rulegrove.models.errors import InputError
from rulegrove.models.rules import Combination, Interval, Rule, RuleSet
from rulegrove.services.data.tables_out import write_table
from rulegrove.services.policy.deciding.score_file import score_file
from rulegrove.services.projects.grove import save_project
from rulegrove.services.runtime.progress import Progress
from tests.data_files import GERMAN, ROOT
from tests.exporting.awkward import with_rules

LARGE = RuleSet((Rule("R1", (Interval("credit_amount", low=1000),), True, 20),), Combination.POINTS)
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and signals")


def scored(project, folder, text):
    (folder / "in.csv").write_text(text)
    done = score_file(with_rules(project, LARGE), folder / "in.csv", folder / "o.xlsx", Progress())
    head, *rows = CalamineWorkbook.from_path(folder / "o.xlsx").get_sheet_by_index(0).to_python()
    return pd.DataFrame(rows, columns=head, dtype=object), done


def test_numbers_are_written_as_they_were_scored(german_points, tmp_path):
    text = (
        "credit_amount;age_in_years;fee;purpose;code\n"
        "1.100;30,5;2.500;1.10;007\n950;n/a;12,5;2.20;012\n12.345;41;;3.30;100\n"
    )
    sheet, _ = scored(german_points, tmp_path, text)
    assert sheet["credit_amount"].tolist() == [1100, 950, 12345]
    assert sheet["score"].tolist() == [20, 0, 20]
    assert sheet["age_in_years"].tolist() == [30.5, "n/a", 41]
    assert sheet["fee"].tolist() == [2500, 12.5, ""]
    assert sheet["purpose"].tolist() == ["1.10", "2.20", "3.30"]
    assert sheet["code"].tolist() == ["007", "012", "100"]


def test_a_cell_too_long_for_excel_is_reported(german_points, tmp_path):
    sheet, done = scored(german_points, tmp_path, f"credit_amount,memo\n5,{'x' * 40_000}\n6,ok\n")
    assert [len(memo) for memo in sheet["memo"]] == [32_767, 2]
    assert any('1 cell of "memo"' in note and "32,767" in note for note in done.notes)
    with pytest.raises(InputError, match='Row 1 of "memo"'):
        write_table(pd.DataFrame({"memo": ["x" * 40_000]}), tmp_path / "table.xlsx")


def test_a_sheet_past_the_limit_of_plain_zip_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr("zipfile.ZIP64_LIMIT", 2_000)
    write_table(pd.DataFrame({"n": range(500)}), tmp_path / "table.xlsx")
    rows = CalamineWorkbook.from_path(tmp_path / "table.xlsx").get_sheet_by_index(0).to_python()
    assert rows[1:] == [[n] for n in range(500)]


@on_posix
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("room", [1_000, 6_000, 60_000])
def test_a_full_disk_is_named_and_no_rows_are_left(tmp_path, monkeypatch, room):
    import resource

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    frame = pd.DataFrame({"n": range(room // 100 if room < 10_000 else 5_000)})
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match="Cannot write"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
        try:
            write_table(frame, tmp_path / "table.xlsx")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
    gc.collect()  # A file left open would complain now.
    assert not list(tmp_path.iterdir())


@on_posix
def test_a_command_that_is_ended_leaves_no_rows(german_points, tmp_path, monkeypatch):
    header, rows = GERMAN.read_bytes().split(b"\n", 1)
    (source := tmp_path / "in.csv").write_bytes(header + b"\n" + rows * 10)
    save_project(german_points, project := tmp_path / "p.grove")
    (folder := tmp_path / "out").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    arguments = ["score", project, source, "--no-forest", "--out", folder / "o.xlsx"]
    command = [sys.executable, ROOT / "main.py", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not any(f.stat().st_size for f in folder.glob("*/*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
        assert b"Interrupted" in process.communicate()[1]
    assert not list(folder.iterdir())
