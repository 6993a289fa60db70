"""Save and open .grove files: a ZIP of a JSON manifest, tables and plain arrays."""

import zipfile
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import from_json, to_json

from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.release import VERSION
from rulegrove.services.projects.archive import (
    TooLargeError,
    is_within_limits,
    open_file,
    opened_archive,
    read_member,
    write_member,
)
from rulegrove.services.projects.members import MemberReader, MemberWriter
from rulegrove.services.projects.migrations import FORMAT_VERSION, migrated
from rulegrove.services.runtime.files import replacing
from rulegrove.services.runtime.libraries import library_versions
from rulegrove.services.runtime.progress import Cancelled, Progress

SUFFIX = ".grove"
FORMAT = "RuleGrove project"
MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 128 << 20
MAX_MANIFEST_VALUES = 10_000_000  # Two bytes of JSON can take a hundred in memory.
MAX_FAULTS_LISTED = 1000


@cache
def project_adapter() -> TypeAdapter[list[Project]]:
    # pydantic takes a configuration only for a container, not for a dataclass itself.
    return TypeAdapter(list[Project], config=ConfigDict(ser_json_inf_nan="strings"))


def save_project(project: Project, path: Path, progress: Progress | None = None) -> None:
    """A file that would be refused on opening is never written."""
    progress = progress or Progress()
    members = MemberWriter()
    content = from_json(project_adapter().dump_json([project], context=members))[0]
    manifest = to_json(
        {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "written_by": {"rulegrove": VERSION, **library_versions()},
            "project": content,
        }
    )
    try:
        _check_manifest_size(manifest)
        project_adapter().validate_python([content], context=members)
        with replacing(path) as temporary:
            _write_archive(temporary, manifest, members, progress)
    except TooLargeError:
        raise InputError(
            "This project is larger than a project file may be. Remove experiments or feedback "
            "that you no longer need, or use fewer rows, trees or rules."
        ) from None
    except ValidationError as error:
        raise InputError(
            f"This project has a part that could not be opened again ({_cause(error)}), so nothing "
            "was overwritten. Undo the last steps and save again, and please report this."
        ) from error


def open_project(path: Path | str, progress: Progress | None = None) -> Project:
    path, progress = Path(path), progress or Progress()
    try:
        file = open_file(path)
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from error
    try:
        with file, opened_archive(file) as archive:
            content = _read_manifest(archive, path.name, progress)
            return project_adapter().validate_python(
                [content], context=MemberReader(archive, progress)
            )[0]
    except (InputError, Cancelled, MemoryError):
        raise
    except TooLargeError:
        raise InputError(
            f"{path.name} unpacks to more than a RuleGrove project may hold."
        ) from None
    except Exception as error:  # Damage can surface in any of the libraries that read a member.
        raise InputError(
            f"{path.name} is damaged, cut short or not a RuleGrove project ({_cause(error)}). "
            "Open an earlier copy of it."
        ) from error


def may_hold_policy(path: Path) -> bool:
    """Imported outcomes belong to the policy. A file that cannot be read here may hold anything."""
    try:
        with open_file(path) as file, opened_archive(file) as archive:
            return _read_manifest(archive, path.name, Progress())["policy"] is not None
    except Exception:
        return path.stat().st_size > 0


def _write_archive(path: Path, manifest: bytes, members: MemberWriter, progress: Progress) -> None:
    # Rows that pack suspiciously well would be refused, so those are stored as they are.
    for method in (zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED):
        with zipfile.ZipFile(path, "w", method, compresslevel=1) as archive:
            write_member(archive, MANIFEST, manifest, progress)
            members.write(archive, progress)
        if is_within_limits(path):
            return
    raise TooLargeError


def _read_manifest(archive: zipfile.ZipFile, name: str, progress: Progress) -> Any:
    foreign = InputError(f"{name} is not a RuleGrove project.")
    if MANIFEST not in archive.namelist():
        raise foreign
    if archive.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise TooLargeError
    text = bytes(read_member(archive, MANIFEST, progress))
    _check_manifest_size(text)
    manifest = from_json(text)  # Unlike json.loads, it limits the depth by itself.
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise foreign
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(f"{name} was saved by a newer RuleGrove. Install that to open it.")
    return migrated(manifest["project"], manifest["format_version"])


def _check_manifest_size(text: bytes) -> None:
    values = sum(map(text.count, (b",", b"[", b"{")))
    if len(text) > MAX_MANIFEST_BYTES or values > MAX_MANIFEST_VALUES:
        raise TooLargeError


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        cause = f"a part is missing: {error}"
    elif not isinstance(error, ValidationError):
        cause = str(error)
    elif error.error_count() > MAX_FAULTS_LISTED:
        cause = f"{error.error_count():,} faults"
    else:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc'][1:])) or 'project'}: {first['msg']}"
    return " ".join(cause[:200].split())
