"""The saved results of experiments."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class ExperimentResult:
    pass
