"""The names of tables and columns, as people type them and as an engine needs them."""

import re

from sqlglot import exp

from rulegrove.models.errors import InputError
from rulegrove.services.policy.exporting.sql.engines import ENGINES
from rulegrove.services.runtime.phrases import quoted

_PART = r'\s*(\[(?:[^\]]|\]\])+\]|"(?:[^"]|"")+"|`(?:[^`]|``)+`|[^.\s\["`][^.]*?)\s*'


def table_parts(name: str, most: int = 3) -> list[tuple[str, bool]]:
    """Each part without its quotes or brackets, and whether it had any."""
    found = re.fullmatch(_PART + rf"(?:\.{_PART})?" * (most - 1), name)
    if found is None:
        raise InputError(
            f"{quoted(name)} is no table name. Write it like applications or risk.applications."
        )
    return [
        (part[1:-1].replace(part[-1] * 2, part[-1]), True) if part[0] in '["`' else (part, False)
        for part in filter(None, found.groups())
    ]


def table(name: str, dialect: str) -> exp.Table:
    parts = [identifier(part, dialect, is_exact) for part, is_exact in reversed(table_parts(name))]
    return exp.Table(**dict(zip(("this", "db", "catalog"), parts, strict=False)))


def identifier(name: str, dialect: str, is_exact: bool = False) -> exp.Identifier:
    is_plain = not is_exact and re.fullmatch(r"[a-z][a-z0-9_]*", name)
    if is_plain and ENGINES[dialect].folds_to_capitals:
        name = name.upper()
    return exp.to_identifier(name, quoted=True)
