import gzip
from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from rulegrove.models.errors import InputError
from rulegrove.services.data.reading.files import readstat_process
from rulegrove.services.data.reading.files.stored_dates import as_dates
from rulegrove.services.data.reading.tables import read_table

ROWS = 450  # More than the first read takes.
LOANS = pd.DataFrame(
    {
        "income": [1200.5, np.nan, 999.0] * (ROWS // 3),
        "home": ["Eigentümer", "rent", ""] * (ROWS // 3),
        "opened": [date(2017, 3, 4), date(1949, 12, 31), None] * (ROWS // 3),
        "job": [1, 2, 2] * (ROWS // 3),
    }
)
LABELS = {"income": "Monthly income", "job": "Occupation"}
VALUE_LABELS = {"job": {1: "Clerk", 2: "Manager"}, "income": {999: "refused", 998: "unknown"}}


@pytest.mark.parametrize("writer", ["write_sav", "write_dta", "write_xport"])
def test_values_dates_and_labels_are_read(tmp_path, writer):
    coded = {} if writer == "write_xport" else {"variable_value_labels": VALUE_LABELS}
    getattr(pyreadstat, writer)(LOANS, tmp_path / "loans", column_labels=LABELS, **coded)
    table = read_table(tmp_path / "loans")
    assert len(table) == ROWS
    assert table.column_labels == LABELS
    job = "Clerk" if coded else 1
    assert table.frame.iloc[-3].tolist() == [1200.5, "Eigentümer", pd.Timestamp(2017, 3, 4), job]
    assert table.frame["opened"][1] == pd.Timestamp(1949, 12, 31)
    assert table.frame["income"][2] == 999
    assert [column.missing for column in table.columns] == [150, 150, 150, 0]


def test_a_packed_file_opens_and_one_cut_short_is_refused(tmp_path, write):
    pyreadstat.write_sav(LOANS, tmp_path / "loans.sav")
    content = (tmp_path / "loans.sav").read_bytes()
    assert len(read_table(write(gzip.compress(content)))) == ROWS
    with pytest.raises(InputError, match="cut short"):
        read_table(write(content[:-3000]))
    with pytest.raises(InputError, match="damaged"):
        read_table(write(content[:176] + bytes(4) + content[180:]))


def test_a_transport_file_with_two_tables_is_refused(tmp_path, write):
    pyreadstat.write_xport(LOANS, tmp_path / "loans.xpt")
    content = (tmp_path / "loans.xpt").read_bytes()
    with pytest.raises(InputError, match="holds 2 tables"):
        read_table(write(content + content[240:]))


def test_a_crash_of_the_reader_does_not_end_the_program(write, monkeypatch):
    crashing = write("import os; os._exit(139)", "crashing.py")
    monkeypatch.setattr(readstat_process, "__file__", str(crashing))
    with pytest.raises(InputError, match="broke down"):
        read_table(write(b"$FL2@(#) SPSS DATA FILE"))


@pytest.mark.parametrize(
    ("count", "shown_as", "expected"),
    [
        (14609, "NLDATE8.", "1999-12-31"),
        (14609, "MMDDYYS10", "1999-12-31"),
        (86_460, "NLDATM.", "1960-01-02T00:01"),
        (86_400_000, "%tc", "1960-01-02"),
        (601, "%tm", "2010-02-01"),
        (201, "%tq", "2010-04-01"),
        (36, "MONTHS_FMT.", None),
        (36, "DOLLAR12.2", None),
    ],
)
def test_a_display_format_says_what_a_count_means(count, shown_as, expected):
    dates = as_dates(np.array([count, np.nan]), shown_as, is_spss=False)
    assert (dates if dates is None else dates[0]) == (expected and np.datetime64(expected))
