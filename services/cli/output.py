"""Where results go: printed for people and for programs, or saved as a project."""

import json
import math
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from pydantic_core import to_jsonable_python

from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.services.presenting.fields import Field
from rulegrove.services.presenting.text import text_table
from rulegrove.services.runtime.files import require_folder

WIDTH_IN_A_FILE = 200  # Most rules then stay in one line, and can be searched for.
READING_FLAGS = {
    Message.SET_ENCODING: "--encoding",
    Message.SET_SEPARATOR: "--separator",
    Message.SET_SHEET: "--sheet",
    Message.SET_HEADER_ROW: "--header-row",
    Message.SET_KIND: "--kind COL=KIND",
    Message.SET_DECIMAL: "--decimal",
    Message.SET_DATE_ORDER: "--date-order",
    Message.SET_DAY_COUNT: "--day-count",
}


def check_project_path(path: Path) -> None:
    """Under another suffix it could replace a data file, and the window would not open it."""
    from rulegrove.services.projects.grove import SUFFIX

    if path.suffix.lower() != SUFFIX:
        raise InputError(f"--out names a project, so it must end in {SUFFIX}.")
    require_folder(path)


def print_json(value: object) -> None:
    """Strict JSON: a figure that does not exist, or an open bound, is null."""
    plain = to_jsonable_python(value, fallback=lambda array: array.tolist())
    print(json.dumps(_finite(plain), ensure_ascii=False, indent=2, allow_nan=False))


def _finite(value: object) -> object:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_fields(fields: Sequence[Field], *footnotes: str) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else WIDTH_IN_A_FILE
    print(text_table(fields, width), *footnotes, sep="\n")


def with_flags(text: str) -> str:
    """The cures for a misread file name the import preview, which a terminal lacks."""
    for cure, flag in READING_FLAGS.items():
        text = text.replace(cure(), f"{cure().removesuffix('.')}, or with {flag}.")
    return text


def warn(message: str) -> None:
    print(f"Warning: {with_flags(message)}", file=sys.stderr)
