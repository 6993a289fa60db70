"""Copies of unsaved work, kept in the user's own folder until the work is saved or given up."""

import secrets
import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from rulegrove.models.project import Project
from rulegrove.services.projects.grove import SUFFIX, save_project
from rulegrove.services.runtime.files import Stamp, replacing
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.runtime.user_folders import recovery_folder


class Origin(BaseModel):
    """Which project a copy stands for."""

    name: str
    path: Path | None = None  # None if it was never saved.
    stamp: Stamp | None = None  # Of that file, when the program last had it.


@dataclass(frozen=True)
class Slot:
    """The place for one copy. The running program that uses it holds its lock."""

    folder: Path

    @property
    def lock_path(self) -> Path:
        return self.folder.with_suffix(".lock")

    @property
    def copy_path(self) -> Path:
        return self.folder / f"project{SUFFIX}"

    @property
    def saved_at(self) -> datetime:
        return datetime.fromtimestamp(self.copy_path.stat().st_mtime)

    def keep(self, project: Project, origin: Origin, progress: Progress) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with replacing(self.folder / "origin.json") as note:
            note.write_text(origin.model_dump_json(), "utf-8")
        save_project(project, self.copy_path, progress)

    def origin(self) -> Origin:
        try:
            return Origin.model_validate_json((self.folder / "origin.json").read_bytes())
        except (OSError, ValueError):
            return Origin(name="a project")  # The copy itself may still be whole.

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def new_slot() -> Slot:
    recovery_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    return Slot(recovery_folder() / f"unsaved-{secrets.token_hex(6)}")


def all_slots() -> list[Slot]:
    """Those of programs that crashed, and of programs that are still running."""
    folders = {path.with_suffix("") for path in recovery_folder().glob("unsaved-*")}
    return [Slot(folder) for folder in sorted(folders)]
