"""The bytes of a file, or of the file within a gzip or zip archive."""

import gzip
import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO, cast

from rulegrove.models.errors import InputError
from rulegrove.models.table import category_key
from rulegrove.services.data.reading import limits
from rulegrove.services.data.reading.wording import cure, excerpt, listed

BLOCK_BYTES = 1 << 21
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


@dataclass(frozen=True)
class Content:
    path: Path
    size: int  # Unpacked; for gzip an estimate.
    gzipped: bool = False
    member: str | None = None
    members: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.path.name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            if self.member:
                archive = stack.enter_context(zipfile.ZipFile(self.path))
                yield stack.enter_context(archive.open(self.member))
            else:
                file = gzip.open(self.path) if self.gzipped else self.path.open("rb")  # noqa: SIM115
                yield cast(IO[bytes], stack.enter_context(file))

    def start(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)

    def blocks(self) -> Iterator[bytes]:
        size = 0
        with self.open() as file:
            while block := file.read(BLOCK_BYTES):
                size += len(block)
                limits.check_bytes(self.name, size)
                yield block

    def seekable(self) -> Path | io.BytesIO:
        """For the formats whose readers jump about in the file."""
        if not (self.gzipped or self.member):
            return self.path
        for _ in self.blocks():
            pass  # Too much is refused before any of it is held in memory.
        with self.open() as file:
            return io.BytesIO(file.read())


def find_content(path: Path, member: str | None) -> Content:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Choose a data file in it.")
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check its name and folder.")
    content = Content(path, path.stat().st_size)
    limits.check_bytes(path.name, content.size)
    signature = content.start(4)
    if signature.startswith(b"\x1f\x8b"):
        return replace(content, gzipped=True, size=_gzip_size(path, content.size))
    if signature in (b"PK\x03\x04", b"PK\x05\x06"):
        return _zip_content(content, member)
    return content


def choose_part(name: str, wanted: str, parts: Sequence[str], noun: str) -> str:
    for part in sorted(parts, key=lambda part: part != wanted):
        if category_key(part) == category_key(wanted):
            return part
    choices = listed([excerpt(part) for part in parts])
    problem = (
        f"{name} has no sheet {excerpt(wanted)}."
        if noun == "sheet"
        else f"{name} has no file {excerpt(wanted)}."
    )
    raise InputError(f"{problem} It has {choices}. {cure('sheet')}")


def _gzip_size(path: Path, packed: int) -> int:
    """Judged by how well the start packs: the size in the trailer wraps round at 4 GB."""
    with path.open("rb") as file:
        sample = file.read(1 << 14)
    size = 0
    with gzip.open(io.BytesIO(sample)) as start, suppress(EOFError):
        while piece := start.read1(1 << 16):
            size += len(piece)
    return size * packed // len(sample)


def _zip_content(content: Content, wanted: str | None) -> Content:
    with zipfile.ZipFile(content.path) as archive:
        entries = {entry.filename: entry for entry in archive.infolist() if not entry.is_dir()}
    if WORKBOOK_PARTS & entries.keys():
        return content
    if "[Content_Types].xml" in entries or "manifest.json" in entries:
        raise InputError(f"{content.name} is a document or a project, not a table of data.")
    members = tuple(name for name in entries if not PurePosixPath(name).name.startswith("."))
    if not members:
        raise InputError(f"{content.name} is an empty archive. Pack the data file again.")
    if wanted and len(members) > 1:
        member = choose_part(content.name, wanted, members, "file")
    else:
        member = max(members, key=lambda name: entries[name].file_size)
    if entries[member].flag_bits & 1:
        raise InputError(f"{content.name} is protected by a password. Unpack it first.")
    limits.check_bytes(content.name, entries[member].file_size)
    return Content(content.path, entries[member].file_size, member=member, members=members)
