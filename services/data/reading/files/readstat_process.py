"""The process in which pyreadstat runs, apart from the program.

It is C code that cannot be interrupted, and a damaged file might crash it. A request comes on
standard input, and plain values go to standard output. This file also runs as a script.
"""

import io
import marshal
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CELLS_PER_READ = 4_000_000  # Each read passes over the rows before it, so they should be few.


def serve() -> int:
    # A program without a console has no sys.stdin, though it has these pipes.
    with open(0, "rb") as requests, open(1, "wb") as replies:
        for reply in _replies(**marshal.load(requests)):
            message = marshal.dumps(reply)
            replies.write(len(message).to_bytes(8) + message)
            replies.flush()
    return 0


def _replies(**request: Any) -> Iterator[dict[str, Any]]:
    try:
        yield from _read(**request)
    except Exception as error:  # pyreadstat raises many types for one cause.
        yield {"error": f"{type(error).__name__}: {error}"}
    yield {}


def _read(
    reader: str, file: str | bytes, encoding: str | None, first_rows: int, cells: int
) -> Iterator[dict[str, Any]]:
    """What the file declares, its first rows, and then the others, so many cells at a time."""
    import pyreadstat

    def read(**options: Any) -> Any:
        with io.BytesIO(file) if isinstance(file, bytes) else Path(file).open("rb") as source:
            return getattr(pyreadstat, reader)(
                source,
                encoding=encoding,
                output_format="dict",
                disable_datetime_conversion=True,
                **options,
            )

    facts = read(metadataonly=True)[1]
    yield {
        "names": facts.column_names,
        "rows": facts.number_rows,
        "labels": facts.column_names_to_labels,
        "value_labels": facts.variable_value_labels,
        "formats": facts.original_variable_types,
        "types": facts.readstat_variable_types,
        "encoding": facts.file_encoding,
    }
    width = max(len(facts.column_names), 1)
    offset, wanted, step = 0, first_rows, max(cells // width, 1)
    while True:
        columns = list(read(row_offset=offset, row_limit=wanted)[0].values())
        found = len(columns[0]) if columns else 0
        for start in range(0, found, step):
            yield {"columns": [column[start : start + step] for column in columns]}
        if found < wanted or offset + found == facts.number_rows:
            return
        offset += found
        wanted = min(max(8 * wanted, step), CELLS_PER_READ // width)


if __name__ == "__main__":
    serve()
