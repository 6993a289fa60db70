import csv
import io

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rulegrove.models.errors import InputError
from rulegrove.models.table import Kind
from rulegrove.services.data.reading.tables import preview, read_table

HEADER = "amount,rate,home,bad\n"
ROWS = "1200,0.5,own,no\n950,1.25,rent,yes\n30000,12,own,no\n4000,7.5,rent,no\n700,3,own,yes\n"
CLEAN = HEADER + ROWS
EXPECTED = pd.read_csv(io.StringIO(CLEAN))

SAME_TABLE = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "runs of spaces": CLEAN.replace(",", "   "),
    "spaces and decimal commas": CLEAN.replace(",", " ").replace(".", ","),
    "spaces after commas": CLEAN.replace(",", ", ").replace("own", '"own"'),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "a title": "Loans, as of March\n\n" + CLEAN,
    "a title with separators": "Loan book,,,\n,,,\n" + CLEAN,
    "export details": "Exported,2020-01-31\nBy,Risk\n\n" + CLEAN,
    "a separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "codes above the names": "X1,X2,X3,Y\n" + CLEAN,
    "groups above the names": "Loan,Loan,Client,Client\n" + CLEAN,
    "units below the names": HEADER + "EUR,%,,\n" + ROWS,
    "empty rows": CLEAN.replace("950", ",,,\n\n  \n950") + ",,,\n\n",
    "totals": CLEAN + "Total,24.25,,\n",
    "totals and averages": CLEAN + "Total,24.25,,\nAverage,4.85,,\nCount,5,,\n",
    "a database's printout": (HEADER + "----,----,---,---\n" + ROWS).replace(",", "  ")
    + "\n(5 rows affected)\n",
    "a line of control characters": CLEAN + "\x01\n",
    "sums without a label": CLEAN + "36850,24.25,,\n",
    "a remark below": CLEAN + "\n(5 rows affected)\n",
    "a section title": CLEAN.replace("4000", "Loans that do not meet the policy\n4000"),
    "the header again": CLEAN.replace("4000", HEADER + "4000"),
    "a separator after each row": CLEAN.replace("\n", ",\n"),
    "a separator after the data only": HEADER + ROWS.replace("\n", ",\n"),
    "a separator after the header only": HEADER.replace("\n", ",\n") + ROWS,
    "an empty first column": "".join("," + line for line in CLEAN.splitlines(True)),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_gives_the_clean_table(read, form):
    frame = read(SAME_TABLE[form]).frame
    assert list(frame) == list(EXPECTED)
    assert frame.to_numpy().tolist() == EXPECTED.to_numpy().tolist()


@pytest.mark.parametrize("form", SAME_TABLE)
def test_the_options_as_understood_read_the_file_the_same_way(write, form):
    path = write(SAME_TABLE[form])
    table = read_table(path)
    assert read_table(path, table.options).frame.equals(table.frame)


def test_what_was_skipped_is_named_by_row(read):
    notes = " ".join(read("Loan book\n" + CLEAN + "\nTotal,24.25,,\n").notes)
    assert 'row 1 ("Loan book")' in notes
    assert "1 empty row" in notes
    assert 'row 9 ("Total 24.25")' in notes


def test_columns_are_numbered_without_a_header(read):
    table = read(ROWS)
    assert list(table.frame) == ["column 1", "column 2", "column 3", "column 4"]
    assert (len(table), table.options.header_row) == (5, 0)


@pytest.mark.parametrize(
    "header", ["id,2019,2020,2021", "0,1,2,3", "id,Jan-2020,Feb-2020,Mar-2020", "a,,,d"]
)
def test_unusual_names_are_still_a_header(read, header):
    table = read(header + "\n7,5,9,4\n8,6,2,2\n9,3,3,8\n")
    assert (len(table), table.options.header_row) == (3, 1)


def test_a_first_row_full_of_gaps_or_slips_is_still_data(read):
    assert len(read(HEADER + ",,,no\n" + ROWS)) == 6
    assert len(read(HEADER + "tbd,tbd,own,no\n" + ROWS)) == 6
    assert len(read("1200,,,\n" + ROWS, header_row=0)) == 6


def test_groups_above_a_narrow_header_are_skipped(read):
    table = read("Details,Values,\nhome,amount,bad\nown,5,no\nrent,6,yes\n")
    assert list(table.frame) == ["home", "amount", "bad"]


@pytest.mark.parametrize("end", ["", "\r", "\r\n"])
def test_a_lone_row_is_read_however_it_ends(write, end):
    shown = preview(write("a,b\r1,2" + end))
    assert (len(shown.raw), len(shown.table), shown.is_whole_file) == (2, 1, True)


def test_subtotals_among_labelled_rows_are_skipped(read):
    table = read("id,home,debt\nL1,own,1\nL2,rent,1\nSubtotal,,2\n#3,,\nTotal loans,,2\n")
    assert table.frame["id"].tolist() == ["L1", "L2", "#3"]


def test_a_firm_or_a_label_called_total_is_data(read):
    assert len(read("firm,debt\nAcme,1\nBolt,5\nCorn,2\nTotal Oil,4\n")) == 4
    assert len(read("cover,debt\nTotal,1\nPart,5\nPart,2\nTotal,4\n")) == 4


def test_the_header_row_can_be_given(read):
    assert next(iter(read("X1,X2,X3,Y\n" + CLEAN, header_row=1).frame)) == "X1"
    assert len(read(CLEAN, header_row=0)) == 6


def test_names_are_unique_in_any_letter_case(read):
    table = read("age, Age ,,age (2)\n1,2,3,4\n5,6,7,8\n")
    assert list(table.frame) == ["age", "Age (3)", "column 3", "age (2)"]


@pytest.mark.parametrize(
    ("text", "values"),
    [("x\n1,5\n2,5\n", [1.5, 2.5]), ("x\nAnn Lee\nBo Ray\n", ["Ann Lee", "Bo Ray"])],
)
def test_a_single_column_is_not_split(read, text, values):
    assert read(text).frame["x"].tolist() == values


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("utf-8-sig", "Müller"),
        ("utf-16", "违约"),
        ("utf-16", "plain"),
        ("utf-8", "46 ℃ −4 ✅"),
        ("gbk", "信用卡负债"),
        ("gbk", "北京"),
        *(("cp1252", word) for word in ("Müller", "für", "São João", "it’s", "Peña", "café £")),
        *(("cp1252", word) for word in ("Zürich", "Maße für Größe", "Köln", "Niño", "é", "£ 5")),
    ],
)
def test_usual_encodings_need_no_option(write, encoding, word):
    table = read_table(write(CLEAN.replace("rent", word), encoding=encoding))
    assert list(table.frame) == list(EXPECTED)
    assert table.frame["home"][1] == word


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file_is_read(write, small_blocks, encoding):
    table = read_table(write(HEADER + ROWS * 50 + "1,2,Eigentümer,no\n", encoding=encoding))
    assert table.frame["home"].iloc[-1] == "Eigentümer"


def test_another_encoding_can_be_given(read):
    table = read(CLEAN.replace("rent", "аренда").encode("cp1251"), encoding="cp1251")
    assert table.frame["home"][1] == "аренда"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        (HEADER, "no rows"),
        (HEADER + ",,,\n", "no rows"),
        (bytes(range(256)) * 20, "Save it as CSV"),
        (bytes(5000), "not a table"),
        (b"%PDF-1.7\n1 0 obj", "not a table"),
        ("<html><table><tr><td>1", "web page"),
        (CLEAN + "800,2", "Row 7 .* 2 cells"),
        (CLEAN + "80", "Row 7 .* 1 cell"),
        (CLEAN.replace("1.25", "1,25"), "Row 3 .* 5 cells"),
        (CLEAN.replace("1.25,rent,yes", "1,25,rent,"), "Row 3 .* 5 cells"),
        (HEADER + ROWS.replace("\n", ",9\n"), "Row 2 .* 5 cells"),
        (CLEAN.replace("rent,yes", '"rent,yes'), "Row 3 .* not closed"),
        (CLEAN.replace("rent,yes", '"rent,yes').replace("rent,no", '"rent",no'), "Row 3 .* closed"),
        (CLEAN + '1,2,own,"n', "Row 7 .* not closed"),
    ],
)
def test_bad_files_get_one_plain_line(read, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(content)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"encoding": "klingon"}, "no encoding"),
        ({"encoding": "zip"}, "no encoding"),
        ({"encoding": "utf-32"}, "encoding can be chosen"),
        ({"separator": "ab"}, "cannot separate"),
        ({"header_row": 99}, "header row can be chosen"),
        ({"kinds": {"nope": Kind.TEXT}}, 'no column "nope"'),
    ],
)
def test_bad_options_are_named(read, options, cause):
    with pytest.raises(InputError, match=cause):
        read(CLEAN, **options)


def test_folders_and_missing_files_are_named(tmp_path):
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="no file"):
        read_table(tmp_path / "gone.csv")


def test_a_preview_shows_the_rows_of_a_file_that_cannot_be_read(write):
    shown = preview(write(CLEAN + "800,2"))
    assert shown.table is None
    assert "Row 7" in shown.problem
    assert shown.raw[6] == ("800", "2")


@settings(derandomize=True, max_examples=60, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.text('ab ,;"\né', max_size=40), min_size=1, max_size=40))
def test_any_quoted_text_survives_the_edges_of_blocks(read, small_blocks, texts):
    written = io.StringIO()
    rows = [(place, f"<{text}>") for place, text in enumerate(texts)]
    csv.writer(written).writerows([("n", "text"), *rows])
    table = read(written.getvalue(), separator=",", header_row=1, kinds={"text": Kind.TEXT})
    assert list(table.frame.itertuples(index=False)) == rows
