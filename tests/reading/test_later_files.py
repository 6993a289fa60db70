from argparse import ArgumentParser
from dataclasses import replace

import pandas as pd
import pytest

from rulegrove.models.errors import InputError
from rulegrove.models.table import Kind, ReadOptions
from rulegrove.services.cli.read_options import add_read_options, read_options
from rulegrove.services.data.reading.with_schema import (
    append_test_file,
    read_with_schema,
    without_test_file,
)

PROJECT = "amount,Grade,home,opened\n1200.5,01,Own,12/25/2016\n950,02,Rent,01/13/2017\n"


@pytest.fixture
def project(read):
    return read(PROJECT, kinds={"grade": Kind.CATEGORY})


@pytest.fixture
def later(write, project):
    def later(text, reference=project, required=("amount",), encoding="utf-8"):
        (chunk,) = read_with_schema(write(text, "later.csv", encoding), reference, required)
        return chunk

    return later


def test_columns_match_in_any_order_case_separator_and_encoding(later):
    chunk = later("Ref;HOME;grade ;AMOUNT\n007; own;1.0;1.200,5\n", encoding="utf-16")
    assert chunk.frame.to_dict("records") == [{"amount": 1200.5, "Grade": "01", "home": "Own"}]
    assert chunk.raw.to_dict("list") == {
        "Ref": ["007"],
        "HOME": [" own"],
        "grade": ["1.0"],
        "AMOUNT": ["1.200,5"],
    }
    assert chunk.warnings.tolist() == [""]


def test_the_projects_choices_settle_what_is_ambiguous(later):
    chunk = later('amount,opened\n"1,234",03/04/2017\n')
    assert chunk.frame.iloc[0].tolist() == [1234, pd.Timestamp("2017-03-04")]
    assert (chunk.warnings[0], chunk.notes) == ("", ())


def test_an_ambiguous_number_from_another_kind_of_file_gets_a_warning(later):
    assert "ambiguous" in later("amount;home\n1,234;own\n").warnings[0]


def test_the_reference_needs_no_rows(later, project):
    empty = replace(project, frame=project.frame.iloc[:0])
    assert later("grade,amount\n02,5\n", empty).frame.iloc[0].tolist() == [5, "02"]


def test_unreadable_cells_are_gaps_with_a_warning_and_no_row_is_lost(later):
    chunk = later("amount,home\nlots,boat\n,own\n7,\nsee file,\n")
    assert chunk.frame["amount"].isna().tolist() == [True, True, False, True]
    assert chunk.warnings[:3].tolist() == [
        'amount: "lots" is not a number, and counts as missing',
        "",
        "",
    ]
    assert chunk.frame["home"][0] == "boat"


def test_a_row_that_spells_out_its_gaps_is_kept_and_an_empty_row_is_told(later):
    chunk = later("amount,home\n5,own\nNA,NA\n,\n7,rent")
    assert chunk.frame["amount"].isna().tolist() == [False, True, False]
    assert chunk.notes == ("Skipped 1 empty row.",)


def test_skipped_rows_are_told(later):
    chunk = later("New loans\nhome,amount\nown,5\nrent,6\nown,7\nTotal,18\n")
    assert len(chunk.frame) == 3
    assert "Total 18" in " ".join(chunk.notes)


def test_a_missing_or_doubled_column_is_named(later):
    with pytest.raises(InputError, match='lacks the column "amount"'):
        later("home,grade\nown,01\n")
    with pytest.raises(InputError, match='two columns "AMOUNT"'):
        later("amount,AMOUNT\n1,2\n")


def test_names_that_differ_only_in_case_are_not_swapped(later, read):
    reference = read("age,Age\n1,2\n")
    frame = later("Age,age\n20,10\n", reference, ()).frame
    assert frame.to_dict("records") == [{"age": 10, "Age (2)": 20}]


@pytest.mark.parametrize("text", ["own,5\n", "home,size\nown,5\n"])
def test_columns_count_by_position_if_the_project_had_no_header(later, read, text):
    frame = later(text, read("own,1,bad\nrent,2,good\nown,3,bad\n"), ["column 2"]).frame
    assert frame.to_dict("records") == [{"column 1": "own", "column 2": 5}]


def test_a_long_file_comes_in_order_and_keeps_its_decimal_mark(write, project, small_blocks):
    rows = "".join(f"{n},000;own\n" for n in range(1, 300))
    chunks = list(read_with_schema(write("amount;home\n0,5;own\n" + rows), project, ["amount"]))
    assert len(chunks) > 5
    assert [x for chunk in chunks for x in chunk.frame["amount"]] == [0.5, *range(1, 300)]


def test_a_test_file_is_appended_replaced_and_removed(write, project):
    first = append_test_file(project, write("home,amount,grade\nOWN,1,01\nboat,2,03\n", "a.csv"))
    assert first.frame["home"].tolist() == ["Own", "Rent", "Own", "boat"]
    assert (first.second_file_rows, first.find_column("opened").missing) == (2, 2)
    second = append_test_file(first, write("home,amount,grade\n,9,02\n", "b.csv"))
    assert second.frame["amount"].tolist() == [1200.5, 950, 9]
    alone = without_test_file(first)
    assert alone.frame.equals(project.frame)
    assert (alone.columns, alone.notes) == (project.columns, project.notes)


def test_the_flags_give_the_options():
    parser = ArgumentParser()
    add_read_options(parser)
    flags = "--separator tab --decimal comma --header-row 0 --kind a=b=TEXT --date-order mdy"
    assert read_options(parser.parse_args([])) == ReadOptions()
    assert read_options(parser.parse_args(flags.split())) == ReadOptions(
        separator="\t", decimal=",", header_row=0, date_order="mdy", kinds={"a=b": Kind.TEXT}
    )


def test_percentages_on_one_side_only_get_a_warning(later, read):
    in_percent = read("n,amount\n1,13.5%\n2,7%\n")
    assert "may be a fraction" in later("n,amount\n1,0.135\n", in_percent).warnings[0]
    assert later("n,amount\n1,13.5\n2,0.5%\n", in_percent).warnings.tolist() == ["", ""]
    assert "face value" in later("home,amount\nown,13.5%\n").warnings[0]


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-16"])
def test_a_later_file_may_be_in_the_encoding_chosen_for_the_project(later, read, encoding):
    reference = read("amount,home\n1,аренда\n2,своё\n".encode("cp1251"), encoding="cp1251")
    chunk = later("amount,home\n5,аренда\n", reference, encoding=encoding)
    assert chunk.frame["home"].tolist() == ["аренда"]


def test_a_test_file_may_lack_an_unused_column_and_its_new_labels_are_told(write, project):
    table = append_test_file(
        project, write("home,amount\nOWN,1\nboat,2\n", "a.csv"), unused=["Grade"]
    )
    assert table.frame["Grade"].isna().tolist() == [False, False, True, True]
    assert table.notes[-1].endswith('"home" has labels that loans.csv lacks: "boat".')
