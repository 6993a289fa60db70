"""Arrays and tables as members of the project's ZIP file, named by their content."""

import hashlib
import io
import math
import zipfile
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from services.progress import Progress

BYTES_PER_WRITE = 4 << 20  # Between two looks at Cancel.


class MemberWriter:
    """Results share their parents, and each array is written once however often it is met."""

    def __init__(self) -> None:
        self._names: dict[int, str] = {}
        self._values: dict[str, Any] = {}

    def put(self, value: Any, dtype: type | None) -> str:
        if id(value) not in self._names:
            if dtype is None:
                name = f"tables/{len(self._values)}.arrow"
            else:
                array: Any = np.ascontiguousarray(value, dtype=dtype)
                digest = hashlib.sha256(f"{array.dtype}{array.shape}".encode())
                digest.update(array.reshape(-1).view(np.uint8).data)
                name = f"arrays/{digest.hexdigest()[:24]}.npy"
            self._names[id(value)] = name
            self._values.setdefault(name, value if dtype is None else array)
        return self._names[id(value)]

    def write(self, archive: zipfile.ZipFile, progress: Progress) -> None:
        for done, (name, value) in enumerate(self._values.items()):
            content = (
                _table_bytes(value) if isinstance(value, pd.DataFrame) else _array_bytes(value)
            )
            with archive.open(name, "w", force_zip64=True) as member:
                for start in range(0, len(content), BYTES_PER_WRITE):
                    progress.report("Saving the project", done, len(self._values))
                    member.write(content[start : start + BYTES_PER_WRITE])


class MemberReader:
    def __init__(self, archive: zipfile.ZipFile, progress: Progress) -> None:
        self._archive, self._progress = archive, progress
        self._values: dict[tuple[str, type | None], Any] = {}

    def get(self, name: str, dtype: type | None) -> Any:
        if (name, dtype) not in self._values:
            self._progress.report(
                "Opening the project", len(self._values), len(self._archive.filelist)
            )
            content = self._archive.read(name)
            value = _read_table(content) if dtype is None else _read_array(content, dtype)
            self._values[name, dtype] = value
        return self._values[name, dtype]


def _array_bytes(array: Any) -> memoryview:
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, version=(1, 0), allow_pickle=False)
    return buffer.getbuffer()


def _read_array(content: bytes, dtype: type) -> Any:
    """A read-only view of the bytes, so that a false shape cannot claim more memory."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, by_columns, stored = np.lib.format.read_array_header_1_0(stream)
    if stored != dtype or by_columns:
        raise ValueError(f"expected an array of {np.dtype(dtype)}")
    return np.frombuffer(content, dtype, math.prod(shape), stream.tell()).reshape(shape)


def _table_bytes(frame: pd.DataFrame) -> memoryview:
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    return memoryview(sink.getvalue())


def _read_table(content: bytes) -> pd.DataFrame:
    table = pa.ipc.open_file(content).read_all()
    table.validate(full=True)
    return table.to_pandas(ignore_metadata=True)
