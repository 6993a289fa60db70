"""The icon and the version that Windows shows for an executable."""

import struct

from PySide6.QtCore import QBuffer, QSize
from PySide6.QtGui import QImageReader

from rulegrove.models.release import VERSION
from rulegrove.services.runtime.embedded import RESOURCES

ICON_SIZES = (16, 24, 32, 48, 64, 256)


def write_icon(path):
    """An .ico file is a list of pictures, and Qt writes only one to a file."""
    pictures = [_png(size) for size in ICON_SIZES]
    header = struct.pack("<HHH", 0, 1, len(pictures))
    offset = len(header) + 16 * len(pictures)
    for size, picture in zip(ICON_SIZES, pictures, strict=True):
        header += struct.pack(
            "<BBBBHHII", size % 256, size % 256, 0, 0, 1, 32, len(picture), offset
        )
        offset += len(picture)
    path.write_bytes(header + b"".join(pictures))
    return path


def windows_version(name):
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, VERSION.split(".")), 0)
    texts = {
        "FileDescription": "RuleGrove",
        "FileVersion": VERSION,
        "OriginalFilename": f"{name}.exe",
        "ProductName": "RuleGrove",
        "ProductVersion": VERSION,
    }
    table = info.StringTable("040904B0", [info.StringStruct(*text) for text in texts.items()])
    english_unicode = info.VarStruct("Translation", [0x0409, 1200])
    return info.VSVersionInfo(
        ffi=info.FixedFileInfo(filevers=numbers, prodvers=numbers),
        kids=[info.StringFileInfo([table]), info.VarFileInfo([english_unicode])],
    )


def _png(size):
    reader = QImageReader(str(RESOURCES / "icon.svg"))
    reader.setScaledSize(QSize(size, size))
    buffer = QBuffer()
    if not reader.read().save(buffer, "PNG"):
        raise RuntimeError(f"The icon could not be drawn: {reader.errorString()}")
    return buffer.data().data()
