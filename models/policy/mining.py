"""What a search for decline rules was asked."""

from dataclasses import dataclass
from typing import Literal

from rulegrove.models.errors import InputError

APPROVED, EVERYONE, DECLINED = POPULATIONS = ("approved", "all", "declined")
MAX_BUDGET, MAX_MINED_RULES, MAX_MINED_LENGTH = 0.5, 20, 5
Aim = Literal["bad", "loss"]


@dataclass(frozen=True, slots=True)
class MiningRequest:
    budget: float = 0.05  # The share of the rows that the rules may match.
    max_rules: int = 5
    max_rule_length: int = 3
    among: str = APPROVED  # One of POPULATIONS, or a formula.
    aim: Aim = "bad"

    def __post_init__(self) -> None:
        if not 0 < self.budget <= MAX_BUDGET:
            raise InputError(
                "Give the budget as a share above 0 and up to 0.5, such as 0.03 for 3%."
            )
        if not 0 < self.max_rules <= MAX_MINED_RULES:
            raise InputError(f"Mining can find from 1 to {MAX_MINED_RULES} rules.")
        if not 0 < self.max_rule_length <= MAX_MINED_LENGTH:
            raise InputError(f"A mined rule can have from 1 to {MAX_MINED_LENGTH} conditions.")

    @property
    def seeks_safest(self) -> bool:
        return self.among == DECLINED

    @property
    def population(self) -> str:
        """To follow "rows"."""
        return {
            APPROVED: " that the policy approves",
            EVERYONE: "",
            DECLINED: " that the score declines",
        }.get(self.among, f" where {self.among}")
