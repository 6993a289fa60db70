"""The ZIP file around a project, read without trusting any size that it states."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from rulegrove.services.runtime.progress import Progress

BYTES_ON_TRIAL = 1 << 16
WORTH_PACKING = 0.9
BYTES_PER_STEP = 4 << 20  # Between two looks at Cancel.
MAX_DIRECTORY_BYTES = 16 << 20  # The list of members: about 200,000 of ours.
MAX_UNPACKED_BYTES = 8 << 30
# A small file cannot claim much memory: it may unpack to this allowance plus so many times itself.
FREE_UNPACKED_BYTES = 128 << 20
MAX_EXPANSION = 100


class TooLargeError(Exception):
    """The project is past a limit of the format."""


class _ModestReader(io.BufferedReader):
    """zipfile reads the list of members in one piece, however long that claims to be."""

    def read(self, size: int | None = -1) -> bytes:
        if size is not None and size > MAX_DIRECTORY_BYTES:
            raise TooLargeError
        return super().read(size)


def open_file(path: Path) -> io.BufferedReader:
    return _ModestReader(io.FileIO(path))


@contextmanager
def opened_archive(file: io.BufferedReader) -> Iterator[zipfile.ZipFile]:
    room = FREE_UNPACKED_BYTES + MAX_EXPANSION * file.seek(0, io.SEEK_END)
    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.filelist) > min(room, MAX_UNPACKED_BYTES):
            raise TooLargeError
        yield archive


def is_within_limits(path: Path) -> bool:
    try:
        with open_file(path) as file, opened_archive(file):
            return True
    except TooLargeError:
        return False


def read_member(archive: zipfile.ZipFile, name: str, progress: Progress) -> memoryview:
    """In steps, because one whole read would unpack all there is before comparing sizes."""
    member = archive.getinfo(name)
    # zipfile cannot unpack its other methods in steps.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("expected members that are stored or deflated")
    content = np.empty(member.file_size, np.uint8).data  # Takes memory only as it is filled.
    with archive.open(member) as source:
        for start in range(0, len(content), BYTES_PER_STEP):
            progress.raise_if_cancelled()
            piece = content[start : start + BYTES_PER_STEP]
            if source.readinto(piece) != len(piece):  # type: ignore[attr-defined]
                raise ValueError(f"expected all of {name}")
    return content.toreadonly()


def write_member(
    archive: zipfile.ZipFile, name: str, content: bytes | memoryview, progress: Progress
) -> None:
    entry: str | zipfile.ZipInfo = name
    trial = content[:BYTES_ON_TRIAL]
    if len(zlib.compress(trial, 1)) > WORTH_PACKING * len(trial):
        entry = zipfile.ZipInfo(name)  # Stored as it is: probabilities pack slowly, and hardly.
    with archive.open(entry, "w", force_zip64=len(content) > 1 << 30) as member:
        for start in range(0, len(content), BYTES_PER_STEP):
            progress.raise_if_cancelled()
            member.write(content[start : start + BYTES_PER_STEP])
