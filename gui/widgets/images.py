"""Save image, for plots and diagrams."""

from collections.abc import Callable

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QToolButton, QWidget

from rulegrove.gui.dialogs.files import ask_save_path
from rulegrove.gui.dialogs.questions import show_failure
from rulegrove.models.errors import InputError
from rulegrove.services.runtime.files import replacing

SCALE = 2  # Sharp enough for a printed page.


def save_image_button(
    widget: QWidget, name: Callable[[], str], draw: Callable[[], QImage] | None = None
) -> QToolButton:
    """Saves the widget as it looks, or what `draw` gives."""
    button = QToolButton(autoRaise=True)
    button.setText("Save image")
    button.setObjectName("muted")

    def as_it_looks() -> QImage:
        image = QImage(widget.size() * SCALE, QImage.Format.Format_ARGB32)
        image.setDevicePixelRatio(SCALE)
        button.hide()
        widget.render(image)
        button.show()
        return image

    def save() -> None:
        if path := ask_save_path(widget, "Save image", name(), {"png": "PNG image"}):
            try:
                with replacing(path) as temporary:
                    if not (draw or as_it_looks)().save(str(temporary)):
                        raise InputError(f"Cannot write {path}. Is the disk full?")
            except InputError as error:
                show_failure(widget, error)

    button.clicked.connect(save)
    return button
