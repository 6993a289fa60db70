"""One fuzzy tree with its cut nodes, and a chosen row's way through it."""

from PySide6.QtWidgets import QSpinBox, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.theme import BAD, GOOD, SERIES
from rulegrove.gui.widgets.layouts import lay_out, row, split
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.table_model import Field
from rulegrove.gui.widgets.text import label, tooltip
from rulegrove.gui.widgets.tree_diagram import TreeDiagram, TreeNode
from rulegrove.models.experiments import FileResult
from rulegrove.models.fuzzy import FuzzyDetail, FuzzyNode, FuzzyTree
from rulegrove.services.research.fuzzy.one_tree import describe_path, follow_row
from rulegrove.services.rules.wording import describe_condition
from rulegrove.services.runtime.phrases import counted

NO_ROWS = "Only the open project's own rows can be followed through the tree."
LEVELS_AT_FIRST = 2


class FuzzyTreeView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._file: FileResult | None = None
        self._detail: FuzzyDetail | None = None
        self.diagram = TreeDiagram("", box_width=146)
        self.row_box = QSpinBox()
        self.row_box.setAccessibleName("Row")
        self.row_box.setToolTip(tooltip("The row of the table whose path is drawn boldly."))
        self.levels_box = QSpinBox(minimum=1, maximum=99)
        self.levels_box.setAccessibleName("Levels")
        self.levels_box.setValue(LEVELS_AT_FIRST)
        self.levels_box.setToolTip(
            tooltip("How deep the tree is drawn. Drag the drawing to move it.")
        )
        self.story = label()
        self.steps = Table(session, "Path through the fuzzy tree")
        self.probabilities = Table(session, "Fuzzy probabilities", NO_ROWS)
        for box in (self.row_box, self.levels_box):
            box.setKeyboardTracking(False)
            box.valueChanged.connect(self._draw)
        boxes = label("Row", wraps=False), self.row_box, label("Levels", wraps=False)
        outcome = split((self.steps, 3), (self.probabilities, 1))
        lay_out(
            self,
            row(*boxes, self.levels_box, (self.story, 1)),
            (split((self.diagram, 7), (outcome, 3), across=True), 1),
        )

    def show_result(self, file: FileResult, detail: FuzzyDetail) -> None:
        is_same = self._detail is not None and self._detail.tree is detail.tree
        self._file, self._detail = file, detail
        table = self._session.project.table
        has_rows = file.is_of(table) and len(table) > 0 and len(file.test_rows) > 0
        if is_same and has_rows == self.row_box.isEnabled():
            return  # Another fold has finished; the user may be exploring the tree meanwhile.
        self.row_box.blockSignals(True)
        self.row_box.setEnabled(has_rows)
        self.row_box.setRange(0, max(len(table) - 1, 0))
        self.row_box.setValue(int(file.test_rows[0]) if has_rows else 0)
        self.row_box.blockSignals(False)
        self._draw()

    def _draw(self) -> None:
        if self._file is None or self._detail is None or (tree := self._detail.tree) is None:
            return
        classes, path, story = self._detail.classes, [], ""
        if self.row_box.isEnabled():
            number, frame = self.row_box.value(), self._session.project.table.frame
            path = follow_row(tree, frame, number)
            story = (
                f"Row {number} {_part(self._file, number)}. {describe_path(tree, classes, path)}"
            )
        n_cuts = sum(node.is_cut for node in tree.nodes)
        self.diagram.title.setText(
            f"Tree {tree.number} of fold 1: {counted(n_cuts, 'cut')} (dashed) below importance "
            f"{tree.threshold:.3f} (reconstructed)"
        )
        self.diagram.show_tree(_drawn(tree, classes, 0, self.levels_box.value(), path))
        self.story.setText(story)
        self.steps.show_fields(_step_fields(tree, path) if path else [])
        self.probabilities.show_fields(_class_fields(tree, classes, path[-1]) if path else [])


def _part(file: FileResult, number: int) -> str:
    if number in file.test_rows:
        return "is a held-out row of fold 1"
    return "is a training row of fold 1" if number in file.training_rows else "took no part"


def _drawn(
    tree: FuzzyTree, classes: tuple[str, ...], number: int, levels: int, path: list[int]
) -> TreeNode:
    node, verdict = tree.nodes[number], tree.verdict(number)
    is_cut_away = tree.nodes[node.parent].is_cut
    is_open = levels > 0 or node.is_cut
    below = tree.children(number) if is_open else []
    lines = [
        _arrival(node),
        ", ".join(f"{n:,} {name}" for name, n in zip(classes, node.counts, strict=True) if n),
    ]
    if node.is_cut:
        lines.append(f"CUT at {node.importance:.3f} → {classes[verdict]}")
    elif node.importance is not None:
        folded = f"… {counted(node.splits_below, 'split')}"
        lines.append(f"importance {node.importance:.3f}" if below else folded)
    elif not is_cut_away:
        lines.append(f"→ {classes[verdict]}")
    values = zip(classes, tree.fuzzy_probabilities(number), strict=True)
    return TreeNode(
        "\n".join(lines),
        tuple(_drawn(tree, classes, child, levels - 1, path) for child in below),
        (GOOD, BAD)[verdict] if len(classes) == 2 else SERIES[verdict % len(SERIES)],
        on_path=number in path,
        dashed=is_cut_away,
        tip="Counts are of this tree's bootstrap sample.\nFuzzy probabilities: "
        + ", ".join(f"{name} {value:.3f}" for name, value in values if value),
    )


def _step_fields(tree: FuzzyTree, path: list[int]) -> list[Field]:
    nodes = [tree.nodes[number] for number in path]
    return [
        Field("The row's path", [_arrival(node) for node in nodes], wraps=True),
        Field("Rows", [sum(node.counts) for node in nodes], tip="Of the tree's bootstrap sample."),
    ]


def _arrival(node: FuzzyNode) -> str:
    return describe_condition(node.condition) if node.condition else "All rows"


def _class_fields(tree: FuzzyTree, classes: tuple[str, ...], number: int) -> list[Field]:
    decimals = "{:.3f}".format
    return [
        Field("Class", classes),
        Field("Share", tree.shares(number), decimals, "Of the training rows where this row ends."),
        Field("Weight", tree.class_weights, decimals, "The rarer a class, the more it weighs."),
        Field(
            "Fuzzy\nprobability",
            tree.fuzzy_probabilities(number),
            decimals,
            "Share times weight. The largest decides; they do not add up to 1.",
        ),
    ]
