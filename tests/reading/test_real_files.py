"""Files as they were found in circulation, against counts that were taken independently."""

import pandas as pd
import pytest

from rulegrove.models.table import Kind
from rulegrove.services.data.reading.tables import preview, read_table
from rulegrove.services.data.reading.with_schema import read_with_schema
from tests.data_files import GERMAN, data_file

# Name, shape, number columns, missing cells, and an outcome with its count.
AS_SAVED = [
    ("bank-additional.csv", (4119, 21), 10, 0, ("y", "yes", 451)),
    ("german.data", (1000, 21), 8, 0, ("column 21", 2, 300)),
    ("crx.data", (690, 16), 6, 67, ("column 16", "-", 383)),
    ("ecoli.data", (336, 9), 7, 0, ("column 9", "cp", 143)),
    ("credit-g.arff", (1000, 21), 7, 0, ("class", "bad", 300)),
    ("hmeq.sas7bdat", (5960, 13), 11, 5271, ("BAD", 1, 1189)),
    (
        "default of credit card clients.xlsx",
        (30000, 25),
        25,
        0,
        ("default payment next month", 1, 6636),
    ),
    # 2,500 empty cells, 307 that say n/a and one that says N/A.
    ("LoanStats_2016Q2.csv", (4606, 99), 81, 2808, ("loan_status", "Charged Off", 14)),
    ("InFunding2StatsNew.csv", (276, 92), 69, 2172, ("id", 5768751, 1)),
    ("bankloan.csv", (700, 9), 9, 0, ("违约", 1, 183)),
]


@pytest.mark.parametrize(("name", "shape", "numbers", "missing", "outcome"), AS_SAVED)
def test_awkward_files_open_with_no_options(name, shape, numbers, missing, outcome):
    path = data_file(f"as-saved/{name}")
    table = read_table(path)
    target, bad, count = outcome
    assert table.frame.shape == shape
    assert sum(column.kind is Kind.NUMBER for column in table.columns) == numbers
    assert sum(column.missing for column in table.columns) == missing
    assert (table.frame[target] == bad).sum() == count

    again = pd.concat([chunk.frame for chunk in read_with_schema(path, table, [target])])
    assert again.reset_index(drop=True).astype(object).equals(table.frame.astype(object))


@pytest.mark.parametrize(
    ("name", "places"),
    [
        ("german.data", [2, 5, 8, 11, 13, 16, 18, 21]),
        ("crx.data", [2, 3, 8, 11, 14, 15]),
        ("ecoli.data", [2, 3, 4, 5, 6, 7, 8]),
    ],
)
def test_the_right_columns_are_numbers_without_a_header(name, places):
    table = read_table(data_file(f"as-saved/{name}"))
    numbers = [column.name for column in table.columns if column.kind is Kind.NUMBER]
    assert numbers == [f"column {place}" for place in places]


@pytest.mark.parametrize(("name", "rows"), [("crx.data", 37), ("hmeq.sas7bdat", 2596)])
def test_gaps_fall_in_the_known_number_of_rows(name, rows):
    assert read_table(data_file(f"as-saved/{name}")).frame.isna().any(axis=1).sum() == rows


def test_lending_club_notation_is_understood():
    table = read_table(data_file("as-saved/LoanStats_2016Q2.csv"))
    first = table.frame.iloc[0]
    assert (first["int_rate"], first["term"]) == (24.49, "60 months")
    assert first["issue_d"] == pd.Timestamp("2016-06-01")
    assert first["earliest_cr_line"] == pd.Timestamp("1999-10-01")
    assert (table.frame["loan_status"] == "Late (31-120 days)").sum() == 502
    assert "Total amount funded" in " ".join(table.notes)


def test_none_is_a_real_category_in_ames():
    table = read_table(data_file("regression/ames_housing.csv"))
    assert not table.frame.isna().any().any()
    assert "None" in table.frame["Misc_Feature"].cat.categories


def test_a_clean_file_reads_as_pandas_reads_it():
    table = read_table(GERMAN)
    assert table.frame.to_numpy().tolist() == pd.read_csv(GERMAN).to_numpy().tolist()
    assert table.notes == ()


def test_a_preview_reads_only_the_start():
    shown = preview(data_file("credit/lending_club_2007_2011.csv.gz"))
    assert not shown.is_whole_file
    assert 100 < len(shown.table) < 5000
    assert shown.raw[0][:3] == ("id", "member_id", "loan_amnt")
