"""The experiment command."""

from typing import Any


def register(commands: Any) -> None:
    commands.add_parser("experiment")
