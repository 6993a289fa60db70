"""One page of the manual. Qt reads the Markdown; this adds spacing, anchors and fitted pictures."""

from collections.abc import Iterator

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import (
    QImage,
    QResizeEvent,
    QTextBlock,
    QTextBlockFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QTextBrowser

from rulegrove.services.runtime.manual import ManualPage, anchor_of

MARGIN = 20


class MarkdownView(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.page: ManualPage | None = None
        self._pictures: dict[str, QImage] = {}

    def show_page(self, page: ManualPage, anchor: str = "") -> None:
        self.page, self._pictures = page, {}
        self.document().clear()
        self.setMarkdown(page.text)
        self.document().setDocumentMargin(MARGIN)
        for block in self._blocks():
            self._space(block)
        for frame in self.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                self._rule_lines(frame)
        self._fit_pictures()
        self.moveCursor(QTextCursor.MoveOperation.Start)
        for block in self._blocks():
            if block.blockFormat().headingLevel() and anchor_of(block.text()) == anchor:
                top = self.document().documentLayout().blockBoundingRect(block).top()
                self.document().size()  # Lays out the rest, so that there is room to scroll.
                self.verticalScrollBar().setValue(round(top) - MARGIN // 2)
                break

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit_pictures()

    def _blocks(self) -> Iterator[QTextBlock]:
        block = self.document().begin()
        while block.isValid():
            yield block
            block = block.next()

    def _space(self, block: QTextBlock) -> None:
        form = block.blockFormat()
        if form.headingLevel():
            form.setTopMargin(18)
            form.setBottomMargin(6)
        elif form.hasProperty(QTextFormat.Property.BlockCodeLanguage):
            form.setBackground(self.palette().window())
            form.setNonBreakableLines(False)
        else:
            form.setLineHeight(3, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
        QTextCursor(block).setBlockFormat(form)

    def _rule_lines(self, table: QTextTable) -> None:
        form = table.format()
        form.setBorderCollapse(True)
        form.setBorder(0)
        form.setCellPadding(5)
        form.setTopMargin(6)
        form.setBottomMargin(6)
        table.setFormat(form)
        for position in range(table.rows() * table.columns()):
            cell = table.cellAt(*divmod(position, table.columns()))
            line = cell.format().toTableCellFormat()
            line.setBottomBorder(1)
            line.setBottomBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
            line.setBottomBorderBrush(self.palette().mid())
            cell.setFormat(line)

    def _fit_pictures(self) -> None:
        """Scaled here, because Qt would shrink a screenshot without smoothing its text."""
        document, ratio = self.document(), self.devicePixelRatioF()
        room = max(self.viewport().width() - 2 * MARGIN - 2, 100)
        for form in document.allFormats():
            if form.isImageFormat() and self.page:
                name = form.toImageFormat().name()
                if name not in self._pictures:
                    self._pictures[name] = QImage(str(self.page.path.parent / name))
                if not (picture := self._pictures[name]).isNull():
                    width = round(min(picture.width(), room) * ratio)
                    fitted = picture.scaledToWidth(
                        width, Qt.TransformationMode.SmoothTransformation
                    )
                    fitted.setDevicePixelRatio(ratio)
                    kind = QTextDocument.ResourceType.ImageResource
                    document.addResource(kind, QUrl(name), fitted)
        document.markContentsDirty(0, document.characterCount())
