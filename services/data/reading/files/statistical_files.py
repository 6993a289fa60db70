"""SAS, SAS transport, SPSS and Stata files, with their labels and dates."""

import marshal
import re
import subprocess
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from rulegrove.models.errors import InputError
from rulegrove.models.table import ReadOptions
from rulegrove.services.data.reading.files import readstat_process
from rulegrove.services.data.reading.files.decoding import known_encoding
from rulegrove.services.data.reading.files.source import CELLS_PER_BATCH, HEAD_ROWS
from rulegrove.services.data.reading.files.stored_dates import as_dates
from rulegrove.services.data.reading.files.typed_files import TypedFile
from rulegrove.services.data.reading.files.unpacking import Content
from rulegrove.services.data.reading.wording import cure, damaged

PROCESS_COMMAND = "--readstat-process"  # The executable has no Python beside it, and runs itself.
LONGEST_SILENCE_SECONDS = 120
TRANSPORT_RECORD_BYTES = 80
_SIGNATURES = {
    "read_sas7bdat": rb"\x00{12}\xc2\xea\x81\x60",
    "read_xport": rb"HEADER RECORD\*{7}LIB",
    "read_sav": rb"\$FL[23]@\(#\)",
    "read_dta": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
}
_TYPES = {"string": pa.string(), "float": pa.float32()}


def statistical_reader(start: bytes) -> str | None:
    """The function of pyreadstat that reads a file which begins so."""
    return next((name for name, sign in _SIGNATURES.items() if re.match(sign, start)), None)


class StatisticalFile(TypedFile):
    def __init__(
        self, content: Content, options: ReadOptions, reader: str = "read_sas7bdat"
    ) -> None:
        super().__init__(content.name)
        if reader == "read_xport":
            _check_transport_file(content)
        file = content.seekable()
        self._request = {
            "reader": reader,
            "file": str(file) if isinstance(file, Path) else file.getvalue(),
            "encoding": options.encoding and known_encoding(options.encoding),
            "first_rows": HEAD_ROWS,
            "cells": CELLS_PER_BATCH,
        }
        with closing(self._replies()) as replies:
            self._facts = facts = next(replies)
            self.encoding = options.encoding or (facts["encoding"] or "utf-8").lower()
            self.column_labels = {name: text for name, text in facts["labels"].items() if text}
            first = next(replies, {}).get("columns", [])
        for name, labels in facts["value_labels"].items():
            codes = [f"{code:.15g}" if isinstance(code, float) else str(code) for code in labels]
            self.value_labels[name] = dict(zip(codes, labels.values(), strict=True))
        self._declare(facts["names"], facts["rows"], self._converted(first))

    def _columns(self) -> Iterator[list[pa.Array]]:
        with closing(self._replies()) as replies:
            for reply in replies:
                if "columns" in reply:
                    yield self._converted(reply["columns"])

    def _converted(self, columns: list[list[Any]]) -> list[pa.Array]:
        arrays = []
        for name, values in zip(self._facts["names"], columns, strict=False):
            kind = _TYPES.get(self._facts["types"][name], pa.float64())
            array = pa.array(values, kind, from_pandas=True)
            if kind != pa.string():
                numbers = array.to_numpy(zero_copy_only=False).astype(np.float64)
                shown_as = self._facts["formats"][name] or ""
                dates = as_dates(numbers, shown_as, self._request["reader"] == "read_sav")
                array = array if dates is None else pa.array(dates, from_pandas=True)
            arrays.append(array)
        return arrays

    def _replies(self) -> Generator[dict[str, Any]]:
        is_frozen = getattr(sys, "frozen", False)
        arguments = [PROCESS_COMMAND] if is_frozen else ["-P", readstat_process.__file__]
        with subprocess.Popen(
            [sys.executable, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process:
            assert process.stdin is not None
            try:
                with suppress(BrokenPipeError), process.stdin:
                    process.stdin.write(marshal.dumps(self._request))
                while reply := self._next_reply(process):
                    yield reply
            finally:
                process.kill()

    def _next_reply(self, process: "subprocess.Popen[bytes]") -> dict[str, Any]:
        assert process.stdout is not None
        watchdog = threading.Timer(LONGEST_SILENCE_SECONDS, process.kill)
        watchdog.start()
        try:
            size = int.from_bytes(process.stdout.read(8))
            reply: dict[str, Any] = marshal.loads(process.stdout.read(size))
        except EOFError:
            raise InputError(
                f"The reader broke down on {self.name}, which may be damaged. Export it again."
            ) from None
        finally:
            watchdog.cancel()
        if "error" in reply:
            raise self._refusal(reply["error"])
        return reply

    def _refusal(self, error: str) -> Exception:
        if error.startswith("MemoryError"):
            return MemoryError()
        if re.search("Unicode|encoding|character set", error):
            return InputError(f"{self.name} has text that cannot be read. {cure('encoding')}")
        if re.search("unsupported compression|not supported", error):
            return InputError(
                f"{self.name} uses a version or a compression of its format that cannot be read. "
                "Save it without compression, or as CSV."
            )
        return InputError(damaged(self.name))


def _check_transport_file(content: Content) -> None:
    """It states no number of rows, so a second table's header would be read as more of them."""
    size = tables = 0
    rest = b""
    for block in content.blocks():
        size += len(block)
        tables += len(re.findall(rb"HEADER RECORD\*{7}MEMB", rest + block))
        rest = block[-23:]
    if size % TRANSPORT_RECORD_BYTES:
        raise InputError(damaged(content.name))
    if tables > 1:
        raise InputError(f"{content.name} holds {tables} tables. Export one to a file of its own.")
