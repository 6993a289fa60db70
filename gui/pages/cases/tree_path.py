"""A case's way from the root of one tree to its leaf."""

import pandas as pd
from PySide6.QtWidgets import QWidget

from rulegrove.gui.pages.cases.verdict import describe_output
from rulegrove.gui.theme import ACCENT, BAD, GOOD
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.text import chooser, fill, label
from rulegrove.gui.widgets.tree_diagram import TreeDiagram, TreeNode
from rulegrove.models.forest import PrunedForest, TrainedForest
from rulegrove.services.rules.wording import describe_condition, describe_value
from rulegrove.services.runtime.phrases import counted
from rulegrove.services.teachers.forest.decision_path import Branch, decision_path


class TreePathView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._forest: TrainedForest | None = None
        self._pruned: PrunedForest | None = None
        self._case = pd.DataFrame()
        self.scope = chooser("The pruned forest holds the trees that supply the rules.", 18)
        self.scope.activated.connect(self._list_trees)
        self.tree = chooser(characters=8)
        self.tree.activated.connect(self._draw)
        self.diagram = TreeDiagram("", box_width=320, spine=True)
        key = label("Bold: the way taken. Dashed: the branch not taken.", muted=True)
        lay_out(self, row(self.scope, self.tree, (key, 1)), (self.diagram, 1), margin=6)

    def show_case(
        self, forest: TrainedForest, pruned: PrunedForest | None, case: pd.DataFrame
    ) -> None:
        self._case = case
        if forest is self._forest and pruned is self._pruned:
            self._draw()
            return
        self._forest, self._pruned = forest, pruned
        scopes = {"pruned": f"Pruned forest ({pruned.n_kept})"} if pruned else {}
        fill(self.scope, scopes | {"all": f"Whole forest ({forest.trees.n_trees})"})
        self._list_trees()

    def _list_trees(self) -> None:
        assert self._forest is not None
        trees = tuple(range(self._forest.trees.n_trees))
        if self._pruned and self.scope.currentData() == "pruned":
            trees = tuple(sorted(self._pruned.kept))
        fill(self.tree, {tree: f"Tree {tree + 1}" for tree in trees}, self.tree.currentData())
        self._draw()

    def _draw(self) -> None:
        assert self._forest is not None
        steps = decision_path(self._forest, self.tree.currentData(), self._case)
        below: tuple[TreeNode, ...] = ()
        for taken, other in reversed(steps):
            node = TreeNode(self._text(taken, True), below, self._colour(taken), on_path=True)
            skipped = [
                TreeNode(self._text(b, False), (), self._colour(b), dashed=True)
                for b in [other]
                if b
            ]
            below = (node, *skipped)
        leaf = describe_output(steps[-1][0].output, self._forest.dataset)
        self.diagram.title.setText(f"{self.tree.currentText()} says {leaf}")
        self.diagram.show_tree(below[0])

    def _text(self, branch: Branch, is_taken: bool) -> str:
        assert self._forest is not None
        output = describe_output(branch.output, self._forest.dataset)
        metrics = f"{output}, from {counted(branch.n_rows, 'training row')}"
        if branch.condition is None:
            return f"Start: {metrics}"
        value = describe_value(self._case[branch.condition.column].iloc[0])
        own = f"\nThis applicant: {value}" if is_taken else ""
        return f"{describe_condition(branch.condition)}{own}\n{metrics}"

    def _colour(self, branch: Branch) -> str:
        assert self._forest is not None
        if not self._forest.has_two_classes:
            return ACCENT
        return BAD if branch.output[1] > self._forest.cutoff else GOOD
