"""Keep an output from landing on the file it is made from."""

from pathlib import Path

from models.errors import InputError


def refuse_overwriting(source: Path, target: Path) -> None:
    if target.exists() and source.exists() and target.samefile(source):
        raise InputError(f"The output would overwrite {source.name}. Choose another name for it.")
