"""Weka's ARFF: declared columns above rows of comma-separated text."""

import re
from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from rulegrove.models.errors import InputError
from rulegrove.models.table import Kind
from rulegrove.services.data.reading.files.delimited import DelimitedText
from rulegrove.services.data.reading.files.source import Batch

_ATTRIBUTE = re.compile(
    r"""(?im)^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\{|\w+)(.*)"""
)
_KINDS = {"{": Kind.CATEGORY, "date": Kind.DATE} | dict.fromkeys(
    ("numeric", "real", "integer"), Kind.NUMBER
)
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_DATE_FIELDS = {"yyyy": "%Y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d"}
_DATE_FIELDS |= {"d": "%d", "yy": "%y", "HH": "%H", "H": "%H", "mm": "%M", "ss": "%S"}


def is_arff(start: bytes) -> bool:
    return bool(re.match(rb"(?i)(\xef\xbb\xbf)?(\s*+%[^\r\n]*+)*+\s*+@relation\s", start))


class Arff(DelimitedText):
    def batches(self, skip: int, width: int, lengths: Sequence[int]) -> Iterator[Batch]:
        for batch in super().batches(self._declaration_lines, width, lengths):
            for place, pattern in self._date_patterns.items():
                written = batch.columns[place]
                dates = pc.strptime(written, pattern, "s", error_is_null=True)
                batch.columns[place] = pc.coalesce(dates.cast(pa.string()), written)
            yield batch

    def _read_head(self, start: str, rows: int) -> None:
        data = re.search(r"(?im)^[ \t]*@data\b.*\n", start)
        attributes = _ATTRIBUTE.findall(start[: data.start()]) if data else []
        if not data or not attributes:
            raise InputError(f"{self.name} lacks its @attribute or @data lines. Export it again.")
        body = start[data.end() :]
        if re.search(r"(?m)^\s*\{", body) or any(a[3].lower() == "relational" for a in attributes):
            raise InputError(f"{self.name} is sparse or relational ARFF. Save it as plain ARFF.")
        self.names = ["".join(attribute[:3]) for attribute in attributes]
        declared = (_KINDS.get(attribute[3].lower()) for attribute in attributes)
        self.kinds = {place: kind for place, kind in enumerate(declared) if kind}
        self._date_patterns = {
            place: _strptime_pattern(attribute[4])
            for place, attribute in enumerate(attributes)
            if attribute[3].lower() == "date" and attribute[4].strip()
        }
        rows_only = re.sub(rf"(?m){_QUOTED}|%.*", "", body[:100_000])
        between = r"[ \t]*[,\t][ \t]*" if "," in rows_only or "\t" in rows_only else " +"
        self._pieces = re.compile(rf"({_QUOTED})|(\s+%.*)|{between}")
        self._is_spaced = between == " +" and len(attributes) > 1
        self._declaration_lines = start.count("\n", 0, data.end())
        quote = re.search(r"""(?m)^(?!%)(?:.*?[,\t])?? *(['"])""", body)
        self.separator = ","
        self._dialect |= {"delimiter": ",", "quotechar": quote[1] if quote else "'"}
        self._dialect |= {"escapechar": "\\"}
        super()._read_head(body, rows)
        self.head = [self.names, *filter(None, self.head)]

    def _line(self, line: str) -> str:
        return "\n" if line.lstrip().startswith(("%", "@")) else self._row(line)

    def _row(self, line: str) -> str:
        """With commas where tabs or spaces separate, and without a remark at its end."""
        if not (self._is_spaced or "\t" in line or "%" in line):
            return line
        return self._pieces.sub(lambda m: m[1] or ("" if m[2] else ","), line.strip()) + "\n"


def _strptime_pattern(declared: str) -> str:
    """ARFF declares dates in Java's notation, with literal text in single quotes."""
    pattern = re.sub(r"\s+%.*", "", declared).strip().strip("\"'").replace("\\", "")
    return re.sub(r"'(.*?)'|(\w)\2*", lambda m: m[1] or _DATE_FIELDS.get(m[0], m[0]), pattern)
