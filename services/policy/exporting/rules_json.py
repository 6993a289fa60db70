"""Rules and cut-offs as JSON, out of one project and into another."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from rulegrove.models.cutoffs import Cutoffs
from rulegrove.models.errors import InputError
from rulegrove.models.rules import Combination, Condition, Interval, Rule, RuleSet
from rulegrove.models.table import Kind, Table
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.exporting.combination import Exportable, exportable
from rulegrove.services.runtime.phrases import quoted

MAX_BYTES = 16 << 20


class _RulesFile(BaseModel):
    # A mistyped key must be an error: ignored, it would leave a bound open.
    model_config = ConfigDict(extra="forbid", ser_json_inf_nan="strings")

    format: Literal["RuleGrove rules"]
    format_version: int
    combination: Exportable
    base: float
    flag_above: float
    cutoffs: Cutoffs
    rules: tuple[Rule, ...]


FORMAT_VERSION = 1


def policy_json(policy: Deployed) -> str:
    """Switched-off rules are kept."""
    rule_set = policy.rule_set
    content = _RulesFile(
        format="RuleGrove rules",
        format_version=FORMAT_VERSION,
        combination=exportable(rule_set),
        base=rule_set.base,
        flag_above=rule_set.cutoff,
        cutoffs=policy.cutoffs,
        rules=rule_set.rules,
    )
    return content.model_dump_json(indent=2) + "\n"


def read_rules_json(path: Path, table: Table) -> tuple[RuleSet, Cutoffs]:
    """The file's rules, under the table's own column names."""
    content = _read(path)
    try:
        rules = tuple(_fitted(rule, content.combination, table) for rule in content.rules)
        rule_set = RuleSet(rules, content.combination, content.base, content.flag_above)
    except ValueError as error:
        raise InputError(f"{path.name} cannot be imported: {error}.") from error
    return rule_set, content.cutoffs


def _read(path: Path) -> _RulesFile:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path.name} is too large to be a file of rules.")
        content = _RulesFile.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path.name} is not JSON in UTF-8. Export the rules again.") from error
    except ValidationError as error:
        faults = error.errors()
        first = next((fault for fault in faults if fault["loc"] == ("format",)), faults[0])
        place = ".".join(map(str, first["loc"])) or "its text"
        raise InputError(
            f"{path.name} is not a file of rules as RuleGrove exports them "
            f"({place}: {first['msg']})."
        ) from error
    if content.format_version > FORMAT_VERSION:
        raise InputError(f"{path.name} comes from a newer RuleGrove. Install that to import it.")
    return content


def _fitted(rule: Rule, combination: Combination, table: Table) -> Rule:
    if combination is Combination.VOTE and rule.weight <= 0:
        raise ValueError(f"rule {rule.id} must cast more than 0 votes")
    if combination is Combination.POINTS and rule.weight and (rule.weight > 0) != rule.predicts_bad:
        raise ValueError(f"the points of rule {rule.id} have the wrong sign for what it predicts")
    return replace(rule, conditions=tuple(_renamed(c, rule.id, table) for c in rule.conditions))


def _renamed(condition: Condition, rule_id: str, table: Table) -> Condition:
    column = table.find_column(condition.column)
    tested = f"rule {rule_id} tests the column {quoted(condition.column)}"
    if column is None:
        raise ValueError(f"{tested}, which {table.name} does not have")
    kind = Kind.NUMBER if isinstance(condition, Interval) else Kind.CATEGORY
    if column.kind is not kind:
        raise ValueError(f"{tested} as a {kind}, but in {table.name} its kind is {column.kind}")
    return replace(condition, column=column.name)
