import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rulegrove.models.table import Kind
from rulegrove.services.data.reading.tables import preview

NAN = np.nan


def kind(table):
    return table.columns[1].kind


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,56", "7,5", "1.000"], [1234.56, 7.5, 1000]),
        (["1,234.56", "7.5", "1,000"], [1234.56, 7.5, 1000]),
        (["1\xa0234,5", "1'000", "12"], [1234.5, 1000, 12]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["13.5%", "7 %"], [13.5, 7]),
        (["$1,200.50", "-$3", "$-4", "($5.00)", "$ -"], [1200.5, -3, -4, -5, NAN]),
        (["1.200,50 €", "EUR 3"], [1200.5, 3]),
        (["(200)", "200-", "−200", "+200", "２００"], [-200, -200, -200, 200, 200]),
        (["1e3", "2.5E-1", ".5", "5."], [1000, 0.25, 0.5, 5]),
        (["1", "NA", "n/a", "?", "NULL", " ", "-", ".", "None", "#N/A"], [1] + [NAN] * 9),
        (["1", "2", "3", "inf", "1e999"], [1, 2, 3, float("inf"), NAN]),
        (["0.1234567890123456", "0.30000000000000004"], [0.1234567890123456, 0.1 + 0.2]),
        ([f"{n} months" for n in range(20)], range(20)),
    ],
)
def test_numbers_as_people_write_them(column, cells, values):
    table = column(*cells)
    assert kind(table) is Kind.NUMBER
    assert_array_equal(table.frame["x"], values)


def test_a_few_unreadable_cells_are_reported_by_row(column):
    table = column(*range(30), "#DIV/0!", "about 12", "12 m", "1,2,3")
    assert kind(table) is Kind.NUMBER
    assert table.columns[1].missing == 4
    assert 'row 32 ("#DIV/0!"), row 33 ("about 12"), row 34 ("12 m")' in table.notes[0]


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1", "2"] * 30 + ["3+"],
        ["1", "2", "3", "X"] * 9,
        ["36 months", "60 months"] * 9,
        ["10-12", "1-3", "4-9"] * 9,
        ["may", "jun"] * 9,
    ],
)
def test_scales_and_bands_stay_labels(column, cells):
    assert column(*cells).frame["x"].tolist() == cells


def test_an_ambiguous_number_is_named_and_can_be_settled(column, write):
    table = column("1,234", "5,678")
    assert '"1,234" in column "x" is ambiguous' in table.notes[0]
    assert "decimal mark can be chosen" in table.notes[0]
    assert column("1,234", decimal=".").frame["x"][0] == 1234
    assert column("1,234", decimal=",").frame["x"][0] == 1.234
    assert column("1,234", decimal=",").notes == ()
    (question,) = preview(write("n;x\n1;1,234\n")).questions
    assert question.answers == {".": "1234", ",": "1.234 with decimals"}


def test_other_columns_settle_an_ambiguous_one(read):
    table = read("a;b;c;d\n1.234;2,5;03/04/2017;12/25/2017\n")
    assert (table.frame["a"][0], table.frame["c"][0]) == (1234, pd.Timestamp("2017-03-04"))
    assert table.notes == ()


def test_three_decimals_between_commas_raise_no_question(read):
    table = read("a,b\n1.234,950\n2.345,3\n")
    assert (table.frame["a"][0], table.notes) == (1.234, ())


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *(
            (cell, "2017-03-24")
            for cell in (
                *("2017-03-24", "2017/3/24", "24/03/2017", "3/24/2017", "24.03.2017"),
                *("24 Mar 2017", "24-Mar-17", "March 24th, 2017", "24MAR2017", "24. März 2017"),
                *("2017年3月24日", "Fri, 24 Mar 2017", "24MAR2017:00:00:00"),
            )
        ),
        ("3/24/99", "1999-03-24"),
        *((cell, "2007-07-01") for cell in ("Q3 2007", "2007Q3", "2007-Q3")),
        *((cell, "2017-03-01") for cell in ("Mar-2017", "Mar-17", "17-Mar", "2017-03", "03/2017")),
        ("2017-03-24T13:05:09.5Z", "2017-03-24 13:05:09.5"),
        ("3/24/2017 1:05 PM", "2017-03-24 13:05"),
        ("3/24/2017 12:05 AM", "2017-03-24 00:05"),
        ("9999-12-31", "9999-12-31"),
    ],
)
def test_dates_in_the_usual_spellings(column, cell, moment):
    assert column(cell).frame["x"][0] == pd.Timestamp(moment)


def test_an_impossible_date_is_reported(column):
    table = column("2017-01-31", "2017-03-01", "2017-02-30")
    assert table.frame["x"].isna().tolist() == [False, False, True]
    assert "row 4" in table.notes[0]


def test_an_ambiguous_date_is_named_and_can_be_settled(column):
    assert "3 April 2017 or 4 March 2017" in column("03/04/2017").notes[0]
    assert "date order can be chosen" in column("03/04/2017").notes[0]
    assert column("03/04/2017", date_order="mdy").frame["x"][0] == pd.Timestamp("2017-03-04")
    assert column("03/04/05", date_order="ymd").frame["x"][0] == pd.Timestamp("2003-04-05")


@pytest.mark.parametrize("cell", ["20170304", "42798"])
def test_digits_are_a_date_only_under_a_name_that_says_so(column, cell):
    assert column(cell, name="OpenDate").frame["OpenDate"][0] == pd.Timestamp("2017-03-04")
    assert kind(column(cell, name="income")) is Kind.NUMBER


def test_a_label_has_one_spelling_its_commonest(column):
    labels = column("Yes", "yes", "YES ", " yes", "None", "unknown", "-", "n/a").frame["x"]
    assert labels[:7].tolist() == ["yes"] * 4 + ["None", "unknown", "-"]
    assert labels.isna().sum() == 1


def test_invisible_differences_make_no_new_label(column):
    labels = column("own café", "own\xa0café", "own cafe\u0301", "own café\x00").frame["x"]
    assert labels.tolist() == ["own café"] * 4


def test_na_is_a_place_among_places(column):
    assert column("EMEA", "NA", "APAC").columns[1].missing == 0
    assert column("own", "NA", "rent").columns[1].missing == 1


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", ["000123", "000124", "100125"]),
        ("zip", ["02134", "02134", "10001", "10001"]),
        ("x", ["12345678901234567", "12345678901234568"]),
    ],
)
def test_identifiers_keep_every_digit(column, name, cells):
    assert column(*cells, name=name).frame[name].tolist() == cells


def test_codes_guarded_for_excel_are_unwrapped(read):
    assert read('zip,n\n="00123",1\n="00124",2\n').frame["zip"].tolist() == ["00123", "00124"]


def test_nearly_all_distinct_words_are_text(column):
    assert kind(column(*(f"L{n}" for n in range(50)))) is Kind.TEXT
    assert kind(column(*(f"L{n % 25}" for n in range(200)))) is Kind.CATEGORY


def test_a_kind_can_be_given_in_any_letter_case(column):
    labels = column("1", "1.0", "2", kinds={"X": Kind.CATEGORY}).frame["x"]
    assert labels.tolist() == ["1", "1", "2"]
    assert column("36 months", "60 months", kinds={"x": Kind.NUMBER}).frame["x"].sum() == 96
