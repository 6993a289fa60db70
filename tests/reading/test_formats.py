import datetime
import decimal
import gzip
import zipfile
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter

from rulegrove.models.errors import InputError
from rulegrove.models.table import Kind, ReadOptions
from rulegrove.services.data.reading import limits
from rulegrove.services.data.reading.tables import preview, read_table
from rulegrove.services.data.reading.with_schema import read_with_schema
from rulegrove.services.runtime.progress import Cancelled, Progress
from tests.data_files import GERMAN, ROOT, data_file

LOANS = [["amount", "home"], *([100 * n + 0.5, "own"] for n in range(9))]


def workbook(path, sheets, corner=(0, 0)):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(corner[0] + place, corner[1], row)
    return path


def archive(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return path


def ods(path, rows):
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{name}="{urn}:{name}:1.0"' for name in ("office", "table", "text"))

    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{escape(value)}</text:p>'
        return f'<table:table-cell office:value-type="float" office:value="{value}">'

    lines = ("".join(cell(value) + "</table:table-cell>" for value in row) for row in rows)
    table = "".join(f"<table:table-row>{line}</table:table-row>" for line in lines)
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": f'<manifest:manifest xmlns:manifest="{urn}:manifest:1.0"/>',
        "content.xml": f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Loans">{table}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>",
    }
    return archive(path, members)


def german_as(form, folder):
    frame, path = pd.read_csv(GERMAN), folder / f"german.{form}"
    rows = [list(frame), *frame.to_numpy().tolist()]
    if form == "gz":
        path.write_bytes(gzip.compress(GERMAN.read_bytes()))
    elif form == "zip":
        archive(path, {"readme.txt": "Loans", "__MACOSX/._g": "", "g.csv": GERMAN.read_bytes()})
    elif form == "xlsx.zip":
        archive(path, {"g.xlsx": german_as("xlsx", folder).read_bytes()})
    elif form == "parquet":
        frame.to_parquet(path)
    elif form == "ods":
        ods(path, rows)
    else:
        workbook(path, {"Loans": rows})
    return path


FORMS = ["gz", "zip", "xlsx", "xlsx.zip", "ods", "parquet"]


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_table_under_any_extension(tmp_path, form):
    path = german_as(form, tmp_path).rename(tmp_path / "german.xls")
    assert read_table(path).frame.equals(read_table(GERMAN).frame)


@pytest.mark.parametrize("form", FORMS)
def test_a_file_cut_short_is_refused(tmp_path, form):
    path = german_as(form, tmp_path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="cut short"):
        read_table(path)


@pytest.mark.parametrize("size", [100, 2000, 70_000, 300_000])
def test_a_sas_file_cut_short_is_refused(write, size):
    with pytest.raises(InputError, match="cut short"):
        read_table(write(data_file("as-saved/hmeq.sas7bdat").read_bytes()[:size]))


def test_a_binary_workbook_of_excel_97_is_read_and_refused_if_cut_short(write):
    path = ROOT / "tests/reading/fixtures/loans.xls"
    frame = read_table(path).frame
    assert list(frame) == ["loan id", "收入", "rate", "opened", "home"]
    assert frame.iloc[0].tolist() == [
        "007",
        1200.5,
        0.135,
        pd.Timestamp("2017-03-04"),
        "Eigentümer",
    ]
    assert frame["收入"].isna().tolist() == [False, True, False]
    with pytest.raises(InputError, match="cut short"):
        read_table(write(path.read_bytes()[:2000]))


@pytest.mark.parametrize("lost", ["xl/_rels/workbook.xml.rels", "xl/worksheets/sheet1.xml"])
def test_a_workbook_that_lacks_a_part_is_refused(tmp_path, lost):
    with zipfile.ZipFile(workbook(tmp_path / "a.xlsx", {"Loans": LOANS})) as whole:
        parts = {name: whole.read(name) for name in whole.namelist() if name != lost}
    with pytest.raises(InputError, match="damaged"):
        read_table(archive(tmp_path / "b.xlsx", parts))


def test_the_sheet_with_the_data_is_found_and_another_can_be_chosen(tmp_path):
    sheets = {"Cover": [["Loan book"]], "Empty": [], "2019": LOANS[:-2], "2020": LOANS}
    path = workbook(tmp_path / "book.xlsx", sheets, corner=(2, 1))
    table = read_table(path)
    assert (table.options.sheet, table.options.header_row, len(table)) == ("2019", 3, 7)
    assert list(table.frame) == ["amount", "home"]
    assert preview(path).sheets == tuple(sheets)
    assert len(read_table(path, ReadOptions(sheet="2020"))) == 9
    for sheet, cause in (("2021", "has no sheet"), ("empty", "is empty")):
        with pytest.raises(InputError, match=cause):
            read_table(path, ReadOptions(sheet=sheet))


def test_a_stored_number_is_not_reread_by_the_decimal_mark_of_text(tmp_path):
    day = datetime.date(2017, 3, 4)
    rows = [["x", "day", "flag"], [1.234, day, True], ["2.000,5", day, False], ["1.234", day, True]]
    frame = read_table(workbook(tmp_path / "book.xlsx", {"a": rows})).frame
    assert frame["x"].tolist() == [1.234, 2000.5, 1234]
    assert frame["day"][0] == pd.Timestamp(day)
    assert frame["flag"].tolist() == ["True", "False", "True"]


def test_parquet_types_keep_their_meaning(tmp_path):
    columns = {
        "single": pa.array([0.1, np.inf, None], pa.float32()),
        "exact": [decimal.Decimal("1.234"), None, decimal.Decimal("2")],
        "key": [2**62, 2**62 + 1, 2**62 + 2],
        "day": [datetime.date(2017, 3, 4)] * 3,
        "moment": pd.to_datetime(["2017-03-04 10:30"] * 3).tz_localize("Europe/Paris"),
        "code": pa.array(["1", "2", None]).dictionary_encode(),
        "nothing": [None] * 3,
        "nested": [[1], [2], []],
    }
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    table = read_table(tmp_path / "a.parquet", ReadOptions(decimal=","))
    day, moment = pd.Timestamp("2017-03-04"), pd.Timestamp("2017-03-04 10:30")
    assert table.frame.iloc[0].tolist()[:6] == [0.1, 1.234, str(2**62), day, moment, "1"]
    assert table.frame["single"].isna().sum() == 1
    assert '"nested"' in table.notes[0]


def test_arff_keeps_its_declared_kinds(read):
    table = read(
        "% it's a comment\n@RELATION loans\n@attribute 'loan size' numeric\n@attribute grade{1,2}\n"
        "@attribute who string\n@data\n5,1,'O\\'Neil, A'\n% another\n?, 2, 'B'\n"
    )
    assert [c.kind for c in table.columns] == [Kind.NUMBER, Kind.CATEGORY, Kind.CATEGORY]
    assert table.frame.iloc[0].tolist() == [5, "1", "O'Neil, A"]
    assert table.find_column("loan size").missing == 1


def test_a_zip_with_a_password_is_refused(tmp_path):
    path = archive(tmp_path / "a.zip", {"a.csv": "a,b\n1,2\n"})
    packed = bytearray(path.read_bytes())
    packed[packed.index(b"PK\x01\x02") + 8] |= 1
    path.write_bytes(packed)
    with pytest.raises(InputError, match="password"):
        read_table(path)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("MAX_ROWS", 999, "rows"), ("MAX_COLUMNS", 20, "columns"), ("MAX_BYTES", 150_000, "unpacked")],
)
def test_each_limit_holds_for_each_format(tmp_path, monkeypatch, form, limit, value, cause):
    path = german_as(form, tmp_path)
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=cause):
        read_table(path)


def test_the_limits_are_inclusive_and_come_before_any_scoring(monkeypatch, small_blocks, write):
    path = write("a,b\n" + "1,2\n" * 1000 + "Total,2000\n")
    monkeypatch.setattr(limits, "MAX_COLUMNS", 2)
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    table = read_table(path)
    assert len(table) == 1000
    monkeypatch.setattr(limits, "MAX_ROWS", 999)
    with pytest.raises(InputError, match="rows"):
        next(read_with_schema(path, table, []))


def test_one_stray_cell_far_away_is_refused_before_memory_is_spent(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "a")
        sheet.write(1_000_000, 1500, "b")
    with pytest.raises(InputError, match="unpacked"):
        read_table(tmp_path / "a.xlsx")


def test_reading_can_be_cancelled():
    progress = Progress(lambda activity, done, total: done == 3 and progress.cancel())
    with pytest.raises(Cancelled):
        read_table(GERMAN, progress=progress)
