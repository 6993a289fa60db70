"""The saved views of the Explain page."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Explanations:
    pass
