"""The policy as a SAS DATA step.

SAS orders a missing number below all others, so every comparison first asks whether it has one.
"""

import re
from collections.abc import Iterable, Iterator

from sqlglot import exp

from rulegrove.models.errors import InputError
from rulegrove.models.table import Kind, category_key
from rulegrove.services.data.derived import without_derived
from rulegrove.services.data.result_names import names_beside
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.scorers import OF_CLASS
from rulegrove.services.policy.exporting.calculation.categories import case_forms, spellings
from rulegrove.services.policy.exporting.calculation.expressions import Step
from rulegrove.services.policy.exporting.calculation.steps import Calculation, Input
from rulegrove.services.policy.exporting.calculation.two_valued import (
    TwoValued,
    branches,
    compared_columns,
    otherwise,
)
from rulegrove.services.policy.exporting.input_notes import input_notes
from rulegrove.services.policy.exporting.options import USUAL, ExportOptions
from rulegrove.services.policy.exporting.sql.names import table_parts
from rulegrove.services.policy.exporting.stamp import comment, stamp_of
from rulegrove.services.runtime.phrases import quoted

NAME_BYTES = 32
MIN_TEXT_BYTES = 200
LINE_WIDTH = 200  # Some installations cut a longer line of a program than 256.
OPERATORS = {"eq": "=", "neq": "ne", "lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
OPERATORS |= {"add": "+", "sub": "-", "mul": "*", "div": "/"}
# The functions without a z would fuzz.
FUNCTIONS = {"abs": "abs", "exp": "exp", "floor": "floorz", "round": "roundz", "greatest": "max"}
# Patterns see bytes. The last two are the no-break and the Chinese space in UTF-8.
SPACES = r"(?:[ \t\r\n]|\xC2\xA0|\xE3\x80\x80)+"
WORD = r"(?:'[^']*'|/\*.*?\*/|\S)+"


def policy_sas(policy: Deployed, options: ExportOptions = USUAL) -> str:
    program = _Program(policy)
    body = [*program.opening(options.table), *program.body()]
    notes = [*stamp_of(policy).lines, *input_notes(policy), *program.notes()]
    lines = [f"/* {comment(line)} */" for line in notes]
    if any(name.endswith("'n") for name in program.variables.values()):
        lines.append("options validvarname=any;")
    lines.append(f"data {_output_name(options.table)};")
    lines += [part for line in body for part in _wrapped(f"  {line}")]
    return "\n".join([*lines, "run;", ""])


class _Program:
    def __init__(self, policy: Deployed) -> None:
        self._policy, self._calculation = policy, Calculation(policy)
        self._plain = TwoValued(self._calculation)
        self._results = [
            step.name for step in self._plain.steps if step.name in self._calculation.results
        ]
        own = [column.name for column in without_derived(policy.project.table).columns]
        beside = dict(zip(own, names_beside(own, self._results), strict=True))
        self._renamed = {old: new for old, new in beside.items() if old != new}
        self._written = _result_variables(self._results)
        self.variables = {column: _name(beside[column]) for column in self._calculation.columns}
        for column in self.variables:
            alike = [
                other for other in own if _shortened(other).upper() == _shortened(column).upper()
            ]
            if len(alike) > 1:
                raise InputError(
                    f"SAS keeps {NAME_BYTES} bytes of a name, so it cannot tell {quoted(alike[0])} "
                    f"from {quoted(alike[1])}. Rename one of them in the data."
                )

    def notes(self) -> list[str]:
        cut = (column for column in self.variables if _shortened(column) != column)
        return [
            *(f"The column {column} is read as {_shortened(column)}" for column in cut),
            *(f"{old} is written as {new}" for old, new in self._written.items()),
        ]

    def opening(self, table: str) -> Iterator[str]:
        source = ".".join(_name(part) for part, _ in table_parts(table, most=2))
        pairs = " ".join(f"{_name(old)}={_name(new)}" for old, new in self._renamed.items())
        yield f"set {source}(rename=({pairs}));" if pairs else f"set {source};"
        if needed := [_name(c) for c in self.variables if c not in self._renamed]:
            yield "/* An absent variable must be an error, and not a missing value. */"
            yield f"if 0 then set {source}(keep={' '.join(needed)});"

    def body(self) -> Iterator[str]:
        values: list[Input | Step] = [*self._calculation.inputs, *self._plain.steps]
        texts = [node.name for s in self._plain.steps for node in s.tree.walk() if node.is_string]
        # Longer than any text that is compared, so that no value can be cut down to one.
        length = max([MIN_TEXT_BYTES, *(2 * len(text.encode()) for text in texts)])
        working = [value.name for value in values if value.name not in self._results]
        if self._policy.rule_set.decides:
            yield "length decision $7;"
        as_text = [value.name for value in values if value.is_text and value.name != "decision"]
        if as_text:
            yield f"length {' '.join(as_text)} ${length};"
        yield f"drop {' '.join(working)};"
        for given in self._calculation.inputs:
            yield from self._reading(given)
        for step in self._plain.steps:
            yield ""
            yield from self._assignment(
                self._written.get(step.name, step.name), step.tree, step.is_text
            )

    def _reading(self, given: Input) -> Iterator[str]:
        name, variable = given.name, self.variables[given.column]
        if not given.is_text:
            value = f"{given.part}({variable})" if given.kind is Kind.DATE else variable
            yield f"{name} = {value};"
            return
        known = spellings(self._policy, given.column)
        yield f"{name} = klowcase(prxchange('s/^{SPACES}|{SPACES}$//', -1, cats({variable})));"
        is_blank = _among(name, filter(None, known.missing_values))
        yield f"if missing({variable}) or {is_blank} then {name} = ' ';"
        for code, forms in known.forms_of_stand_ins.items():
            yield f"else if {_among(name, forms)} then {name} = {_text(code)};"
        for label in known.cased_beyond_ascii:
            tests = " or ".join(f"{name} = klowcase({_text(form)})" for form in case_forms(label))
            yield f"else if {tests} then {name} = {_text(category_key(label))};"

    def _assignment(self, name: str, node: exp.Expr, is_text: bool) -> Iterator[str]:
        if isinstance(node, exp.Sum):
            yield f"{name} = {self._value(node.this)};"
            for term in node.expressions:
                if not isinstance(term, exp.Case):
                    yield f"{name} = {name} + {self._value(term)};"
                    continue
                ((test, amount),) = branches(term)
                added = f"+ {self._value(amount)}".replace("+ -", "- ")
                rule = f" /* {comment(term.meta['rule'])} */" if "rule" in term.meta else ""
                yield f"if {_test(test)} then {name} = {name} {added};{rule}"
        elif isinstance(node, exp.Case):
            for position, (test, value) in enumerate(branches(node)):
                word = "else if" if position else "if"
                yield f"{word} {_test(test)} then {name} = {self._value(value, is_text)};"
            first, *more = self._assignment(name, otherwise(node), is_text)
            if more:
                yield from ["else do;", *(f"  {line}" for line in (first, *more)), "end;"]
            else:
                yield f"else {first}"
        else:
            yield f"{name} = {self._value(node, is_text)};"

    def _value(self, node: exp.Expr, is_text: bool = False) -> str:
        match node:
            case exp.Null():
                return "' '" if is_text else "."
            case exp.Column() | exp.Literal():
                return _plain_value(node)
            case exp.Case():
                written = self._value(otherwise(node), is_text)
                for test, value in reversed(branches(node)):
                    function = "ifc" if is_text else "ifn"
                    written = f"{function}({_test(test)}, {self._value(value, is_text)}, {written})"
                return written
            case exp.Neg():
                return f"-{self._operand(node.this)}"
            case exp.Binary():
                left, right = self._operand(node.this), self._operand(node.expression)
                return f"{left} {OPERATORS[node.key]} {right}"
        arguments = ", ".join(map(self._value, [node.this, *node.expressions]))
        return f"{FUNCTIONS[node.key]}({arguments})"

    def _operand(self, node: exp.Expr) -> str:
        written = self._value(node)
        return f"({written})" if isinstance(node, exp.Binary) or written[0] == "-" else written


def _test(node: exp.Expr) -> str:
    if isinstance(node, exp.Or):
        ways = (_parts(way) for way in node.flatten())
        return " or ".join(f"({' and '.join(way)})" if len(way) > 1 else way[0] for way in ways)
    return " and ".join(_parts(node))


def _parts(node: exp.Expr) -> list[str]:
    """Tests that must all hold."""
    match node:
        case exp.And():
            return list(dict.fromkeys(part for side in node.flatten() for part in _parts(side)))
        case exp.Or():
            return [f"({_test(node)})"]
        case exp.Is():
            return [f"missing({_plain_value(node.this)})"]
        case exp.Not(this=exp.Is()):
            return [f"not {_test(node.this)}"]
        case exp.In():
            return [_listed(_plain_value(node.this), map(_plain_value, node.expressions))]
    guards = [f"not missing({name})" for name in compared_columns(node)]
    if isinstance(node, exp.Not):
        written = _test(node.this)
        return [*guards, f"not {written}" if written[0] == "(" else f"not ({written})"]
    left, right = _plain_value(node.this), _plain_value(node.expression)
    # Nothing that is written out equals a missing value.
    is_safe = isinstance(node, exp.EQ) and isinstance(node.expression, exp.Literal)
    return [*([] if is_safe else guards), f"{left} {OPERATORS[node.key]} {right}"]


def _among(name: str, texts: Iterable[str]) -> str:
    return _listed(name, map(_text, texts))


def _listed(subject: str, values: Iterable[str]) -> str:
    """IN takes only constants, and so no call of unicode()."""
    listed = list(values)
    if any(value.startswith("unicode(") for value in listed):
        return f"({' or '.join(f'{subject} = {value}' for value in listed)})"
    return f"{subject} in ({', '.join(listed)})"


def _plain_value(node: exp.Expr) -> str:
    if isinstance(node, exp.Column):
        return node.name
    return _text(node.name) if node.is_string else repr(float(node.name)).removesuffix(".0")


def _text(value: str) -> str:
    """In single quotes, where & and % start no macro, and in ASCII, which every session reads."""
    if value.isascii() and value.isprintable():
        return _quoted(value)

    def escaped(sign: re.Match[str]) -> str:
        return f"\\u{ord(sign[0]):04X}" if ord(sign[0]) <= 0xFFFF else sign[0]

    return "unicode({})".format(_quoted(re.sub(r"[^ -~]|\\", escaped, value)))


def _quoted(value: str) -> str:
    return "'{}'".format(value.replace("'", "''"))


def _shortened(name: str) -> str:
    """As SAS cuts a name on import."""
    return name.encode()[:NAME_BYTES].decode(errors="ignore").rstrip()


def _name(name: str) -> str:
    name = _shortened(name)
    return name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else f"{_quoted(name)}n"


def _result_variables(results: list[str]) -> dict[str, str]:
    """Where a class's name would not fit in that of a variable, the classes are numbered."""
    if all(_name(name) == name for name in results):
        return {}
    of_classes = (name for name in results if name.startswith(OF_CLASS))
    return {name: f"{OF_CLASS}{k}" for k, name in enumerate(of_classes, start=1)}


def _output_name(table: str) -> str:
    """In WORK, and never the data set that is read."""
    return "scored_again" if table_parts(table, most=2)[-1][0].lower() == "scored" else "scored"


def _wrapped(line: str) -> Iterator[str]:
    """Broken between words, but never within quotes."""
    indent = line[: len(line) - len(line.lstrip())]
    lines: list[str] = []
    for word in re.findall(WORD, line):
        if lines and len(lines[-1]) + len(word) < LINE_WIDTH:
            lines[-1] += f" {word}"
        else:
            lines.append(indent + "    " * bool(lines) + word)
    yield from lines or [""]
