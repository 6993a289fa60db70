"""Where the files that ship with the program are: in a checkout, a wheel or an executable."""

from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[2]
RESOURCES = PROGRAM / "resources"
MANUAL = PROGRAM / "docs"
