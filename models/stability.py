"""How often each rule comes back on resampled rows."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Stability:
    pass
