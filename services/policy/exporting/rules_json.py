"""A policy as JSON, out of one project and into another."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from rulegrove.models.derived import DerivedColumn
from rulegrove.models.dictionary import Entry
from rulegrove.models.errors import InputError
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.edits import Import
from rulegrove.models.policy.grades import Grades
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.outputs import Output
from rulegrove.models.policy.policy import formula_columns
from rulegrove.models.policy.scale import Scale
from rulegrove.models.rules import Combination, Condition, Interval, Rule, RuleSet
from rulegrove.models.table import Kind, Table, category_key
from rulegrove.services.data.derived import formulas_needed
from rulegrove.services.data.dictionary import tidied
from rulegrove.services.data.formulas.checking import with_parentheses
from rulegrove.services.data.formulas.parsing import parse_formula
from rulegrove.services.policy.adjusting.knock_out_checks import MAX_KNOCK_OUTS
from rulegrove.services.policy.adjusting.result_checks import MAX_OUTPUTS
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.knock_outs import ByFormula, bound
from rulegrove.services.policy.deciding.reason_plan import MIN_SHORTFALL, Reason
from rulegrove.services.policy.deciding.results import AFTER_DECIDING
from rulegrove.services.policy.deciding.shapley import PER_POINT, Term
from rulegrove.services.policy.exporting.calculation.combination import Exportable, exportable
from rulegrove.services.policy.exporting.stamp import Stamp, stamp_of
from rulegrove.services.runtime.phrases import quoted

FORMAT_VERSION = 1
MAX_BYTES = 16 << 20
MAX_RULES = 2_000
MAX_CONDITIONS = 100  # Of one rule.
MAX_POINTS = 10_000  # Either way, for a rule's points or votes, the start and the cut-offs.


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
    # Files of release 1.0 end here.
    knock_outs: tuple[KnockOut, ...] | None = None
    scale: Scale | None = None
    derived: tuple[DerivedColumn, ...] = ()
    dictionary: tuple[Entry, ...] = ()
    reasons: tuple[dict[str, Any], ...] = ()  # For other programs. An import works out its own.
    stamp: Stamp | None = None
    grades: Grades | None = None
    outputs: tuple[Output, ...] | None = None


class _PredictionsFile(BaseModel):
    """Rules for a number or many classes. It is for programs, as no policy can be made of them."""

    model_config = ConfigDict(ser_json_inf_nan="strings")

    format: str = "RuleGrove predicting rules"
    format_version: int = FORMAT_VERSION
    combination: Combination
    base: float
    bounds: tuple[float, float]
    classes: tuple[str, ...]
    class_bases: tuple[float, ...]
    rules: tuple[Rule, ...]
    derived: tuple[DerivedColumn, ...]
    dictionary: tuple[Entry, ...]
    stamp: Stamp


def policy_json(policy: Deployed) -> str:
    """Switched-off rules and knock-outs are kept."""
    rule_set, project = policy.rule_set, policy.project
    knock_outs = project.policy.knock_outs if project.policy else policy.knock_outs
    columns = [*rule_set.columns, *(c.name for c in formula_columns(project.policy or policy))]
    needed = formulas_needed(project.table, columns)
    derived = tuple(column for column in project.table.derived if column.name in needed)
    entries = tuple(e for e in policy.dictionary.entries if e.column in columns)
    if not rule_set.decides:
        names = ("combination", "base", "bounds", "classes", "class_bases", "rules")
        parts = {name: getattr(rule_set, name) for name in names}
        file = _PredictionsFile(
            **parts, derived=derived, dictionary=entries, stamp=stamp_of(policy)
        )
        unused = {"predicts_bad", "enabled", "reason"}
        return file.model_dump_json(indent=2, exclude={"rules": {"__all__": unused}}) + "\n"
    content = _RulesFile(
        format="RuleGrove rules",
        format_version=FORMAT_VERSION,
        combination=exportable(rule_set),
        base=rule_set.base,
        flag_above=policy.cutoffs.decline_above,
        cutoffs=policy.cutoffs,
        rules=rule_set.rules,
        knock_outs=knock_outs,
        scale=policy.scale,
        derived=derived,
        dictionary=entries,
        reasons=tuple(_described(r, policy.reasons.min_loss) for r in policy.reasons.reasons),
        stamp=stamp_of(policy),
        grades=policy.grades,
        outputs=policy.outputs,
    )
    return (
        content.model_dump_json(indent=2, exclude={"rules": {"__all__": {"class_points"}}}) + "\n"
    )


def read_policy_json(path: Path, table: Table) -> Import:
    """The file's policy, under the table's own column names."""
    content = _read(path)
    try:
        _check_limits(content)
        for column in content.derived:
            _check_derived(column, table)
        rules = tuple(_fitted(rule, content.combination, table) for rule in content.rules)
        rule_set = RuleSet(rules, content.combination, content.base, content.flag_above)
        knock_outs = content.knock_outs
        if knock_outs and content.stamp and content.stamp.program.startswith("RuleGrove 1."):
            knock_outs = tuple(replace(knock_out, language=1) for knock_out in knock_outs)
        knock_outs = knock_outs and tuple(_bound(k, table, content) for k in knock_outs)
        outputs = content.outputs and tuple(_bound(o, table, content) for o in content.outputs)
    except (ValueError, InputError) as error:
        raise InputError(f"{path.name} cannot be imported: {str(error).rstrip('.')}.") from error
    found = ((entry, table.find_column(entry.column)) for entry in content.dictionary)
    entries = tuple(tidied(replace(entry, column=own.name)) for entry, own in found if own)
    return Import(
        path.name,
        rule_set,
        content.cutoffs,
        knock_outs=knock_outs,
        scale=content.scale,
        entries=entries,
        grades=content.grades,
        outputs=outputs,
    )


def _bound(term: ByFormula, table: Table, content: _RulesFile) -> ByFormula:
    """A name such as score must mean the data's column in both projects, or in neither."""
    here = bound(term, table)
    was, now = ({category_key(column.name) for column in t.columns} for t in (term, here))
    if content.stamp and (names := (was ^ now) & set(AFTER_DECIDING)):
        raise ValueError(
            f"only one of the two projects has a column {quoted(min(names))}, so the formula "
            f"{term.formula} would change its meaning"
        )
    return here


def _described(reason: Reason, min_loss: int) -> dict[str, Any]:
    def terms(found: Iterable[Term]) -> list[dict[str, Any]]:
        return [
            {"column": t.column, "when": t.when, "hundredths": _hundredths(t.amount)} for t in found
        ]

    triggers = [
        {
            "knock_out": t.knock_out.id,
            "when": with_parentheses(t.formula.tree).sql(),
            "hundredths": _hundredths(t.weight),
        }
        for t in reason.triggers
    ]
    return {
        "code": reason.code,
        "triggers": triggers,
        "terms": terms(reason.terms),
        "min_hundredths": _hundredths(min_loss),
        "shortfall_terms": terms(reason.shortfall),
        "min_shortfall_hundredths": _hundredths(MIN_SHORTFALL),
    }


def _hundredths(amount: int) -> float:
    return 100 * amount / PER_POINT


def _check_limits(content: _RulesFile) -> None:
    if not 0 < len(content.rules) <= MAX_RULES:
        raise ValueError(f"it has {len(content.rules):,} rules, and may have 1 to {MAX_RULES:,}")
    names = [knock_out.id for knock_out in content.knock_outs or ()]
    if len(names) > MAX_KNOCK_OUTS or len(set(names)) < len(names):
        raise ValueError(f"it may have at most {MAX_KNOCK_OUTS} knock-outs, with distinct names")
    outputs = [category_key(output.name) for output in content.outputs or ()]
    if len(outputs) > MAX_OUTPUTS or len(set(outputs)) < len(outputs):
        raise ValueError(f"it may have at most {MAX_OUTPUTS} outputs, with distinct names")
    figures = {"base": content.base, "flag_above": content.flag_above} | asdict(content.cutoffs)
    for rule in content.rules:
        figures[f"the weight of rule {rule.id}"] = rule.weight
        if len(rule.conditions) > MAX_CONDITIONS:
            raise ValueError(f"rule {rule.id} has more than {MAX_CONDITIONS} conditions")
    for name, value in figures.items():
        if not abs(value) <= MAX_POINTS:
            raise ValueError(f"{name} is {value:g}, and must lie within ±{MAX_POINTS:,}")


def _check_derived(column: DerivedColumn, table: Table) -> None:
    """A namesake with another formula would give other decisions without a word."""
    namesakes = (c for c in table.derived if category_key(c.name) == category_key(column.name))
    formulas = (namesake.formula for namesake in namesakes)
    trees = [parse_formula(formula, table).tree for formula in formulas]
    if not trees or trees[0] != parse_formula(column.formula, table).tree:
        raise ValueError(
            f"it needs the derived column {quoted(column.name)} = {column.formula}. "
            "Define that on the Data page first"
        )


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
    name = quoted(condition.column)
    if column is None:
        raise ValueError(
            f"rule {rule_id} tests the column {name}, which {table.name} does not have"
        )
    kind = Kind.NUMBER if isinstance(condition, Interval) else Kind.CATEGORY
    if column.kind is not kind:
        raise ValueError(
            f"rule {rule_id} tests the column {name} as a {kind}, "
            f"but in {table.name} its kind is {column.kind}"
        )
    return replace(condition, column=column.name)
