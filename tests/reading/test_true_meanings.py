"""Files that are easily misread, or refused for the wrong cause."""

import io
import zipfile
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rulegrove.models.errors import InputError
from rulegrove.models.table import Kind
from rulegrove.services.data.reading.tables import read_table


def zipped(**members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_scales_in_words_are_multiplied_out(column):
    cells = ("9.23万", "6400", "1.5亿元", "3万元", "12k", "2.5 million", "7 Kč")
    assert column(*cells).frame["x"].tolist() == [92300, 6400, 1.5e8, 30000, 12000, 2.5e6, 7]


@pytest.mark.parametrize("form", ["{}yrs {}mon", "{} years, {} months", "{}y{}m", "{}年{}个月"])
def test_years_and_months_are_months(column, form):
    table = column(*(form.format(*divmod(months, 12)) for months in range(40)))
    assert table.frame["x"].tolist() == list(range(40))


def test_infinity_is_not_missing(column):
    values = column("1.5", "inf", "-Infinity", "", "2").frame["x"]
    np.testing.assert_array_equal(values, [1.5, np.inf, -np.inf, np.nan, 2])


def test_na_is_a_code_among_codes_where_missing_cells_are_blank(column):
    assert column("NA", "NB", "NC", "", "NB").frame["x"].isna().tolist() == [0, 0, 0, 1, 0]
    from_r = column("NA", "NY", "NC", "NY")
    assert from_r.frame["x"].isna().tolist() == [1, 0, 0, 0]
    assert "NA was read as missing" in from_r.notes[-1]


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("province_code", range(1, 9), Kind.CATEGORY),
        ("省份代码", range(1, 9), Kind.CATEGORY),
        ("x7", [11, 12, 13, 21, 22, 23, 31, 32, 41, 42], Kind.CATEGORY),
        ("term", [6, 9, 10, 11, 12, 18, 24, 36], Kind.NUMBER),
        ("num_product", range(1, 9), Kind.NUMBER),
    ],
)
def test_codes_are_categories_and_quantities_are_not(column, name, values, kind):
    assert column(*list(values) * 12, name=name).columns[1].kind is kind


def test_a_count_of_days_is_read_as_sas_or_a_spreadsheet_means_it(column):
    def first(*cells, name="ApprovalDate", **options):
        return f"{column(*cells, name=name, **options).frame[name][0]:%F}"

    assert first(15004, 18497) == "2001-01-29"
    assert first(15004, 18497, day_count="excel") == "1941-01-28"
    assert first(15004, 18497, name="birth_date") == "1941-01-28"
    assert first(42798, 42800) == "2017-03-04"
    assert "day count can be chosen" in column(15004, 18497, name="date").notes[0]


def test_parquet_with_delta_text_bytes_and_an_open_end(tmp_path):
    columns = {
        "job": ["a", "b"],
        "hash": [b"\xff\xfe", b"\x80"],
        "hive_text": [b"own", b"rent"],
        "until": pa.array([datetime(9999, 12, 31), datetime(2020, 1, 2)], pa.timestamp("us")),
    }
    pq.write_table(
        pa.table(columns),
        tmp_path / "a",
        use_dictionary=False,
        column_encoding={"job": "DELTA_LENGTH_BYTE_ARRAY"},
        use_deprecated_int96_timestamps=True,
        store_schema=False,
    )
    table = read_table(tmp_path / "a")
    assert table.frame.iloc[0].tolist() == ["a", "own", pd.Timestamp("9999-12-31")]
    assert '"hash"' in table.notes[0]


@pytest.mark.parametrize("between", [",", "\t", " ", ",\t"])
def test_arff_keeps_its_date_format_with_any_separator(read, between):
    rows = [("03/04/2017", "'a, b'"), ("05/06/2017", "c % remark")]
    head = "@relation r\n@attribute d date \"MM/dd/yyyy\"\n@attribute c {'a, b',c}\n@data\n"
    frame = read(head + "\n".join(map(between.join, rows))).frame
    assert frame["d"].dt.month.tolist() == [3, 5]
    assert frame["c"].tolist() == ["a, b", "c"]


WIDE_SHEET = (
    '<d xmlns:t="urn:oasis:names:tc:opendocument:xmlns:table:1.0"><t:table>'
    '<t:table-row t:number-rows-repeated="30000">'
    '<t:table-cell t:number-columns-repeated="3000"><p/></t:table-cell></t:table-row></t:table></d>'
)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped(inner=zipped(loans="a,b\n1,2")), "another archive"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        (b"**COMPRESSED** **COMPRESSED**", "CPORT"),
        (zipped(**{"content.xml": WIDE_SHEET, "META-INF/manifest.xml": ""}), "more columns"),
    ],
    ids=["nested", "encrypted", "cport", "wide"],
)
def test_a_sound_file_is_not_called_damaged(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
