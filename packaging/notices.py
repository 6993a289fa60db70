"""Gather the licence of everything that goes into an executable, for its About box."""

import json
import platform
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from rulegrove.services.runtime.licences import Licence, licences_of


def write_licences(entries, path):
    """`entries` are PyInstaller's (name, source, kind) of every module and binary."""
    sources = {Path(source) for _, source, kind in entries if kind != "SYMLINK"}
    licences = [_python(), *licences_of(_libraries(sources)), *_system_packages(sources)]
    path.write_text(json.dumps([asdict(licence) for licence in licences]), "utf-8")
    return path


def _libraries(sources):
    return {
        library.name: library
        for library in metadata.distributions()
        if library.name != "rulegrove"
        and any(Path(file.locate()) in sources for file in library.files or [])
    }.values()


def _python():
    folders = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    files = [file for folder in folders for file in sorted(folder.glob("LICENSE*.txt"))]
    text = "\n\n".join(file.read_text("utf-8", "replace") for file in files)
    return Licence("Python", platform.python_version(), text or "PSF License Agreement")


def _system_packages(sources):
    """The libraries that came from Debian or Ubuntu, which keep each one's licence in a file."""
    if not shutil.which("dpkg-query"):
        return []
    patterns = [f"*/{path.name}" for path in sources if path.parts[1:2] in (("lib",), ("usr",))]
    owners = _output("dpkg-query", "--search", *(name for name in patterns if ".so" in name))
    licences = []
    for package in sorted({line.split(":")[0] for line in owners.splitlines()}):
        notice = Path("/usr/share/doc", package, "copyright")
        if notice.exists():
            version = _output("dpkg-query", "--show", "--showformat=${Version}", package)
            licences.append(Licence(package, version, notice.read_text("utf-8", "replace")))
    return licences


def _output(*command):
    return subprocess.run(command, capture_output=True, encoding="utf-8").stdout
