"""Telling a file's format by its content, since its extension is often wrong."""

import csv
import errno
import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import ParseError

import pyarrow as pa
from python_calamine import CalamineError

from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.table import ReadOptions
from rulegrove.services.data.reading.files.arff import Arff, is_arff
from rulegrove.services.data.reading.files.delimited import DelimitedText
from rulegrove.services.data.reading.files.source import Source
from rulegrove.services.data.reading.files.statistical_files import (
    StatisticalFile,
    statistical_reader,
)
from rulegrove.services.data.reading.files.typed_files import Parquet
from rulegrove.services.data.reading.files.unpacking import Content, find_content
from rulegrove.services.data.reading.files.workbooks import Workbook
from rulegrove.services.data.reading.wording import cure, damaged, excerpt

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_REFUSALS = {
    (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"SQLite format", b"ARROW1\x00"): (
        "{} is not a table in a format that can be read. Save it as CSV or xlsx."
    ),
    (b"7z\xbc\xaf", b"Rar!", b"BZh9", b"\xfd7zXZ", b"\x1f\x8b", b"\x28\xb5\x2f\xfd"): (
        "{} is not a table in a format that can be read: it is or holds an archive. Unpack it."
    ),
    (b"**COMPRESSED**",): "{} was written by PROC CPORT, which only SAS reads. Save it as CSV.",
    (b"\x1c\x00\x00\x00\x00\x00\x00\x00ENCRYPTED",): (
        "{} is encrypted. Save a copy without a password."
    ),
}
_DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile, csv.Error, ParseError)


def open_source(path: Path, options: ReadOptions, saved: ReadOptions = ReadOptions()) -> Source:
    """`saved` holds a project's choices, which settle only what the file leaves open."""
    content = find_content(path, options.sheet)
    source = _source_of(content, options, saved)
    if len(content.members) > 1 and not source.sheets:
        source.sheets, source.sheet = content.members, content.member
        if not options.sheet:
            source.notes.append(
                Message.LARGEST_READ(file=excerpt(str(content.member)), cure=cure("sheet"))
            )
    return source


def _source_of(content: Content, options: ReadOptions, saved: ReadOptions) -> Source:
    start = content.start(1 << 17)
    if start.startswith(_WORKBOOKS):
        return Workbook(content, options, saved)
    if start.startswith(b"PAR1\x15"):
        return Parquet(content)
    if reader := statistical_reader(start):
        return StatisticalFile(content, options, reader)
    for signatures, refusal in _REFUSALS.items():
        if start.startswith(signatures):
            raise InputError(refusal.format(content.name))
    return (Arff if is_arff(start) else DelimitedText)(content, options, saved)


@contextmanager
def plain_errors(path: Path) -> Iterator[None]:
    """Words the many complaints of the readers as one line for the user."""
    try:
        yield
    except PermissionError as error:
        raise InputError(
            f"{path.name} may not be read. Close it in other programs, or ask for access to it."
        ) from error
    except MemoryError as error:
        raise InputError(
            f"There is too little memory for {path.name}. Close other programs or take a sample."
        ) from error
    except UnicodeError as error:
        raise InputError(f"{path.name} has text that cannot be read. {cure('encoding')}") from error
    except (*_DAMAGE, CalamineError, pa.ArrowException, OSError, NotImplementedError) as error:
        if isinstance(error, NotImplementedError) or "Not yet implemented" in str(error):
            raise InputError(
                f"{path.name} is packed or encoded in a way that cannot be read ({error}). "
                "Unpack it, or save it as CSV."
            ) from error
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise InputError(f"{path.name} could not be read: {error.strerror}.") from error
        raise InputError(damaged(path.name)) from error
