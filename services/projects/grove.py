"""Save and open .grove files: a ZIP of a JSON manifest, tables and plain arrays."""

import json
import zipfile
from functools import cache
from pathlib import Path

from pydantic import ConfigDict, TypeAdapter, ValidationError

from models.errors import InputError
from models.project import Project
from services.files import replacing
from services.progress import Cancelled, Progress
from services.projects.members import MemberReader, MemberWriter
from services.version import VERSION, library_versions

SUFFIX = ".grove"
FORMAT = "RuleGrove project"
FORMAT_VERSION = 1
MANIFEST = "manifest.json"
MAX_MANIFEST_BYTES = 64 << 20
MAX_UNPACKED_BYTES = 8 << 30


@cache
def _adapter() -> TypeAdapter[list[Project]]:
    # pydantic takes a configuration only for a container, not for a dataclass itself.
    return TypeAdapter(list[Project], config=ConfigDict(ser_json_inf_nan="strings"))


def save_project(project: Project, path: Path, progress: Progress | None = None) -> None:
    members = MemberWriter()
    manifest = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": {"rulegrove": VERSION, **library_versions()},
        "project": json.loads(_adapter().dump_json([project], context=members))[0],
    }
    with (
        replacing(path) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(MANIFEST, json.dumps(manifest, ensure_ascii=False))
        members.write(archive, progress or Progress())


def open_project(path: Path, progress: Progress | None = None) -> Project:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            content = _read_manifest(archive, path.name)
            members = MemberReader(archive, progress or Progress())
            return _adapter().validate_python([content], context=members)[0]
    except (InputError, Cancelled):
        raise
    except Exception as error:  # Damage can surface in any of the libraries that read a member.
        raise InputError(
            f"{path.name} is damaged, cut short or not a RuleGrove project ({_cause(error)}). "
            "Open an earlier copy of it."
        ) from error


def _read_manifest(archive: zipfile.ZipFile, name: str) -> object:
    if MANIFEST not in archive.namelist():
        raise InputError(f"{name} is not a RuleGrove project.")
    unpacked = sum(member.file_size for member in archive.filelist)
    if unpacked > MAX_UNPACKED_BYTES or archive.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise InputError(f"{name} unpacks to more than a RuleGrove project may hold.")
    manifest = json.loads(archive.read(MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise InputError(f"{name} is not a RuleGrove project.")
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(f"{name} was saved by a newer RuleGrove. Install that to open it.")
    return manifest["project"]


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc'][1:]))}: {first['msg']}"
    return " ".join(str(error).split())[:200]
