"""Lay the source out as it is installed, for the tools that read folders and run nothing."""

import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LAYERS = ("models", "services", "gui")


def assemble_package(folder: Path) -> Path:
    """Copy the code to `folder`/rulegrove, and give `folder`."""
    package, compiled = folder / "rulegrove", shutil.ignore_patterns("__pycache__")
    shutil.rmtree(package, ignore_errors=True)
    shutil.copytree(ROOT / "packaging" / "rulegrove", package, ignore=compiled)
    for layer in LAYERS:
        shutil.copytree(ROOT / layer, package / layer, ignore=compiled)
    return folder
