"""A stand-in for SAS that runs the few kinds of statement in our DATA steps.

Written from SAS's documented rules: a missing number lies below all others and spoils arithmetic,
text is compared without trailing blanks, and IFN and IFC work out all of their arguments.
"""

import math
import operator
import re

import pandas as pd

TOKEN = r"/\*.*?\*/|'(?:[^']|'')*'n?|\d[\d.]*(?:e[-+]?\d+)?|\w+|<=|>=|\S"
WORDS = {"=": "==", "ne": "!=", ".": "MISSING"}


class Number(float):
    def rank(self):
        return (0, 0.0) if math.isnan(self) else (1, float(self))


def _comparison(test):
    return lambda self, other: test(self.rank(), Number(other).rank())


for _name in ("lt", "le", "gt", "ge", "eq", "ne"):
    setattr(Number, f"__{_name}__", _comparison(getattr(operator, _name)))


def _is_missing(value):
    return not value if isinstance(value, str) else math.isnan(value)


def _prxchange(change, times, text):
    _, pattern, instead, _ = change.encode().split(b"/")
    return re.sub(pattern, instead, text.encode()).decode()


def _part(name):
    return lambda day: math.nan if pd.isna(day) else getattr(day, name)


FUNCTIONS = {
    "MISSING": Number("nan"),
    "missing": _is_missing,
    "ifn": lambda test, yes, no: yes if test else no,
    "ifc": lambda test, yes, no: yes if test else no,
    "abs": abs,
    "max": max,
    "exp": math.exp,
    "floorz": math.floor,
    "roundz": round,
    "cats": lambda text: text.strip(" "),
    "klowcase": str.lower,
    "prxchange": _prxchange,
    "unicode": lambda text: re.sub(r"\\u(\w{4})", lambda code: chr(int(code[1], 16)), text),
    **{name: _part(name) for name in ("year", "month", "day")},
}


def _unquoted(token):
    return token.removesuffix("n")[1:-1].replace("''", "'") if token[0] == "'" else token


def _python(tokens):
    parts, open_lists = [], []
    for before, token in zip(["", *tokens], tokens, strict=False):
        if token.endswith("'"):
            parts.append(repr(_unquoted(token).rstrip(" ")))
        elif token in (*FUNCTIONS, "and", "or", "not", "in") or token[0].isdigit():
            parts.append(token)
        elif token in "()":
            is_list = open_lists.pop() if token == ")" else open_lists.append(before == "in")
            parts.append(",)" if is_list else token)
        elif token in WORDS or not re.match(r"[\w']", token):
            parts.append(WORDS.get(token, token))
        else:
            parts.append(f"row[{_unquoted(token)!r}]")
    return " ".join(parts)


def _lines(tokens):
    """One statement as Python."""
    if tokens[:2] == ["else", "if"] or tokens[0] == "if":
        start, then = tokens.index("if"), tokens.index("then")
        return f"{'el' * start}if {_python(tokens[start + 1 : then])}: {_lines(tokens[then + 1 :])}"
    if tokens[0] == "else":
        return "else:" if tokens[1] == "do" else f"else: {_lines(tokens[1:])}"
    assert tokens[1] == "=", tokens
    return f"put({tokens[0]!r}, {_python(tokens[2:])})"


def _compiled(program):
    statement, lines, lengths, depth = [], [], {}, 0
    for token in re.findall(TOKEN, program, re.DOTALL):
        if token != ";":
            statement += [] if token.startswith("/*") else [token]
            continue
        if statement[0] == "length":
            lengths |= dict.fromkeys(statement[1:-2], int(statement[-1]))
        elif statement[0] == "end":
            depth -= 1
        elif not {"options", "data", "set", "drop", "run"} & {*statement}:
            lines.append(" " * depth + _lines(statement))
            depth += statement[-1] == "do"
        statement = []
    return compile("\n".join(lines), "the DATA step", "exec"), lengths


def run_data_step(program, rows):
    (code, lengths), row, answers = _compiled(program), {}, []

    def put(name, value):
        assert isinstance(value, str) == (name in lengths), name
        row[name] = value.encode()[: lengths[name]].decode() if name in lengths else Number(value)

    texts = rows.select_dtypes("str").columns
    for cells in rows.fillna(dict.fromkeys(texts, "")).to_dict("records"):
        row.clear()
        row.update({name[:32]: value for name, value in cells.items()})
        exec(code, {**FUNCTIONS, "row": row, "put": put})
        answers.append({k: float(v) if isinstance(v, Number) else v for k, v in row.items()})
    return pd.DataFrame(answers)
