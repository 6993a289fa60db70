"""One fuzzy tree with its cut nodes, and a chosen row's way through it."""

from PySide6.QtWidgets import QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.fields import SpinBox
from rulegrove.gui.widgets.fuzzy_tree import FuzzyTreePanel
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.text import label, tooltip
from rulegrove.models.research.experiments import FileResult
from rulegrove.models.research.fuzzy import FuzzyDetail
from rulegrove.services.runtime.phrases import counted
from rulegrove.services.teachers.fuzzy.one_tree import describe_path, follow_row

NO_ROWS = "Only the open project's own rows can be followed through the tree."


class FuzzyTreeView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._file: FileResult | None = None
        self._detail: FuzzyDetail | None = None
        self.panel = FuzzyTreePanel(session)
        self.row_box = SpinBox(groupSeparatorShown=True)
        self.row_box.setAccessibleName("Row")
        self.row_box.setToolTip(tooltip("The row of the table whose path is drawn boldly."))
        self.levels_box = SpinBox(maximum=99, specialValueText="Only its path")
        self.levels_box.setAccessibleName("Levels")
        self.levels_box.setToolTip(
            tooltip("How deep the whole tree is drawn. Drag the drawing to move it.")
        )
        self.story = label()
        for box in (self.row_box, self.levels_box):
            box.setKeyboardTracking(False)
            box.valueChanged.connect(self._draw)
        boxes = label("Row", wraps=False), self.row_box, label("Levels", wraps=False)
        lay_out(self, row(*boxes, self.levels_box, (self.story, 1)), (self.panel, 1))

    def show_result(self, file: FileResult, detail: FuzzyDetail) -> None:
        is_same = self._detail is not None and self._detail.tree is detail.tree
        self._file, self._detail = file, detail
        table = self._session.project.table
        has_rows = file.is_of(table) and len(table) > 0 and len(file.test_rows) > 0
        if is_same and has_rows == self.row_box.isEnabled():
            return  # Another fold has finished; the user may be exploring the tree meanwhile.
        self.row_box.blockSignals(True)
        self.row_box.setEnabled(has_rows)
        self.row_box.setRange(1, max(len(table), 1))
        self.row_box.setValue(int(file.test_rows[0]) + 1 if has_rows else 1)
        self.row_box.blockSignals(False)
        self.panel.dictionary = self._session.project.dictionary if file.is_of(table) else None
        self.levels_box.setValue(0 if has_rows else 2)
        self._draw()

    def _draw(self) -> None:
        if self._file is None or self._detail is None or (tree := self._detail.tree) is None:
            return
        classes, path, story = self._detail.classes, [], NO_ROWS
        if self.row_box.isEnabled():
            position, frame = self.row_box.value() - 1, self._session.project.table.frame
            path = follow_row(tree, frame, position)
            story = f"{_part(self._file, position)} {describe_path(tree, classes, path)}"
        self.story.setText(story)
        n_cuts = sum(node.is_cut for node in tree.nodes)
        title = (
            f"Tree {tree.number} of fold 1: {counted(n_cuts, 'cut')} below importance "
            f"{tree.threshold:.3f} (reconstructed)"
        )
        self.panel.show_tree(tree, classes, title, path, self.levels_box.value() or int(not path))


def _part(file: FileResult, position: int) -> str:
    if position in file.test_rows:
        return f"Row {position + 1:,} is a held-out row of fold 1."
    if position in file.training_rows:
        return f"Row {position + 1:,} is a training row of fold 1."
    return f"Row {position + 1:,} took no part."
