"""Print the report's HTML on A4 pages. It uses no widget, so it can run on the worker."""

import re
import sys
from base64 import b64decode
from collections.abc import Iterator

from PySide6.QtCore import QBuffer, QEventLoop, QMarginsF, QPointF, QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QGuiApplication,
    QImage,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextTable,
)
from PySide6.QtSvg import QSvgRenderer

from rulegrove.models.errors import InputError
from rulegrove.services.runtime.progress import Progress

# In the HTML's pixels, so that the pages come out the same on any screen.
PAPER_WIDTH, MARGIN = 794, 57
PAGE = QSizeF(680, 995)
CELL_PADDING = 8
KEPT_WHOLE = 490  # A table that is no higher stays on one page.
FIRST_ROWS = 130  # Of a longer one, so much must fit where it starts.
IMAGE = "\ufffc"  # What stands for one in a paragraph's text.
CHART_SCALE = 3
NEW_PAGE = QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore


def pdf_without_window(html: str, progress: Progress) -> bytes:
    """For the command line. On Windows it is the usual platform that knows the fonts."""
    if QGuiApplication.instance() is None:
        QGuiApplication(["rulegrove", *["-platform", "offscreen"] * (sys.platform != "win32")])
    return pdf_of(html, progress)


def pdf_of(html: str, progress: Progress) -> bytes:
    if not QFontDatabase.families():
        raise InputError("This computer has no fonts for a PDF. Write the report as .html.")
    progress.report("Laying out the pages")
    QEventLoop()  # Gives the worker what the layout's timer needs, or Qt warns.
    document, content = _laid_out(html, progress), QBuffer()
    content.open(QBuffer.OpenModeFlag.WriteOnly)
    title = document.metaInformation(QTextDocument.MetaInformation.DocumentTitle)
    writer = QPdfWriter(content)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    writer.setTitle(title)
    writer.setCreator("RuleGrove")
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        painter.scale(writer.width() / PAPER_WIDTH, writer.width() / PAPER_WIDTH)
        painter.translate(MARGIN, MARGIN)
        for page in range(document.pageCount()):
            progress.report("Printing the pages", page, document.pageCount())
            if page:
                writer.newPage()
            _paint_page(painter, document, page, title)
    return bytes(content.data().data())


def _laid_out(html: str, progress: Progress) -> QTextDocument:
    document = QTextDocument()
    document.setDefaultFont(_font(12))
    document.setUseDesignMetrics(True)
    document.setDocumentMargin(0)
    document.setIndentWidth(18)
    document.setUndoRedoEnabled(False)

    def as_resource(found: re.Match[str]) -> str:
        name = f"chart-{found.start()}"
        document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), _drawn(found[1]))
        return f'<img src="{name}"'

    document.setHtml(re.sub(r'<img src="data:image/svg\+xml;base64,([^"]*)"', as_resource, html))
    document.setPageSize(PAGE)
    _break_pages_well(document, progress)
    _number_contents(document)
    return document


def _drawn(encoded_svg: str) -> QImage:
    """Left to Qt, a chart would be drawn at the screen's resolution."""
    chart = QSvgRenderer(b64decode(encoded_svg))
    image = QImage(chart.defaultSize() * CHART_SCALE, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    with QPainter(image) as painter:
        chart.render(painter)
    return image


def _break_pages_well(document: QTextDocument, progress: Progress) -> None:
    """Qt would cut a short table in two, and leave a heading alone at the foot of a page."""
    layout, parts = document.documentLayout(), list(_parts(document))

    def box(part: QTextBlock | QTextTable) -> QRectF:
        document.pageCount()  # Finishes the layout, which is otherwise done bit by bit.
        if isinstance(part, QTextTable):
            return layout.frameBoundingRect(part)
        return layout.blockBoundingRect(part)

    def opening(part: QTextBlock | QTextTable) -> float:
        """How much of it must fit on the page where it starts."""
        height = box(part).height()
        if height <= KEPT_WHOLE:
            return height
        if not isinstance(part, QTextTable):
            return FIRST_ROWS
        rows = range(min(part.rows(), 2))
        return max(FIRST_ROWS, sum(_row_box(part, row).height() + CELL_PADDING for row in rows))

    for position, part in enumerate(parts):
        progress.raise_if_cancelled()
        place = box(part)
        room = PAGE.height() - place.top() % PAGE.height()
        if _is_heading(part):
            first = next((p for p in parts[position:] if _ends_opening(p)), parts[-1])
            needed = box(first).top() - place.top() + opening(first)
        elif isinstance(part, QTextTable):
            needed = opening(part)
        else:
            continue
        if room < needed and room < PAGE.height() / 2:
            _start_new_page(part)
        if isinstance(part, QTextTable) and place.height() > KEPT_WHOLE:
            _keep_rows_whole(part, progress)


def _row_box(table: QTextTable, row: int) -> QRectF:
    """That of the row's tallest cell."""
    document = table.document()
    document.pageCount()
    cells = [table.cellAt(row, i).firstCursorPosition().block() for i in range(table.columns())]
    return max(map(document.documentLayout().blockBoundingRect, cells), key=QRectF.height)


def _keep_rows_whole(table: QTextTable, progress: Progress) -> None:
    for row in range(2, table.rows()):  # The header is never padded, as every page repeats it.
        progress.raise_if_cancelled()
        box = _row_box(table, row)
        room = PAGE.height() - box.top() % PAGE.height()
        if room < box.height() and room < PAGE.height() / 2:
            # A row takes no page break, so let the one above fill the page.
            for column in range(table.columns()):
                above = table.cellAt(row - 1, column)
                padded = above.format().toTableCellFormat()
                padded.setBottomPadding(padded.bottomPadding() + max(room - CELL_PADDING, 0))
                above.setFormat(padded)


def _ends_opening(part: QTextBlock | QTextTable) -> bool:
    """A heading stays with its first table or chart, or else with all its text."""
    if isinstance(part, QTextTable):
        return True
    return IMAGE in part.text() or (_is_heading(part.next()) and not _is_heading(part))


def _number_contents(document: QTextDocument) -> None:
    for part in list(_parts(document)):
        if isinstance(part, QTextBlock) and part.blockFormat().headingLevel() == 2:
            document.pageCount()
            page = int(document.documentLayout().blockBoundingRect(part).top() // PAGE.height())
            entry = document.find(part.text())
            entry.clearSelection()
            entry.insertText(f", page {page + 1}")


def _parts(document: QTextDocument) -> Iterator[QTextBlock | QTextTable]:
    """The paragraphs and tables, in order."""
    block = document.begin()
    while block.isValid():
        if table := QTextCursor(block).currentTable():
            yield table
            block = table.lastCursorPosition().block()
        elif block.text():
            yield block
        block = block.next()


def _is_heading(part: QTextBlock | QTextTable) -> bool:
    return isinstance(part, QTextBlock) and part.blockFormat().headingLevel() > 1


def _start_new_page(part: QTextBlock | QTextTable) -> None:
    if isinstance(part, QTextTable):
        table_format = part.format()
        table_format.setPageBreakPolicy(NEW_PAGE)
        part.setFormat(table_format)
    else:
        block_format = part.blockFormat()
        block_format.setPageBreakPolicy(NEW_PAGE)
        QTextCursor(part).setBlockFormat(block_format)


def _paint_page(painter: QPainter, document: QTextDocument, page: int, title: str) -> None:
    top = QPointF(0, page * PAGE.height())
    painter.save()
    painter.translate(-top)
    document.drawContents(painter, QRectF(top, PAGE))
    painter.restore()
    painter.setFont(_font(9))
    painter.setPen(QColor("#565e68"))
    foot = QRectF(0, PAGE.height() + 20, PAGE.width(), 14)
    shortened = painter.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, 560)
    painter.drawText(foot, Qt.AlignmentFlag.AlignLeft, shortened)
    painter.drawText(
        foot, Qt.AlignmentFlag.AlignRight, f"Page {page + 1} of {document.pageCount()}"
    )


def _font(pixels: int) -> QFont:
    font = QFont(["Arial", "Liberation Sans"])
    font.setPixelSize(pixels)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    font.setFeature(QFont.Tag("liga"), 0)  # Or a search for "cut-off" finds nothing.
    return font
