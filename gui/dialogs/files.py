"""Ask for a file, starting in the folder that was used last."""

import re
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QDir, QSettings
from PySide6.QtWidgets import QFileDialog, QWidget

from rulegrove.gui.dialogs.questions import confirm

LAST_FOLDER = "last_folder"


def ask_open_path(parent: QWidget, title: str, kind: str, patterns: Sequence[str]) -> Path | None:
    filters = f"{kind} ({' '.join(patterns)});;All files (*)"
    name, _ = QFileDialog.getOpenFileName(parent, title, str(_last_folder()), filters)
    return _remembered(Path(name)) if name else None


def ask_save_path(parent: QWidget, title: str, stem: str, kinds: dict[str, str]) -> Path | None:
    """`kinds` maps each suffix, without its dot, to its name; the first is the default."""
    filters = {f"{name} (*.{suffix})": suffix for suffix, name in kinds.items()}
    safe_stem = re.sub(r'[<>:"/\\|?*]', " ", stem)
    suggested = _last_folder() / f"{safe_stem}.{next(iter(kinds))}"
    name, chosen = QFileDialog.getSaveFileName(parent, title, str(suggested), ";;".join(filters))
    if not name:
        return None
    path = Path(name)
    if path.suffix.lower().removeprefix(".") not in kinds:
        path = path.with_name(f"{path.name}.{filters.get(chosen, next(iter(kinds)))}")
        if path.exists() and not confirm(parent, f"{path.name} exists already.", "Replace"):
            return None
    return _remembered(path)


def data_stem(name: str) -> str:
    """The stem of both loans.csv and loans.csv.gz is "loans"."""
    return re.sub(r"(?i)(?<=.)(\.[a-z]\w*)?\.(gz|zip)$|(?<=.)\.\w+$", "", name)


def _last_folder() -> Path:
    return Path(str(QSettings().value(LAST_FOLDER, QDir.homePath())))


def _remembered(path: Path) -> Path:
    QSettings().setValue(LAST_FOLDER, str(path.parent))
    return path
