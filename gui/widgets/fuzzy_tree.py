"""A fuzzy tree with its cuts, a row's path through it, and the fuzzy probabilities at its end."""

from dataclasses import dataclass

from PySide6.QtGui import QResizeEvent, QShowEvent, QTransform
from PySide6.QtWidgets import QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.theme import BAD, GOOD, SERIES
from rulegrove.gui.widgets.layouts import column, lay_out
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import label
from rulegrove.gui.widgets.tree_diagram import TreeDiagram, TreeNode
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.research.fuzzy import FuzzyTree
from rulegrove.services.presenting.fields import Field
from rulegrove.services.rules.wording import describe_condition
from rulegrove.services.runtime.phrases import counted

LEGEND = (
    "A box counts the rows that the tree drew, and is coloured by the class after its arrow. "
    "Bold: the row's path. Dashed: cut away, as the split's importance is below the threshold."
)
SMALLEST_SCALE = 0.55
TABLE_WIDTH = 330


class FuzzyTreePanel(QWidget):
    def __init__(self, session: Session, box_width: int = 146, has_table: bool = True) -> None:
        super().__init__()
        self.dictionary: Dictionary | None = None
        self._has_table = has_table
        self.whole = TreeDiagram("", box_width)
        self.along_path = TreeDiagram("", box_width=250, spine=True)
        self.probabilities = Table(session, "Fuzzy probabilities")
        self.probabilities.setFixedWidth(TABLE_WIDTH)
        self.probabilities.narrowest_wrapping_column = 80
        drawing = column((self.whole, 1), (self.along_path, 1), label(LEGEND, muted=True))
        lay_out(self, (drawing, 1), self.probabilities, across=True)

    def show_tree(
        self,
        tree: FuzzyTree,
        classes: tuple[str, ...],
        title: str,
        path: list[int],
        levels: int = 0,
    ) -> None:
        """With no `levels` only the path is drawn, and beside it the branches not taken."""
        self.whole.setVisible(bool(levels))
        self.along_path.setVisible(not levels)
        diagram = self.whole if levels else self.along_path
        diagram.title.setText(title)
        drawing = _Drawing(tree, classes, self.dictionary)
        root = drawing.levels(0, levels, path) if levels else drawing.path(path)
        diagram.show_tree(root)
        self.probabilities.show_fields(_class_fields(tree, classes, path[-1]) if path else [])
        self.probabilities.setVisible(bool(path) and self._has_table)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._fit()

    def _fit(self) -> None:
        """Shrink a drawing to the width that there is, as long as it can still be read."""
        room = self.width() - 40 - (0 if self.probabilities.isHidden() else TABLE_WIDTH + 6)
        for diagram in (self.whole, self.along_path):
            whole = diagram.scene.sceneRect()
            scale = min(max(room / max(whole.width(), 1), SMALLEST_SCALE), 1)
            diagram.view.setTransform(QTransform.fromScale(scale, scale))
            diagram.view.centerOn(whole.center().x(), whole.top())


@dataclass(frozen=True, slots=True)
class _Drawing:
    """Turns the nodes of a tree into boxes."""

    tree: FuzzyTree
    classes: tuple[str, ...]
    dictionary: Dictionary | None

    def levels(self, number: int, levels: int, path: list[int]) -> TreeNode:
        below = self.tree.children(number) if levels > 0 or self.tree.nodes[number].is_cut else []
        children = tuple(self.levels(child, levels - 1, path) for child in below)
        return self.box(number, children, number in path)

    def path(self, path: list[int]) -> TreeNode:
        number, rest = path[0], path[1:]
        others = [child for child in self.tree.children(number) if child not in rest[:1]]
        children = [self.path(rest)] if rest else []
        if len(others) == 1:
            children.append(self.box(others[0], (), False))
        elif others:
            tip = "\n".join(self.arrival(other) for other in others)
            is_cut = self.tree.nodes[number].is_cut
            text = f"{len(others)} branches cut away" if is_cut else f"{len(others)} other branches"
            children.append(TreeNode(text, dashed=is_cut, tip=tip))
        return self.box(number, tuple(children), True)

    def box(self, number: int, children: tuple[TreeNode, ...], on_path: bool) -> TreeNode:
        node, verdict = self.tree.nodes[number], self.tree.verdict(number)
        counts = ", ".join(
            f"{n:,} {name}" for name, n in zip(self.classes, node.counts, strict=True) if n
        )
        size = counts if len(self.classes) == 2 else counted(sum(node.counts), "row")
        lines = [self.arrival(number), f"{size} → {self.classes[verdict]}"]
        if node.is_cut:
            lines.append(f"CUT at importance {node.importance:.3f}")
        elif node.importance is not None:
            folded = f"… {counted(node.splits_below, 'split')}"
            lines.append(f"importance {node.importance:.3f}" if children else folded)
        values = zip(self.classes, self.tree.fuzzy_probabilities(number), strict=True)
        return TreeNode(
            "\n".join(lines),
            children,
            (GOOD, BAD)[verdict] if len(self.classes) == 2 else SERIES[verdict % len(SERIES)],
            on_path=on_path,
            dashed=self.tree.nodes[node.parent].is_cut,
            tip=f"{counts}\nFuzzy probabilities: "
            + ", ".join(f"{name} {p:.3f}" for name, p in values if p),
        )

    def arrival(self, number: int) -> str:
        condition = self.tree.nodes[number].condition
        return describe_condition(condition, self.dictionary) if condition else "All rows"


def _class_fields(tree: FuzzyTree, classes: tuple[str, ...], number: int) -> list[Field]:
    decimals = "{:.3f}".format
    return [
        Field("Class", classes, wraps=True),
        Field(
            "Fuzzy\nprobability",
            tree.fuzzy_probabilities(number),
            decimals,
            "Share times weight. The largest decides; they do not add up to 1.",
        ),
        Field("Share", tree.shares(number), decimals, "Of the training rows where this row ends."),
        Field("Weight", tree.class_weights, decimals, "The rarer a class, the more it weighs."),
    ]
