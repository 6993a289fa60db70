"""Where the program keeps its own files: in the user's profile, never beside the program."""

import os
from pathlib import Path

from platformdirs import PlatformDirs

HOME_VARIABLE = "RULEGROVE_HOME"


def settings_folder() -> Path:
    return _chosen("settings") or _standard().user_config_path


def log_folder() -> Path:
    return _chosen("logs") or _standard().user_log_path


def recovery_folder() -> Path:
    """On Windows this is the part of the profile that does not roam, as it holds customer data."""
    return _chosen("recovery") or _standard().user_data_path / "recovery"


def _chosen(name: str) -> Path | None:
    home = os.environ.get(HOME_VARIABLE)
    return Path(home).absolute() / name if home else None


def _standard() -> PlatformDirs:
    return PlatformDirs("RuleGrove", appauthor=False)
