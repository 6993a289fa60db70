"""Write a file whole or not at all."""

import os
import secrets
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rulegrove.models.errors import InputError

Stamp = tuple[int, int]
PARTIAL = ".rulegrove-partial-"
SECONDS_UNTIL_ABANDONED = 24 * 3600


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which takes its place only if all goes well."""
    path = path.resolve()  # Write through a link, not over it.
    temporary = path.parent / f"{PARTIAL}{secrets.token_hex(4)}{path.suffix}"
    try:
        mode = _mode_to_keep(path)
        _remove_abandoned(path.parent)
        temporary.touch()
        if mode is not None:
            with suppress(OSError):  # Some network drives keep no permissions.
                temporary.chmod(mode)
        yield temporary
        with temporary.open("r+b") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Cannot write {path}: {cause}. Nothing was overwritten.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def working_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder for working files. Beside the output, customer data is where it belongs."""
    with TemporaryDirectory(prefix=PARTIAL, dir=parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def refuse_overwriting(source: Path, target: Path) -> None:
    if target.exists() and source.exists() and target.samefile(source):
        raise InputError(f"The output would overwrite {source.name}. Choose another name for it.")


def require_folder(target: Path) -> None:
    """Before long work, whose result could not be written."""
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}. Create it, or choose another.")


def stamp_of(path: Path) -> Stamp | None:
    """Differs once the file has been written again. None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _mode_to_keep(path: Path) -> int | None:
    if not path.exists():
        return None
    mode = path.stat().st_mode
    if not stat.S_ISREG(mode):
        raise InputError(f"{path} is a folder or a device. Give the name of a file.")
    # Replacing needs no right to the file itself, so look first. The mark also binds root.
    if not os.access(path, os.W_OK) or not mode & 0o222:
        raise InputError(f"{path.name} is read-only. Save under another name.")
    return stat.S_IMODE(mode)


def _remove_abandoned(folder: Path) -> None:
    """What a killed program left is hidden, and may hold customer data."""
    for leftover in folder.glob(f"{PARTIAL}*"):
        with suppress(OSError):
            if time.time() - leftover.stat().st_mtime > SECONDS_UNTIL_ABANDONED:
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
