"""Which program this is."""

from functools import cache
from importlib import metadata

VERSION = "1.0.0"
LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "pymoo")  # Those that shape results.


@cache
def library_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in LIBRARIES}
