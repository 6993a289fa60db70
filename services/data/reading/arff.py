"""Weka's ARFF: declared columns above rows of comma-separated text."""

import re
from collections.abc import Iterator, Sequence

from rulegrove.models.errors import InputError
from rulegrove.models.table import Kind
from rulegrove.services.data.reading.delimited import DelimitedText
from rulegrove.services.data.reading.source import Batch

_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\{|\w+)""")
_KINDS = {"{": Kind.CATEGORY, "date": Kind.DATE} | dict.fromkeys(
    ("numeric", "real", "integer"), Kind.NUMBER
)


def is_arff(start: bytes) -> bool:
    return bool(re.match(rb"(?i)(\xef\xbb\xbf)?(\s*+%[^\r\n]*+)*+\s*+@relation\s", start))


class Arff(DelimitedText):
    def batches(self, skip: int, width: int, lengths: Sequence[int]) -> Iterator[Batch]:
        return super().batches(self._declaration_lines, width, lengths)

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
        self._declaration_lines = start.count("\n", 0, data.end())
        quote = re.search(r"""(?m)^(?!%)(?:.*?,)?? *(['"])""", body)
        self.separator = ","
        self._dialect |= {"delimiter": ",", "quotechar": quote[1] if quote else "'"}
        self._dialect |= {"escapechar": "\\"}
        super()._read_head(body, rows)
        self.head = [self.names, *filter(None, self.head)]

    def _lines(self, lines: list[str]) -> list[str]:
        return ["\n" if line.lstrip().startswith(("%", "@")) else line for line in lines]
