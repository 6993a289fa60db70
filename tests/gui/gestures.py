"""What a user reads from a widget, or does to it."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest


def cells(table):
    rows = table.rows
    return [[rows.cell_text(row, c) for c in range(rows.columnCount())] for row in rows.order]


def column(table, title):
    return next(list(f.values) for f in table.rows.fields if f.title.replace("\n", " ") == title)


def edit(table, row, title, value, role=Qt.ItemDataRole.EditRole):
    column = [field.title for field in table.rows.fields].index(title)
    table.rows.setData(table.rows.index(row, column), value, role)


def choose(box, text):
    assert box.findText(text) >= 0, [box.itemText(i) for i in range(box.count())]
    box.setCurrentIndex(box.findText(text))
    box.activated.emit(box.currentIndex())


def drag(app, tab, side, approval_percent):
    """With the mouse, as a user would."""
    view, box = tab.curve_plot.view, tab.curve_plot.item.vb
    height = box.viewRect().center().y()
    start, end = (
        view.mapFromScene(box.mapViewToScene(QPointF(x, height)))
        for x in (tab.lines[side].value(), approval_percent)
    )
    left = Qt.MouseButton.LeftButton
    app.qtbot.mouseMove(view.viewport(), start)
    app.qtbot.mousePress(view.viewport(), left, pos=start)
    for point in (QPoint((start.x() + end.x()) // 2, end.y()), end):
        app.qtbot.wait(30)  # pyqtgraph skips moves that follow each other closely.
        app.qtbot.mouseMove(view.viewport(), point)
    app.qtbot.mouseRelease(view.viewport(), left, pos=end)
    app.settle()


def type_in(box, text, enter=True):
    box.selectAll()
    QTest.keyClicks(box, text)
    if enter:
        QTest.keyClick(box, Qt.Key.Key_Return)
