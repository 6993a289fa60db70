"""RuleGrove: short IF-THEN rules for credit decisions. What `__all__` lists is the Python API."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rulegrove.models.errors import InputError
    from rulegrove.services.estimator import RuleGroveClassifier, RuleGroveRegressor
    from rulegrove.services.projects.grove import open_project

__all__ = ["InputError", "RuleGroveClassifier", "RuleGroveRegressor", "open_project"]
_HOMES = {
    "InputError": "rulegrove.models.errors",
    "RuleGroveClassifier": "rulegrove.services.estimator",
    "RuleGroveRegressor": "rulegrove.services.estimator",
    "open_project": "rulegrove.services.projects.grove",
}

_HERE = Path(__file__).resolve().parent
if not (_HERE / "services").is_dir():  # In a checkout the subpackages lie at its top level.
    __path__.append(str(_HERE.parent.parent))


def __getattr__(name: str) -> Any:
    """Loaded on first use, so that the window and the commands start without scikit-learn."""
    if name not in _HOMES:
        raise AttributeError(f"module 'rulegrove' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
