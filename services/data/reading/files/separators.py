"""Which character separates the cells of a text file."""

import csv
import re
from collections import Counter
from itertools import islice

from rulegrove.models.errors import InputError
from rulegrove.services.data.reading.wording import excerpt

SEPARATORS = ("\t", ";", ",", "|", " ")
_SAMPLE_ROWS = 60
_UNSPLIT = re.compile(r"[\t;|]|\D,|,\D|,.*,")


def find_separator(start: str, given: str | None) -> str:
    if given is not None:
        if len(given) != 1 or given in '"\r\n' or not given.isascii():
            raise InputError(
                f"{excerpt(given)} cannot separate cells. Give one plain character, such as ; or ,"
            )
        return given
    if declared := re.match(r'"?sep=([\t -~])"?\n', start):
        return declared[1]
    fits = {separator: _fit(start, separator) for separator in SEPARATORS}
    best = max(SEPARATORS[:-1], key=fits.__getitem__)
    # Text has spaces anyway, so they separate only where nothing else comes close.
    if fits[" "][0] > 1.5 * fits[best][0] or (fits[" "][0] > fits[best][0] and fits[best][1] < 0):
        return " "
    return best if fits[best][0] else "\t" if "," in start else ","


def _fit(start: str, separator: str) -> tuple[int, float]:
    """How many rows split into the same number of cells, and how cleanly they do."""
    lines = (line[0].strip(" \n") + "\n" for line in re.finditer(r".*\n|.+", start))
    records = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = [row for row in islice(records, _SAMPLE_ROWS) if row]
    lengths = Counter(len(row) for row in rows if len(row) > 1)
    if not lengths:
        return 0, 0
    length = max(lengths, key=lambda length: (lengths[length], length))
    if separator == " " and lengths[length] < len(rows) / 2:
        return 0, 0
    split = [row for row in rows if len(row) == length]
    # One name above 1,5 or Ann Lee heads a single column.
    if len(rows[0]) == 1 and separator in ", ":
        named = length == 2 and separator == "," and not re.search(r"\d", "".join(split[0]))
        if not named and (length == 2 or lengths[length] < 0.25 * len(rows)):
            return 0, 0
    cells = [cell for row in split for cell in row]
    unsplit = sum(bool(_UNSPLIT.search(cell)) for cell in cells) / len(cells)
    spaced = sum(cell.count(" ") for cell in cells) / len(cells) if separator == "," else 0
    return len(split), -unsplit if spaced < 1 else -1
