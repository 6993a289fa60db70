"""CSV and its kin. Arrow reads the regular blocks, and the csv module the irregular ones."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from rulegrove.models.errors import InputError
from rulegrove.models.table import ReadOptions
from rulegrove.services.data.reading import limits
from rulegrove.services.data.reading.files.decoding import Text
from rulegrove.services.data.reading.files.separators import find_separator
from rulegrove.services.data.reading.files.source import HEAD_ROWS, Batch, Source, batch_of_rows
from rulegrove.services.data.reading.files.unpacking import Content
from rulegrove.services.data.reading.values.cells import matches
from rulegrove.services.data.reading.wording import cure
from rulegrove.services.runtime.progress import Progress

LONGEST_ROW = 1 << 23
csv.field_size_limit(2 * LONGEST_ROW)


class DelimitedText(Source):
    def __init__(self, content: Content, options: ReadOptions, saved: ReadOptions) -> None:
        super().__init__(content.name)
        self._content = content
        self._text = Text(content, options.encoding, saved.encoding)
        self._dialect: dict[str, Any] = {"skipinitialspace": True}
        start = next(self._blocks(), "")
        self._refuse_other_formats(start)
        self._lines_per_byte = start.count("\n") / len(start)
        self.separator = self._dialect["delimiter"] = find_separator(start, options.separator)
        self._read_head(start, HEAD_ROWS + (options.header_row or 0))

    def batches(self, skip: int, width: int, lengths: Sequence[int]) -> Iterator[Batch]:
        row, read, rest = 1, 0, ""
        blocks = self._blocks()
        block = next(blocks, "")
        while block:
            following = next(blocks, "")
            read += len(block)
            done = min(read / max(self._content.size, 1), 1.0)
            text = rest + block
            if row <= skip:
                skipped, text = self._records(text, row, bool(following), skip + 1 - row)
                row += len(skipped)
            end = _last_row_end(text) if following else len(text)
            data = text[:end].encode()
            if row > skip and (columns := self._regular(data, width, lengths[0])):
                is_plain = self.separator == "," and lengths[0] == width and b'"' not in data
                numbers, rest = row + np.arange(len(columns[0])), text[end:]
                batch = Batch(columns, numbers, done, text=(data,) * is_plain)
            else:
                rows, rest = self._records(text, row, bool(following))
                batch = batch_of_rows(rows, row, width, lengths, done)
            if len(batch.rows):
                row += len(batch.rows)
                yield batch
            block = following

    def may_pass_row_limit(self, progress: Progress) -> bool:
        size = self._content.size
        if size < limits.MAX_BYTES / 2 and size * self._lines_per_byte < limits.MAX_ROWS / 2:
            return False
        lines = 1
        for block in self._content.blocks():
            progress.report(f"Measuring {self.name}")
            codes = np.frombuffer(block, np.uint8)
            lines += int(np.count_nonzero(codes == 10) or np.count_nonzero(codes == 13))
            if lines > 2 * limits.MAX_ROWS:
                break
        return lines > limits.MAX_ROWS

    def _read_head(self, start: str, rows: int) -> None:
        self.head, _ = self._records(start, 1, more=True, most=rows)
        if not self.head:
            self.head, _ = self._records(start, 1, more=False, most=rows)

    def _blocks(self) -> Iterator[str]:
        """Whole lines only."""
        rest = ""
        for block in self._text.blocks():
            self.encoding = self._text.encoding or "utf-8"
            if self._text.note and self._text.note not in self.notes:
                self.notes.append(self._text.note)
            end = block.rfind("\n") + 1
            lines, rest = (rest + block[:end], block[end:]) if end else ("", rest + block)
            if len(rest) > LONGEST_ROW:
                raise InputError(f"{self.name} has a line too long to be a row. Export it as CSV.")
            if lines:
                yield lines

    def _refuse_other_formats(self, start: str) -> None:
        sample = start[:4096]
        if not start or start.isspace():
            raise InputError(f"{self.name} is empty. Export the data again.")
        if len(re.findall(r"[\x00-\x08\x0e-\x19]", sample)) > 0.05 * len(sample):
            raise InputError(
                f"{self.name} is not a table in a format that can be read. Save it as CSV or "
                f"xlsx, unless it is text in another encoding. {cure('encoding')}"
            )
        if re.match(r'(?i)\s*(<(\?xml|!doctype|html|table)|\[?\s*\{\s*"|\{\\rtf)', sample):
            raise InputError(
                f"{self.name} holds a web page, XML or JSON, not a table. Save it as CSV or xlsx."
            )

    def _regular(self, data: bytes, width: int, length: int) -> list[pa.Array] | None:
        """The columns, if every row has the usual length and every quote is in its place."""
        if not data or self.separator == " " or self.names is not None or length < width:
            return None
        if b'"' in data:
            gap = f"\\x{ord(self._dialect['delimiter']):02x}"
            cell = rf'(?:"(?:[^"]|"")*"| *(?:[^" \n{gap}][^\n{gap}]*)?)'
            if not matches(pa.array([data]), rf"(?:{cell}[\n{gap}])*")[0]:
                return None
        names = [str(place) for place in range(length)]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(data),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(data) + 1, column_names=names
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator, newlines_in_values=True, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False, column_types=dict.fromkeys(names, pa.string())
                ),
            )
        except pa.ArrowInvalid:
            return None
        columns = [column.chunk(0) for column in table.combine_chunks().columns]
        return columns[:width] if all(matches(c, " *").all() for c in columns[width:]) else None

    def _line(self, line: str) -> str:
        return line.replace("\t", " ").strip(" \n") + "\n" if self.separator == " " else line

    def _records(
        self, text: str, first: int, more: bool, most: int | None = None
    ) -> tuple[list[list[str]], str]:
        """The complete rows, and the text after them. `more` says that the file goes on."""
        lines: list[str] = []  # Of the row that is being read.
        end = used = 0

        def each_line() -> Iterator[str]:
            nonlocal end
            for found in re.finditer(r".*\n|.+", text):
                end = found.end()
                lines.append(self._line(found[0]))
                yield lines[-1]
            end += 1
            yield "\n"  # An open quote swallows this line, and so gives itself away.

        rows: list[list[str]] = []
        for row in islice(csv.reader(each_line(), **self._dialect), most):
            if end > len(text):
                if row and (not more or len(text) > LONGEST_ROW):
                    raise self._unclosed(first + len(rows))
                break
            if len(lines) > 1:
                try:
                    list(csv.reader(lines, strict=True, **self._dialect))
                except csv.Error as error:
                    raise self._unclosed(first + len(rows)) from error
            rows.append(row)
            lines.clear()
            used = end
        return rows, text[used:]

    def _unclosed(self, row: int) -> InputError:
        return InputError(
            f"Row {row:,} of {self.name} opens a quotation mark that is not closed. "
            "Mend that row, or export the file again if it was cut short."
        )


def _last_row_end(text: str) -> int:
    """The last line end outside quotes, supposing that they come in pairs."""
    end = len(text)
    if '"' in text and text.count('"') % 2:
        end = text.rfind("\n", 0, text.rfind('"')) + 1
    return end
