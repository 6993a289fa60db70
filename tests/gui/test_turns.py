from PySide6.QtCore import QEventLoop, QObject, QTimer

from rulegrove.gui.turns import Turns


def test_the_window_answers_between_two_steps(qtbot):
    owner, seen = QObject(), []
    turns = Turns(owner)

    def first():
        seen.append("first")
        QTimer.singleShot(0, owner, lambda: seen.append("answer"))

    turns.add(first)
    turns.add(lambda: seen.append("second"))
    qtbot.waitUntil(lambda: len(seen) == 3)
    assert seen == ["first", "answer", "second"]


def test_steps_go_on_while_an_earlier_one_shows_a_dialog(qtbot):
    owner, dialog, seen = QObject(), QEventLoop(), []
    turns = Turns(owner)
    QTimer.singleShot(5000, owner, lambda: dialog.exit(1))
    turns.add(lambda: seen.append(dialog.exec()))
    turns.add(dialog.quit)
    qtbot.waitUntil(lambda: seen == [0], timeout=10_000)
