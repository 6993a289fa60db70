"""How many rows and columns a sheet spans, measured before the whole of it is held in memory."""

import re
from typing import IO
from xml.etree import ElementTree

from rulegrove.services.data.reading.files.unpacking import BLOCK_BYTES

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def xlsx_extent(sheet: IO[bytes]) -> tuple[int, int]:
    """One stray cell far away can make the cells billions."""
    block = sheet.read(BLOCK_BYTES)
    if stated := re.search(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,2})(\d{1,5})"', block):
        return int(stated[2]), _column_number(stated[1])
    # A stated size also counts cells that are only formatted, so a large one proves nothing.
    rows = columns = 0
    while block:
        if cells := re.findall(rb'c r="([A-Z]+)(\d+)"[^>]*(?<!/)>', block):
            rows = max(rows, int(cells[-1][1]))
            columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
        block = sheet.read(BLOCK_BYTES)
    return rows, columns


def ods_extent(content: IO[bytes]) -> tuple[int, int]:
    """Of all sheets together, which are loaded at once. A row or cell may stand for many alike."""
    rows = columns = empty_rows = 0
    for _, element in ElementTree.iterparse(content):
        if element.tag == f"{_TABLE}table":
            empty_rows = 0
        elif element.tag == f"{_TABLE}table-row":
            column = filled = 0
            for cell in element:
                column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                filled = column if len(cell) or cell.get(_VALUE_TYPE) else filled
            empty_rows += int(element.get(f"{_TABLE}number-rows-repeated", 1))
            if filled:
                rows, columns, empty_rows = rows + empty_rows, max(columns, filled), 0
            element.clear()
    return rows, columns


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
