"""RuleGrove: short IF-THEN rules for credit decisions. What `__all__` lists is the Python API."""

from pathlib import Path

from rulegrove import old_names

_HERE = Path(__file__).resolve().parent
if not (_HERE / "services").is_dir():  # In a checkout the subpackages lie at its top level.
    __path__.append(str(_HERE.parent.parent))
old_names.install("rulegrove.services")
