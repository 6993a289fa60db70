"""Make the checkout's own virtual environment, with nothing but Python's standard library."""

from __future__ import annotations  # So that an old Python gets as far as our message.

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"
OLDEST_PYTHON = (3, 11)

# What Qt and LightGBM need from Linux, and the Debian or Ubuntu package that has it.
LIBRARIES = {
    "libdbus-1.so.3": "libdbus-1-3",
    "libEGL.so.1": "libegl1",
    "libfontconfig.so.1": "libfontconfig1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgomp.so.1": "libgomp1",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def install_libraries(*extras: str) -> None:
    """Install RuleGrove and these extras of pyproject.toml, unless that is done already."""
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"RuleGrove needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    recipe = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes() + bytes(ROOT)
    digest = hashlib.sha256(recipe).hexdigest()[:12]
    marks = [VENV / f"installed-{part}-{digest}" for part in ("program", *extras)]
    if PYTHON.exists() and all(mark.exists() for mark in marks):
        return
    print(f"Installing into {VENV}. This takes a few minutes, once.", file=sys.stderr)
    is_usable = PYTHON.exists() and any(PYTHON.parent.glob("pip*"))
    if not is_usable and not _succeeds(sys.executable, "-m", "venv", "--clear", VENV):
        sys.exit("Python could not make an environment. On Debian or Ubuntu, install python3-venv.")
    project = f".[{','.join(extras)}]" if extras else "."
    options = ("--quiet", "--constraint", CONSTRAINTS, "--editable", project)
    if not _succeeds(PYTHON, "-m", "pip", "install", *options):
        sys.exit("The libraries could not be installed; pip's message above says why.")
    for mark in marks:
        mark.touch()


def install_system_packages(*others: str) -> None:
    """Install what Qt lacks, and `others`, if we may. Otherwise name them and carry on."""
    if sys.platform != "linux":
        return
    missing = [package for library, package in LIBRARIES.items() if not _loads(library)]
    if shutil.which("dpkg-query"):
        missing += [package for package in others if not _is_installed(package)]
    if not missing:
        return
    install = ("apt-get", "install", "--yes", "--no-install-recommends", *missing)
    if os.geteuid() == 0 and shutil.which("apt-get"):
        os.environ["DEBIAN_FRONTEND"] = "noninteractive"
        _succeeds("apt-get", "update", "-qq")
        if _succeeds(*install, "-qq"):
            return
    print(
        f"This system lacks some packages. On Debian or Ubuntu: sudo {' '.join(install)}",
        file=sys.stderr,
    )


def run_python(*arguments: str | Path, folder: Path | None = None) -> int:
    try:
        return subprocess.call([PYTHON, *arguments], cwd=folder)
    except KeyboardInterrupt:
        return 130


def _succeeds(*command: str | Path) -> bool:
    # Standard output is kept for the program's own results.
    return subprocess.call(command, cwd=ROOT, stdout=sys.stderr) == 0


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _is_installed(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
    return subprocess.run(query, capture_output=True).stdout.startswith(b"installed")
