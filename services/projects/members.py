"""Arrays and tables as members of the project's ZIP file."""

import hashlib
import io
import math
import zipfile
from typing import Any

import numpy as np

from rulegrove.models.arrays import require
from rulegrove.services.projects.archive import read_member, write_member
from rulegrove.services.projects.arrow_tables import read_table, table_bytes
from rulegrove.services.runtime.progress import Progress

MAX_ARRAY_HEADER_BYTES = 4096


class MemberWriter:
    """Results share their parents, and each array is written once however often it is met."""

    def __init__(self) -> None:
        self._names: dict[tuple[int, type | None], str] = {}
        self._values: dict[str, Any] = {}

    def put(self, value: Any, dtype: type | None) -> str:
        key = (id(value), dtype)
        if key not in self._names:
            if dtype is None:
                name = f"tables/{len(self._values)}.arrow"
            else:
                value = np.ascontiguousarray(value, dtype=dtype)
                digest = hashlib.sha256(f"{value.dtype}{value.shape}".encode())
                digest.update(value.reshape(-1).view(np.uint8).data)
                name = f"arrays/{digest.hexdigest()[:24]}.npy"
            self._names[key] = name
            self._values.setdefault(name, value)
        return self._names[key]

    def get(self, name: str, dtype: type | None) -> Any:
        """As a reader would, so that a manifest can be tried before it is written."""
        return self._values[name]

    def write(self, archive: zipfile.ZipFile, progress: Progress) -> None:
        for done, (name, value) in enumerate(self._values.items()):
            progress.report("Saving the project", done, len(self._values))
            content = _array_bytes(value) if isinstance(value, np.ndarray) else table_bytes(value)
            write_member(archive, name, content, progress)


class MemberReader:
    def __init__(self, archive: zipfile.ZipFile, progress: Progress) -> None:
        self._archive, self._progress = archive, progress
        self._values: dict[tuple[str, type | None], Any] = {}

    def get(self, name: str, dtype: type | None) -> Any:
        self._progress.report("Opening the project", len(self._values), len(self._archive.filelist))
        if (name, dtype) not in self._values:
            content = read_member(self._archive, name, self._progress)
            value = read_table(content) if dtype is None else _read_array(content, dtype)
            self._values[name, dtype] = value
        return self._values[name, dtype]


def _array_bytes(array: Any) -> memoryview:
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, version=(1, 0), allow_pickle=False)
    return buffer.getbuffer()


def _read_array(content: memoryview, dtype: type) -> Any:
    """A read-only view of the bytes, so that a false shape cannot claim more memory."""
    header = io.BytesIO(content[:MAX_ARRAY_HEADER_BYTES])
    np.lib.format.read_magic(header)
    shape, by_columns, stored = np.lib.format.read_array_header_1_0(header)
    require(stored == dtype and not by_columns, f"an array of {np.dtype(dtype)}")
    values: Any = np.frombuffer(content, dtype, offset=header.tell())
    require(values.size == math.prod(shape), "an array as long as its shape says")
    require(dtype is not np.bool_ or values.view(np.uint8).max(initial=0) <= 1, "true or false")
    return values.reshape(shape)
