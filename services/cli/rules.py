"""The rules command."""

from typing import Any


def register(commands: Any) -> None:
    commands.add_parser("rules")
