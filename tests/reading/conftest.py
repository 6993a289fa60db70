import pytest

from rulegrove.models.table import ReadOptions
from rulegrove.services.data.reading.tables import read_table


@pytest.fixture
def write(tmp_path):
    def write(content, name="loans.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def read(write):
    return lambda content, **options: read_table(write(content), ReadOptions(**options))


@pytest.fixture
def column(read):
    """The table that has these cells as its column x, beside a plain one."""

    def column(*cells, name="x", separator=";", **options):
        rows = [f'{row + 1}{separator}"{cell}"' for row, cell in enumerate(cells)]
        return read("\n".join([f"n{separator}{name}", *rows]), **options)

    return column


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("rulegrove.services.data.reading.files.unpacking.BLOCK_BYTES", 256)
    monkeypatch.setattr("rulegrove.services.data.reading.files.source.MERGED_ROWS", 40)
