"""Write a file whole or not at all."""

import os
import secrets
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rulegrove.models.errors import InputError

Stamp = tuple[int, int]
PARTIAL = ".rulegrove-partial-"
SECONDS_UNTIL_ABANDONED = 24 * 3600
RETRY_SECONDS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.5)
WINDOWS_IN_USE = (5, 32, 33, 1175, 1176)  # Denied, shared, locked; ReplaceFile's own two.
IGNORE_MERGE_ERRORS = 2  # A drive that keeps no access lists must not prevent saving.


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which takes its place only if all goes well."""
    path = path.resolve()  # Write through a link, not over it.
    temporary = path.parent / f"{PARTIAL}{secrets.token_hex(4)}{path.suffix}"
    existed = False
    try:
        existed = _is_replaceable(path)
        _remove_abandoned(path.parent)
        temporary.touch()
        if existed:
            copy_access(path, temporary)
        yield temporary
        with temporary.open("r+b") as written:
            os.fsync(written.fileno())
        _replace_when_free(path, temporary)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"Cannot write {path}: {cause}. Nothing was overwritten.") from error
    finally:
        with suppress(OSError):
            if path.exists() or not existed:  # Windows can fail halfway, leaving only this copy.
                temporary.unlink()


def copy_access(source: Path, target: Path) -> None:
    """The owner, group, permissions and access list, as far as the user and the drive allow."""
    if sys.platform == "win32":  # There they pass over when the file is replaced.
        return
    status = source.stat()
    for owner in (-1, status.st_uid):  # Only root may give a file away.
        with suppress(OSError):
            os.chown(target, owner, status.st_gid)
    with suppress(OSError):
        shutil.copystat(source, target)
        if target.stat().st_gid != status.st_gid:  # Another group must not gain that one's rights.
            target.chmod(stat.S_IMODE(status.st_mode) & ~stat.S_IRWXG)


def _replace_when_free(path: Path, temporary: Path) -> None:
    """On Windows, a virus scanner or an indexer often holds a new file for a moment."""
    for pause in RETRY_SECONDS:
        try:
            return _replace(path, temporary)
        except OSError as error:
            if getattr(error, "winerror", None) not in WINDOWS_IN_USE:
                raise
            time.sleep(pause)
    return _replace(path, temporary)


def _replace(path: Path, temporary: Path) -> None:
    if sys.platform == "win32" and path.exists():
        import ctypes

        # Unlike a rename, this keeps the file's owner and access list.
        replace_file = ctypes.WinDLL("kernel32", use_last_error=True).ReplaceFileW
        if not replace_file(str(path), str(temporary), None, IGNORE_MERGE_ERRORS, None, None):
            raise ctypes.WinError(ctypes.get_last_error())
    else:
        temporary.replace(path)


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


def _is_replaceable(path: Path) -> bool:
    """False if there is no such file. One that may not be replaced is refused."""
    if not path.exists():
        return False
    mode = path.stat().st_mode
    if not stat.S_ISREG(mode):
        raise InputError(f"{path} is a folder or a device. Give the name of a file.")
    # Replacing needs no right to the file itself, so look first. The mark also binds root.
    if not os.access(path, os.W_OK) or not mode & 0o222:
        raise InputError(f"{path.name} is read-only. Save under another name.")
    return True


def _remove_abandoned(folder: Path) -> None:
    """What a killed program left is hidden, and may hold customer data."""
    for leftover in folder.glob(f"{PARTIAL}*"):
        with suppress(OSError):
            if time.time() - leftover.stat().st_mtime > SECONDS_UNTIL_ABANDONED:
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
