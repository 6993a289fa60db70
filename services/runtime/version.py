"""Which program this is."""

from functools import cache
from importlib import metadata

VERSION = "2.0.0"
# Those that shape results.
LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "pymoo", "lightgbm")


@cache
def library_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in LIBRARIES}
