"""A project's file, which others may be writing too. No save loses somebody's work in silence."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.services.projects.grove import may_hold_policy, open_project, save_project
from rulegrove.services.runtime.files import Stamp, copy_access, replacing, stamp_of
from rulegrove.services.runtime.progress import Progress

SECONDS_TO_WAIT = 30


class ChangedOnDiskError(InputError):
    """Somebody else has saved the file since this program last saw it."""


class ProjectFile:
    """Remembers the file as it was when this was made, or last opened or saved it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.stamp: Stamp | None = stamp_of(path)
        self.is_ours = False  # Whether the project to be saved descends from the file's content.

    def open(self, progress: Progress | None = None) -> Project:
        self.stamp = stamp_of(self.path)  # First, so that a save in between counts as a change.
        project = open_project(self.path, progress)
        self.is_ours = True
        return project

    def or_another(self, path: Path | None) -> "ProjectFile":
        """Where to save: this file, unless `path` names a different one."""
        return self if path is None or path.resolve() == self.path.resolve() else ProjectFile(path)

    @property
    def has_changed(self) -> bool:
        return stamp_of(self.path) not in (None, self.stamp)

    def save(self, project: Project, progress: Progress | None = None) -> Path | None:
        """Returns the backup, if this replaces another project that holds a policy or outcomes."""
        with _locked(self.path):
            if self.has_changed:
                raise ChangedOnDiskError(
                    f"{self.path.name} was changed by someone else in the meantime, so nothing was "
                    "saved. Do this again, or save under another name."
                )
            is_precious = not self.is_ours and self.path.is_file() and may_hold_policy(self.path)
            backup = _back_up(self.path) if is_precious else None
            try:
                save_project(project, self.path, progress)
            except BaseException:
                if backup and not self.has_changed:
                    backup.unlink()
                raise
            self.stamp, self.is_ours = stamp_of(self.path), True
        return backup


def describe_backup(path: Path, backup: Path) -> str:
    return f"{path.name} held a policy or outcomes. Its earlier content is kept as {backup.name}."


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system frees the lock if the program dies, so one that is left over blocks nobody."""
    real = path.resolve()
    if not real.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {real.parent}.")
    lock_path = real.parent / f".{real.name[:60]}.lock"
    lock = FileLock(lock_path, timeout=SECONDS_TO_WAIT, mode=0o666)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Someone else is saving {path.name}. Try again shortly.") from None
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Nothing was overwritten."
        ) from error
    try:
        yield
    finally:
        # Safe while it is held, as a waiting writer notices. On Windows, releasing removes it.
        with suppress(OSError):
            lock_path.unlink()
        lock.release()


def _back_up(path: Path) -> Path:
    stem = f"{path.stem}.backup-{datetime.now():%Y-%m-%d}"
    names = (path.with_stem(f"{stem}-{number}") for number in count(1))
    backup = next(name for name in names if not name.exists())
    with replacing(backup) as temporary:
        copy_access(path, temporary)
        shutil.copyfile(path, temporary)
    return backup
