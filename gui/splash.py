"""What shows while the libraries load."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter
from PySide6.QtWidgets import QApplication, QLabel

from rulegrove.models.release import VERSION
from rulegrove.services.runtime.embedded import RESOURCES

SIZE = QSize(440, 200)


def show_splash(application: QApplication) -> QLabel:
    """A plain label, because QSplashScreen can wait a whole second to be shown."""
    picture = QIcon(str(RESOURCES / "splash.svg")).pixmap(SIZE)
    with QPainter(picture) as painter:
        application.windowIcon().paint(painter, QRect(28, 40, 120, 120))
        painter.setPen(QColor("white"))
        corner = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom
        painter.drawText(QRect(0, 0, SIZE.width() - 12, SIZE.height() - 10), corner, VERSION)
    splash = QLabel(pixmap=picture)
    splash.setWindowTitle("Starting")
    splash.setWindowFlags(Qt.WindowType.SplashScreen)
    splash.resize(SIZE)
    splash.move(splash.screen().availableGeometry().center() - splash.rect().center())
    splash.show()
    application.processEvents()
    splash.repaint()
    return splash
