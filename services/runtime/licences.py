"""The licences of the libraries that RuleGrove is built from, as the libraries state them."""

import json
import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib import metadata

from rulegrove.services.runtime.embedded import PROGRAM, RESOURCES

TEXTS = RESOURCES / "licences"
OF_THE_BUILD = TEXTS / "build.json"  # Only in an executable: exactly what went into it.
LICENCE_FILE = re.compile(
    r"(licen[cs]e|copying|copyright|notice)[^/]*(?<!\.py)(?<!\.pyc)$", re.IGNORECASE
)
QT_NOTE = (
    "Qt and Qt for Python are by The Qt Company and others, and are used unchanged under the "
    "GNU LGPL, version 3. They are separate libraries that you may replace. Their source is at "
    "https://download.qt.io."
)
MOOCORE_NOTE = (
    "moocore is by Manuel López-Ibáñez and others, and is used unchanged under the GNU LGPL, "
    "version 2.1 or later. It is a separate library that you may replace. Its source is at "
    "https://github.com/multi-objective/moocore."
)
ICONS_NOTE = (
    "The icons shown are Material Design Icons by Pictogrammers, under the Apache License 2.0. "
    "QtAwesome's description, below, gives the licences of its other fonts."
)


@dataclass(frozen=True, slots=True)
class Licence:
    library: str
    version: str
    text: str


def third_party_licences() -> list[Licence]:
    if OF_THE_BUILD.exists():
        return [Licence(**entry) for entry in json.loads(OF_THE_BUILD.read_bytes())]
    project = PROGRAM / "pyproject.toml"
    if project.exists():
        required = tomllib.loads(project.read_text("utf-8"))["project"]["dependencies"]
    else:
        required = metadata.requires("rulegrove")
    found: dict[str, metadata.Distribution] = {}
    _add_with_dependencies(required, found)
    return licences_of(found.values())


def licences_of(libraries: Iterable[metadata.Distribution]) -> list[Licence]:
    licences = []
    for library in libraries:
        licences.append(Licence(library.name, library.version, _text(library)))
        if inside := _bundled(library):
            licences.append(Licence(f"{library.name}: libraries inside", library.version, inside))
    return sorted(licences, key=lambda licence: licence.library.lower())


def _add_with_dependencies(required: list[str], found: dict[str, metadata.Distribution]) -> None:
    for requirement in required:
        if "extra ==" in requirement:
            continue
        with suppress(metadata.PackageNotFoundError):  # Some are for other systems only.
            library = metadata.distribution(re.split(r"[^\w.-]", requirement)[0])
            if library.name not in found:
                found[library.name] = library
                _add_with_dependencies(library.requires or [], found)


def _text(library: metadata.Distribution) -> str:
    stated = library.metadata.json
    parts = [str(stated.get("license_expression") or stated.get("license") or "")]
    parts += [
        file.locate().read_text("utf-8", "replace")  # type: ignore[attr-defined]
        for file in library.files or []
        if LICENCE_FILE.match(file.name) and file.parts[0].endswith(".dist-info")
    ]
    # These wheels leave out the texts that apply to them.
    if library.name.lower().startswith(("pyside6", "shiboken6")):
        parts += [QT_NOTE, _standard("LGPL-3.0"), _standard("GPL-3.0")]
    elif library.name.lower() == "moocore":
        parts += [MOOCORE_NOTE, _standard("LGPL-2.1"), _standard("MPL-2.0")]
    elif library.name.lower() == "qtawesome":
        parts += [ICONS_NOTE, _standard("Apache-2.0"), str(stated.get("description", ""))]
    return "\n\n".join(dict.fromkeys(part.strip() for part in parts if part.strip()))


def _bundled(library: metadata.Distribution) -> str:
    """What is compiled into it. Rust libraries have a bill of materials for that; Qt has none."""
    if library.name.lower().replace("-", "_") == "pyside6_essentials":
        return _standard("inside-Qt")
    bills = (f for f in library.files or [] if f.match("*.dist-info/sboms/*.cyclonedx.json"))
    parts = [
        part for bill in bills for part in json.loads(bill.read_binary()).get("components", [])
    ]
    lines = [
        f"{part['name']} {part.get('version', '')}: "
        + ", ".join(stated.get("expression", "") for stated in part.get("licenses", []))
        + (f" ({part['author']})" if "author" in part else "")
        for part in parts
        if part.get("scope") != "excluded"
    ]
    return "\n".join([*lines, "", _standard("Apache-2.0")]) if lines else ""


def _standard(name: str) -> str:
    return (TEXTS / f"{name}.txt").read_text("utf-8")
