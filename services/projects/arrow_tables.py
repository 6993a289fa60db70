"""A table as an Arrow file of a plain kind, which takes no more memory than its own bytes."""

import struct

import numpy as np
import pandas as pd
import pyarrow as pa

from rulegrove.models.arrays import require

MAGIC_BYTES = 8  # After them, an Arrow file is an Arrow stream.
MAX_MESSAGES = 10_000  # We write the schema, one dictionary per category column and one batch.
# Positions of fields in Arrow's Message.fbs.
MESSAGE_HEADER, DICTIONARY_DATA, BATCH_COMPRESSION = 2, 1, 3


def table_bytes(frame: pd.DataFrame) -> memoryview:
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    _require_plain_columns(table)
    table, counter = table.combine_chunks(), pa.MockOutputStream()
    _write(table, counter)
    # Arrow's own buffer would keep its memory after the save, and a BytesIO would halt the window.
    content = np.empty(counter.size(), np.uint8).data
    _write(table, pa.FixedSizeBufferWriter(pa.py_buffer(content)))
    return content


def _write(table: pa.Table, sink: pa.NativeFile) -> None:
    with pa.ipc.new_file(sink, table.schema) as writer:
        if len(table):  # An empty slice could carry along the buffers that it was cut from.
            writer.write_table(table)


def read_table(content: memoryview) -> pd.DataFrame:
    # As a stream, since the index at the end of the file could list one batch again and again.
    stream = pa.py_buffer(content)[MAGIC_BYTES:]
    for count, message in enumerate(pa.ipc.MessageReader.open_stream(stream)):
        require(count < MAX_MESSAGES, "a table in one piece")
        require(not _may_be_compressed(message), "a table without compression of its own")
    table = pa.ipc.open_stream(stream).read_all()
    _require_plain_columns(table)
    table.validate()
    require(table.nbytes <= len(content), "columns that share no bytes")
    table.validate(full=True)
    return table.to_pandas(ignore_metadata=True)


def _require_plain_columns(table: pa.Table) -> None:
    """Other types can stand for any number of cells in a few bytes."""
    for column in table.columns:
        parts, kind = column.chunks, column.type
        if pa.types.is_dictionary(kind):
            parts, kind = [part.dictionary for part in parts], kind.value_type
        is_plain = kind in (pa.string(), pa.large_string()) or pa.types.is_primitive(kind)
        is_empty = kind == pa.null() and not any(map(len, parts))
        require(is_plain or is_empty, "columns of numbers, dates, labels or text")


def _may_be_compressed(message: pa.Message) -> bool:
    """pyarrow unpacks a buffer to whatever size it claims, and cannot be told not to."""
    if message.type == "schema":
        return False
    if message.metadata_version < pa.MetadataVersion.V5:  # These noted compression elsewhere.
        return True
    data = memoryview(message.metadata)
    batch = _child(data, struct.unpack_from("<I", data)[0], MESSAGE_HEADER)
    if batch and message.type == "dictionary":
        batch = _child(data, batch, DICTIONARY_DATA)
    return not batch or bool(_child(data, batch, BATCH_COMPRESSION))


def _child(data: memoryview, parent: int, field: int) -> int:
    """Where a field of a FlatBuffers table points, or 0 if it is absent."""
    layout = parent - struct.unpack_from("<i", data, parent)[0]
    entry = 4 + 2 * field
    if entry >= struct.unpack_from("<H", data, layout)[0]:
        return 0
    offset = struct.unpack_from("<H", data, layout + entry)[0]
    return offset and parent + offset + struct.unpack_from("<I", data, parent + offset)[0]
