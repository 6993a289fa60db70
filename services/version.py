"""Which program this is."""

from importlib import metadata

VERSION = "1.0.0"
LIBRARIES = ("numpy", "pandas", "scipy", "scikit-learn", "pymoo")  # Those that shape results.


def library_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in LIBRARIES}
