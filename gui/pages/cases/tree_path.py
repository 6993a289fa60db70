"""A case's way from the root of one tree to its leaf, with what each step adds."""

import pandas as pd
from PySide6.QtWidgets import QWidget

from rulegrove.gui.theme import ACCENT, BAD, GOOD, NEUTRAL
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.text import chooser, fill, label
from rulegrove.gui.widgets.tree_diagram import TreeDiagram, TreeNode
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.errors import InputError
from rulegrove.models.teachers.forest import PrunedForest
from rulegrove.models.teachers.teacher import Model, Teacher
from rulegrove.services.presenting.cases import describe_rounded
from rulegrove.services.presenting.scales import Scale
from rulegrove.services.runtime.phrases import counted
from rulegrove.services.teachers.explaining.paths import PathNode, TreePath, count_trees, tree_path

KEY = "Bold: the way taken. Dashed: the branch not taken. Each step shows what it adds."


class TreePathView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.path: TreePath | None = None
        self._model: Model | None = None
        self._pruned: PrunedForest | None = None
        self._case, self._dictionary = pd.DataFrame(), Dictionary()
        self.scope = chooser("The pruned forest holds the trees that supply the rules.", 18)
        self.scope.activated.connect(self._list_trees)
        self.tree = chooser(characters=8)
        self.tree.activated.connect(self._draw)
        self.diagram = TreeDiagram("", box_width=370, spine=True)
        header = row(self.scope, self.tree, (label(KEY, muted=True), 1))
        lay_out(self, header, (self.diagram, 1), margin=6)

    def show_case(
        self,
        forest: Model,
        teacher: Teacher | None,
        case: pd.DataFrame,
        dictionary: Dictionary | None = None,
    ) -> None:
        self._case, self._dictionary = case, dictionary or Dictionary()
        pruned = teacher if isinstance(teacher, PrunedForest) and forest.has_two_classes else None
        if forest is self._model and pruned is self._pruned:
            self._draw()
            return
        self._model, self._pruned = forest, pruned
        scopes = {"pruned": f"Pruned forest ({pruned.n_kept:,})"} if pruned else {}
        fill(self.scope, scopes | {"all": f"Whole forest ({count_trees(forest):,})"})
        self.scope.setVisible(pruned is not None)
        self._list_trees()

    def _list_trees(self) -> None:
        assert self._model is not None
        trees = tuple(range(count_trees(self._model)))
        if self._pruned and self.scope.currentData() == "pruned":
            trees = tuple(sorted(self._pruned.kept))
        fill(self.tree, {tree: f"Tree {tree + 1:,}" for tree in trees}, self.tree.currentData())
        self._draw()

    def _draw(self) -> None:
        assert self._model is not None
        try:
            path = tree_path(self._model, self.tree.currentData(), self._case, self._dictionary)
        except InputError as error:
            self.path = None
            self.diagram.title.setText(self.tree.currentText())
            self.diagram.show_tree(TreeNode(str(error)))
            return
        self.path, leaf = path, path.steps[-1][0]
        is_probability = bool(self._model.dataset.classes) and not path.is_log_odds
        typical = path.steps[0][0].value
        if path.is_log_odds:
            typical = 1 if self._model.dataset.classes else leaf.value
        self._scale = Scale(is_probability, typical)
        below: tuple[TreeNode, ...] = ()
        for taken, other in reversed(path.steps):
            node = TreeNode(self._text(taken, True), below, self._colour(taken), on_path=True)
            skipped = [
                TreeNode(self._text(b, False), (), self._colour(b), dashed=True)
                for b in [other]
                if b
            ]
            below = (node, *skipped)
        tree, output = self.tree.currentText(), self._output(leaf)
        self.diagram.title.setText(
            f"{tree} adds {output}" if path.is_log_odds else f"{tree} says {output}"
        )
        self.diagram.show_tree(below[0])

    def _output(self, node: PathNode) -> str:
        assert self._model is not None and self.path is not None
        classes, text = self._model.dataset.classes, self._scale.text(node.value)
        if self.path.is_log_odds:
            change = self._scale.change(node.value)
            if self._model.has_two_classes:
                return f"{change} log-odds"
            return f"{change} for {classes[self.path.output]}" if classes else change
        return f"{text} {classes[self.path.output]}" if classes else text

    def _text(self, node: PathNode, is_taken: bool) -> str:
        output, rows = self._output(node), counted(node.n_rows, "training row")
        if node.column is None:
            return f"Start: {output} ({rows})"
        value = describe_rounded(self._case[node.column].iloc[0])
        own = f"\nThis row: {value}" if is_taken else ""
        step = self._scale.change(node.contribution)
        return f"{node.condition}{own}\nAdds {step}, to {output} ({rows})"

    def _colour(self, node: PathNode) -> str:
        assert self._model is not None
        if not self._model.has_two_classes:
            return ACCENT
        return BAD if node.contribution > 0 else GOOD if node.contribution < 0 else NEUTRAL
