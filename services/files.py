"""Write a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from models.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which takes its place only if all goes well."""
    path = path.resolve()  # Write through a link, not over it.
    temporary = path.with_name(f".{secrets.token_hex(6)}.partial{path.suffix}")
    try:
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{path.name} is read-only. Save under another name.")
        temporary.touch()
        if path.exists():
            temporary.chmod(path.stat().st_mode)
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
