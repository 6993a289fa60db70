"""The versions of the libraries that shape results."""

from functools import cache
from importlib import metadata

LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "pymoo", "lightgbm")


@cache
def library_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in LIBRARIES}
