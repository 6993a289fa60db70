"""Values that mean something other than their bare text or number."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from rulegrove.models.dictionary import Dictionary, Entry
from rulegrove.models.errors import InputError
from rulegrove.models.table import Kind, ReadOptions
from rulegrove.services.cli.parser import run_command
from rulegrove.services.data.dictionary import dictionary_sheet, read_dictionary
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.data.reading.with_schema import read_with_schema
from rulegrove.services.data.tables_out import write_table
from tests.tables import table_of


def later(path, reference, **more):
    (chunk,) = read_with_schema(path, reference, list(reference.frame), **more)
    return chunk.frame


@pytest.mark.parametrize(
    "sign", ["S/ ", "S/.", "B/. ", "RD$", "$U ", "Rp ", "RM", "KSh ", "COP ", "R ", "Q", "BOB "]
)
def test_an_amount_with_a_currency_sign_is_a_number(column, sign):
    table = column(f"{sign}1,234.50", f"{sign}950", f"-{sign}12.25")
    assert table.frame["x"].tolist() == [1234.5, 950, -12.25]


@pytest.mark.parametrize(
    "cells", [("R1", "R2", "R3"), ("Q 1", "Q 2", "Q 3"), ("E11.65", "I10.00", "E11.90")]
)
def test_letters_before_a_code_are_no_currency(column, cells):
    assert column(*cells).frame["x"].tolist() == list(cells)


def test_a_later_amount_needs_no_proof_of_its_currency(column, write):
    reference = column("R 1,234.50", "R 950")
    assert later(write("n,x\n1,R 75\n", "b.csv"), reference)["x"].tolist() == [75]


@pytest.mark.parametrize("name", ["apply_month", "safra", "申请月份", "account_opened"])
def test_years_and_months_in_digits_are_dates_under_any_name(column, name):
    dates = column(202108, 202201, 202112, 0, name=name).frame[name]
    assert dates[:3].tolist() == [*pd.to_datetime(["2021-08-01", "2022-01-01", "2021-12-01"])]
    assert column(20210831, 20220105, name=name).columns[1].kind is Kind.DATE


@pytest.mark.parametrize(
    ("name", "cells"), [("x", (200001, 200012, 201500)), ("loan_id", (200001, 200002, 200003))]
)
def test_other_numbers_of_six_digits_stay_numbers(column, name, cells):
    assert column(*cells, name=name).frame[name].tolist() == list(cells)


def test_a_birth_with_a_short_year_is_not_in_the_future(column):
    for name, first in (("date_of_birth", 1944), ("maturity", 2044)):
        dates = column("29/02/44", "13/05/80", "13/05/01", name=name).frame[name]
        assert dates.dt.year.tolist() == [first, 1980, 2001] and dates[0].day == 29


def sav(path, labels, **columns):
    pyreadstat.write_sav(pd.DataFrame(columns), path, variable_value_labels=labels)
    return path


def test_the_whole_column_says_whether_value_labels_replace_its_codes(tmp_path):
    labels = {"late": {0: "None", 99: "Not asked"}, "job": {1: "Clerk", 2: "Nurse"}}
    late, job = np.r_[np.zeros(250), np.full(10, np.nan), 1:6], np.resize([1.0, 2], 265)
    table = read_table(sav(tmp_path / "a.sav", labels, late=late, job=job))
    np.testing.assert_array_equal(table.frame["late"], late)
    assert table.frame["job"][:2].tolist() == ["Clerk", "Nurse"]
    few = sav(tmp_path / "b.sav", labels, late=[0.0, 0.0], job=[2.0, 7.0])
    assert later(few, table).to_dict("list") == {"late": [0, 0], "job": ["Nurse", "7"]}
    by_codes = table_of(late=[0, 1], job=["1", "2"])
    assert later(few, by_codes)["job"].tolist() == ["2", "7"]


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_a_length_of_time_is_a_number_of_days(tmp_path, unit):
    tenure = pd.to_timedelta([346, 0.5, None], "D").as_unit(unit)
    pd.DataFrame({"tenure": tenure}).to_parquet(path := tmp_path / "a.parquet")
    table = read_table(path)
    for frame in (table.frame, later(path, table)):
        np.testing.assert_array_equal(frame["tenure"], [346, 0.5, np.nan])
    if unit == "us":  # The rules of an earlier release's project test microseconds.
        assert later(path, replace(table, reads_days=False))["tenure"][1] == 43_200e6


@pytest.mark.parametrize("line", [",-,-", "---,------,----", "–,–,", "===,===,==="])
def test_a_row_of_dashes_is_no_applicant(read, write, line):
    table = read(f"id,income,job\n{line}\nA,5,own\n{line}\nB,-,rent\n")
    assert table.frame["id"].tolist() == ["A", "B"]
    assert len(later(write(f"id,income,job\n{line}\nC,7,own\n", "b.csv"), table)) == 1


def test_a_reading_that_nobody_previews_is_not_guessed(read, write):
    path = write("n;x\n1;1,234\n2;2,500\n", "b.csv")
    with pytest.raises(InputError, match="ambiguous") as refusal:
        read_table(path, must_settle=bool)
    assert refusal.value.flags == "Give --decimal point or --decimal comma."
    with pytest.raises(InputError, match="ambiguous"):
        later(path, table_of(n=[1], x=[2]), must_settle=True)
    settled = read_table(path, ReadOptions(decimal=","), must_settle=bool)
    assert settled.frame["x"].tolist() == [1.234, 2.5]
    quoted = write('n,x\n1,"1,234"\n2,"2,500"\n', "c.csv")
    assert read_table(quoted, must_settle=bool).frame["x"].tolist() == [1234, 2500]


def test_fit_stops_for_ambiguous_dates_only_if_it_needs_them(write, tmp_path, capsys):
    rows = "".join(f"{2 + n % 9}/{3 + n % 7}/2020,{n},{n % 2}\n" for n in range(40))
    fit = ["fit", str(write(f"opened,x,bad\n{rows}")), "--target", "nothing"]
    fit += ["--out", str(tmp_path / "p.grove")]
    assert run_command(fit) == 2 and "no column" in capsys.readouterr().err  # It came further.
    assert run_command([*fit, "--split-by", "Opened"]) == 2
    assert "--date-order dmy or --date-order mdy" in capsys.readouterr().err


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_dictionary_reads_back_whatever_its_names(tmp_path, suffix):
    names = ["=SUM(1)", "-debt", "@home", "NA", "007"]
    table = table_of({name: [1] for name in names})
    entries = tuple(Entry(name, f"+ {name}", code="NA") for name in names)
    write_table(dictionary_sheet(table, Dictionary(entries)), path := tmp_path / f"d.{suffix}")
    sheet = read_dictionary(path, table, Dictionary(()))
    assert (sheet.entries, sheet.notes) == (entries, ())
