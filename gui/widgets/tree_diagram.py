"""A tree of text boxes, drawn from the top down."""

from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QTextOption
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView

from rulegrove.gui.theme import ACCENT, NEUTRAL, tinted
from rulegrove.gui.widgets.images import SCALE, save_image_button
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.text import breakable, heading, tooltip

GAP = 12
LEVEL_GAP = 22


@dataclass(frozen=True, slots=True)
class TreeNode:
    text: str
    children: tuple["TreeNode", ...] = ()
    colour: str = NEUTRAL
    on_path: bool = False  # Drawn boldly, with the line that leads to it.
    dashed: bool = False  # Cut away, or not taken.
    tip: str = ""


class TreeDiagram(QFrame):
    """Leaves lie side by side. With `spine`, first children form a column, the rest beside it."""

    def __init__(self, title: str, box_width: int = 150, spine: bool = False) -> None:
        super().__init__()
        self.setObjectName("card")
        self.title = heading(title)
        self.root: TreeNode | None = None
        self._box_width, self._spine = box_width, spine
        self.scene = QGraphicsScene(self)
        self.view = QGraphicsView(self.scene)
        self.view.setFrameShape(QFrame.Shape.NoFrame)
        self.view.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.view.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.view.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        save = save_image_button(self, self.title.text, self._image)
        lay_out(self, row((self.title, 1), save), (self.view, 1), margin=6)

    def show_tree(self, root: TreeNode | None) -> None:
        self.root = root
        self.scene.clear()
        if root is not None:
            _, top = self._draw(root, 0.0, 0.0)
            self.scene.setSceneRect(self.scene.itemsBoundingRect().adjusted(-4, -4, 4, 4))
            self.view.centerOn(top.center())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and getattr(self, "root", None):
            self.show_tree(self.root)

    def _draw(self, node: TreeNode, left: float, top: float) -> tuple[float, QRectF]:
        """Draw a subtree from this corner. Gives its right edge, and the node's own box."""
        text = self.scene.addText(breakable(node.text), self.font())
        centred = QTextOption(Qt.AlignmentFlag.AlignHCenter)
        centred.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        text.document().setDefaultTextOption(centred)
        text.setTextWidth(self._box_width)
        text.setDefaultTextColor(self.palette().text().color())
        text.setToolTip(tooltip(node.tip))
        text.setZValue(1)
        height = text.boundingRect().height()
        right, below = left, []
        for child in node.children:
            reached, box = self._draw(child, right, top + height + LEVEL_GAP)
            right = right + self._box_width + GAP if self._spine else reached
            below.append((child, box))
        x = left if self._spine or not below else (below[0][1].left() + below[-1][1].left()) / 2
        own = QRectF(x, top, self._box_width, height)
        text.setPos(own.topLeft())
        self.scene.addRect(own, _pen(node), tinted(node.colour, 0.08 if node.dashed else 0.22))
        for child, box in below:
            start, end = QPointF(own.center().x(), own.bottom()), box.center().x()
            self.scene.addLine(start.x(), start.y(), end, box.top(), _pen(child))
        return max(right, own.right() + GAP), own

    def _image(self) -> QImage:
        size = self.scene.sceneRect().size()
        scale = min(SCALE, 16_000 / max(size.width(), size.height(), 1))
        image = QImage((size * scale).toSize(), QImage.Format.Format_ARGB32)
        image.fill(self.palette().base().color())
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.scene.render(painter)
        return image


def _pen(node: TreeNode) -> QPen:
    style = Qt.PenStyle.DashLine if node.dashed else Qt.PenStyle.SolidLine
    return QPen(QColor(ACCENT if node.on_path else NEUTRAL), 2 if node.on_path else 1, style)
