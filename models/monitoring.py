"""How a policy does on the cases that were fed back."""

from dataclasses import dataclass

from rulegrove.models.metrics import RuleRecord
from rulegrove.models.rules import Rule


@dataclass(frozen=True, slots=True)
class Period:
    """A month, a batch, or all live cases. Tuples have one entry per rule, those off included."""

    name: str
    cases: int
    known: int  # Cases whose outcome is known. Only they enter `auc` and `records`.
    bad: int
    auc: float
    psi: float  # Of the score, against the training rows.
    coverage: tuple[float, ...]
    records: tuple[RuleRecord, ...]

    @property
    def bad_rate(self) -> float:
        return self.bad / self.known if self.known else float("nan")


@dataclass(frozen=True, slots=True)
class Monitoring:
    rules: tuple[Rule, ...]
    training: Period
    total: Period
    periods: tuple[Period, ...]  # Oldest first.
    by_month: bool  # Otherwise by batch.
    decayed: dict[str, str]  # Why, by the rule's name. Nothing is switched off for the user.
    notes: tuple[str, ...]
