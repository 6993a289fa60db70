"""sqlglot's kinds of node, loaded on first use. Scoring without a formula starts sooner so."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlglot.expressions import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        from sqlglot import exp

        return getattr(exp, name)
