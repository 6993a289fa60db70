"""Files that are damaged, foreign, newer, or larger than they look."""

import io
import pickle
import struct
import tracemalloc
import zipfile

import numpy as np
import pyarrow as pa
import pytest

from rulegrove.models.errors import InputError
from rulegrove.services.projects.grove import FORMAT_VERSION, open_project
from tests.projects.tampering import (
    array_bytes,
    array_of,
    manifest_of,
    with_manifest,
    write_members,
)

MEGABYTE = 1 << 20


@pytest.fixture
def path(tmp_path):
    return tmp_path / "loans.grove"


def assert_refused(path, words, megabytes=40):
    """With one plain line, and without claiming memory from Python, NumPy or Arrow."""
    pool = pa.default_memory_pool()
    before = pool.total_bytes_allocated()
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=words) as refusal:
            open_project(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak + pool.total_bytes_allocated() - before < megabytes * MEGABYTE
    assert path.name in str(refusal.value) and "\n" not in str(refusal.value)


def with_table(members, table, **options):
    sink = io.BytesIO()
    with pa.ipc.new_file(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table)
    return {**members, manifest_of(members)["project"]["table"]["frame"]: sink.getvalue()}


def state_size(path, size):
    """Falsify the unpacked size of the last member, in the list at the end of the file."""
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, size)
    path.write_bytes(content)


@pytest.mark.parametrize("content", [b"", b"age,bad\n30,1\n", pickle.dumps({"rules": []})])
def test_a_file_of_another_kind(path, content):
    path.write_bytes(content)
    assert_refused(path, "not a RuleGrove project")


@pytest.mark.parametrize("content", [{"book.xml": "<a/>"}, {"manifest.json": '{"name": "other"}'}])
def test_another_programs_zip(path, content):
    assert_refused(write_members(path, content), "is not a RuleGrove project")


def test_a_missing_file_and_a_folder(path):
    assert_refused(path, "Cannot open")
    path.mkdir()
    assert_refused(path, "Cannot open")


def test_a_newer_file(path, members):
    newer = {**manifest_of(members), "format_version": FORMAT_VERSION + 1, "project": "unknown"}
    assert_refused(write_members(path, with_manifest(members, newer)), "newer RuleGrove")


@pytest.mark.parametrize("share", [0.01, 0.5, 0.999])
def test_a_file_cut_short(path, members, share):
    content = write_members(path, members).read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    assert_refused(path, "cut short")


def test_one_changed_bit_in_any_member(path, members):
    whole = write_members(path, members).read_bytes()
    for content in members.values():
        damaged = bytearray(whole)
        damaged[whole.index(content) + len(content) - 1] ^= 1
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            open_project(path)


@pytest.mark.parametrize(
    ("field", "change", "words"),
    [
        ("left", lambda left: np.where(left > 0, 0, left), "trees without cycles"),
        ("right", lambda right: np.where(right > 0, 10**9, right), "one way to every node"),
        ("test", lambda test: test + 10**6, "known tests"),
        ("test_column", lambda columns: columns + 500, "tests of known columns"),
        ("value", lambda value: value[:-1], "a value per node"),
        ("goes_left", lambda ways: ways[:, :1].copy(), "a way for every code"),
        ("roots", lambda roots: roots.astype(float), "an array of int64"),
        ("roots", lambda roots: roots.astype(object), "an array of int64"),  # Saved as a pickle.
    ],
)
def test_a_broken_forest(path, members, field, change, words):
    name = manifest_of(members)["project"]["forest"]["trees"][field]
    broken = {**members, name: array_bytes(change(array_of(members[name])))}
    assert_refused(write_members(path, broken), words)


def test_an_array_that_claims_a_terabyte(path, members):
    name = manifest_of(members)["project"]["forest"]["outputs"]
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (1 << 36, 2)}
    np.lib.format.write_array_header_1_0(header, claim)
    assert_refused(write_members(path, {**members, name: header.getvalue()}), "as its shape says")


def test_a_small_file_that_unpacks_to_a_large_one(path, members):
    write_members(path, members, zipfile.ZIP_DEFLATED)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("arrays/zeros.npy", bytes(200 * MEGABYTE))
    assert_refused(path, "unpacks to more")


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_a_member_that_is_larger_than_it_says(path, method):
    write_members(path, {"manifest.json": bytes(80 * MEGABYTE)}, method)
    state_size(path, 1000)
    assert_refused(path, "damaged")


@pytest.mark.parametrize(("size", "words"), [(10_000, "damaged"), (0xFFFF0000, "unpacks to more")])
def test_a_member_that_is_smaller_than_it_says(path, size, words):
    write_members(path, {"manifest.json": "{}"})
    state_size(path, size)
    assert_refused(path, words)


def test_a_list_of_members_without_end(path):
    entry = write_members(path, {"a": ""}).read_bytes()
    listed = entry[entry.index(b"PK\x01\x02") : entry.index(b"PK\x05\x06")] * 500_000
    end = struct.pack("<4sHHHHIIH", b"PK\x05\x06", 0, 0, 1, 1, len(listed), 0, 0)
    path.write_bytes(listed + end)
    assert_refused(path, "unpacks to more")


def test_a_manifest_nested_without_end(path):
    assert_refused(write_members(path, {"manifest.json": "[" * 1_000_000}), "damaged")


def test_a_manifest_of_countless_empty_values(path):
    manifest = f"[{'[],' * 6_000_000}[]]"
    write_members(path, {"manifest.json": manifest}, zipfile.ZIP_DEFLATED)
    assert_refused(path, "unpacks to more", megabytes=50)


@pytest.mark.parametrize("codec", ["lz4", "zstd"])
@pytest.mark.parametrize("as_categories", [False, True])
def test_a_table_with_compression_of_its_own(path, members, codec, as_categories):
    long_label = pa.array([" " * 60 * MEGABYTE])
    table = pa.table({"note": long_label.dictionary_encode() if as_categories else long_label})
    write_members(path, with_table(members, table, compression=codec))
    assert_refused(path, "without compression")


def test_a_table_whose_cells_take_no_bytes(path, members):
    runs = pa.RunEndEncodedArray.from_arrays([2_000_000_000], [1.0])
    for column in (runs, pa.Array.from_buffers(pa.null(), 2_000_000_000, [None])):
        write_members(path, with_table(members, pa.table({"amount": column})))
        assert_refused(path, "columns of numbers")
