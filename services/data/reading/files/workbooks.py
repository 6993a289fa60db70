"""One sheet of an Excel or OpenDocument workbook."""

import zipfile
from collections.abc import Iterator, Sequence
from itertools import islice
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.table import ReadOptions
from rulegrove.services.data.reading import limits
from rulegrove.services.data.reading.files.sheet_sizes import ods_extent, xlsx_extent
from rulegrove.services.data.reading.files.source import HEAD_ROWS, Batch, Source, batch_of_rows
from rulegrove.services.data.reading.files.unpacking import WORKBOOK_PARTS, Content, choose_part
from rulegrove.services.data.reading.values.cells import STORED
from rulegrove.services.data.reading.wording import cure, damaged, excerpt, listed

_SURELY_DATA = 5_000  # A sheet with so many cells is no cover sheet or list of columns.
_CELLS_PER_BATCH = 50_000  # Few enough for the window to get its turn between batches.
_BYTES_PER_CELL = 32  # The reader holds the whole rectangle of a sheet, empty cells too.


class Workbook(Source):
    def __init__(self, content: Content, options: ReadOptions, saved: ReadOptions) -> None:
        super().__init__(content.name)
        self._file = content.seekable()
        try:
            self._parts = self._sheet_parts()
            # From an open file, the format is told by the content and not by the extension.
            with content.open() as file:
                book = CalamineWorkbook.from_filelike(file)
        except KeyError as error:  # The workbook names a part that it lacks.
            raise InputError(damaged(self.name)) from error
        except CalamineError as error:
            raise self._refusal(content, error) from error
        with book:
            # A chart can be a sheet too.
            self._tabs = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            self.sheets = tuple(sheet.name for sheet in self._tabs)
            wanted = options.sheet if options.sheet != content.member else None
            if wanted:
                self._cells = self._load(book, choose_part(self.name, wanted, self.sheets, "sheet"))
            else:
                self._cells = self._likely_sheet(book, saved.sheet)
        self.sheet = self._cells.name
        if not self._cells.height:
            raise InputError(
                f"Sheet {excerpt(self.sheet)} of {self.name} is empty. {cure('sheet')}"
            )
        limits.check_columns(self.name, self._cells.width)
        if len(self.sheets) > 1 and not wanted:
            others = listed([excerpt(sheet) for sheet in self.sheets if sheet != self.sheet])
            self.notes.append(
                Message.ONE_SHEET_READ(sheet=excerpt(self.sheet), others=others, cure=cure("sheet"))
            )
        above = self._cells.start[0] if self._cells.start else 0
        self.head = list(islice(self._rows(), above + HEAD_ROWS + (options.header_row or 0)))

    def batches(self, skip: int, width: int, lengths: Sequence[int]) -> Iterator[Batch]:
        rows, row = islice(self._rows(), skip, None), skip + 1
        while some := list(islice(rows, _CELLS_PER_BATCH // self._cells.width)):
            yield batch_of_rows(some, row, width, lengths, row / (self._cells.total_height + 1))
            row += len(some)

    def _refusal(self, content: Content, error: CalamineError) -> InputError:
        """Office keeps encrypted workbooks, and its other documents, in the container of xls."""

        def has_stream(name: str) -> bool:
            return any(name.encode("utf-16-le") in block for block in content.blocks())

        if isinstance(error, PasswordError) or has_stream("EncryptedPackage"):
            return InputError(f"{self.name} is protected by a password. Save a copy without one.")
        if any(map(has_stream, ("WordDocument", "PowerPoint Document", "__substg1.0"))):
            return InputError(f"{self.name} is a document or a message, not a table of data.")
        return InputError(damaged(self.name))

    def _rows(self) -> Iterator[list[str]]:
        return ([_cell_text(cell) for cell in row] for row in self._cells.iter_rows())

    def _likely_sheet(self, book: CalamineWorkbook, saved: str | None) -> CalamineSheet:
        """The first visible sheet that is not dwarfed by a later one."""
        if saved in self.sheets:
            return self._load(book, str(saved))
        visible = [s.name for s in self._tabs if s.visible == SheetVisibleEnum.Visible]
        best = None
        for name in visible or self.sheets:
            sheet = self._load(book, name)
            if best is None or _size(sheet) > 3 * _size(best):
                best = sheet
            if _size(best) >= _SURELY_DATA:
                break
        if best is None:
            raise InputError(f"{self.name} has no sheets. Export the data again.")
        return best

    def _load(self, book: CalamineWorkbook, sheet: str) -> CalamineSheet:
        if sheet in self._parts:
            with zipfile.ZipFile(self._file) as archive:
                if self._parts[sheet] not in archive.namelist():
                    raise InputError(damaged(self.name))
                with archive.open(self._parts[sheet]) as part:
                    self._check_extent(*xlsx_extent(part))
        return book.get_sheet_by_name(sheet)

    def _check_extent(self, rows: int, columns: int) -> None:
        limits.check_columns(self.name, columns)
        limits.check_bytes(self.name, rows * columns * _BYTES_PER_CELL)

    def _sheet_parts(self) -> dict[str, str]:
        """Where each sheet of an xlsx file is kept. Refuses a file that unpacks to too much."""
        if not zipfile.is_zipfile(self._file):
            return {}
        with zipfile.ZipFile(self._file) as archive:
            limits.check_bytes(self.name, sum(entry.file_size for entry in archive.infolist()))
            if WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                raise InputError(f"{self.name} holds another archive. Unpack it first.")
            if "content.xml" in archive.namelist():
                if b"encryption-data" in archive.read("META-INF/manifest.xml"):
                    raise PasswordError
                with archive.open("content.xml") as part:
                    self._check_extent(*ods_extent(part))
            if "xl/workbook.xml" not in archive.namelist():
                return {}
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        return {
            sheet.attrib["name"]: "xl/" + targets[value].removeprefix("/").removeprefix("xl/")
            for sheet in book.iterfind(".//{*}sheet")
            for key, value in sheet.attrib.items()
            if key.endswith("}id")
        }


def _size(sheet: CalamineSheet) -> int:
    return sheet.height * sheet.width


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return STORED + repr(cell).removesuffix(".0")
    return str(cell)
