"""Result columns that the bank defines, such as a limit or a price."""

from dataclasses import dataclass

from rulegrove.models.derived import LANGUAGE, Language
from rulegrove.models.policy.knock_outs import FormulaColumn


@dataclass(frozen=True, slots=True)
class Output:
    name: str
    formula: str  # On the data's columns and the policy's results.
    columns: tuple[FormulaColumn, ...] = ()  # The data's. Filled in when it joins a policy.
    language: Language = LANGUAGE

    def __str__(self) -> str:
        return f"{self.name} = {self.formula}"
