"""What differs between SQL engines. In each template, {0} stands for a column."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from rulegrove.services.policy.exporting.calculation.categories import OUTER_SPACES


def _utf16(text: str) -> list[int]:
    content = text.encode("utf-16-be")
    return [int.from_bytes(content[i : i + 2]) for i in range(0, len(content), 2)]


def _quoted(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))


def _nchars(text: str) -> str:
    """Surrogate pairs, as NCHAR of a larger code is NULL under most collations."""
    parts = []
    for plain, other in re.findall(r"([ -#%-~]+)|(.)", text, re.DOTALL):
        parts += [f"N{_quoted(plain)}"] if plain else [f"NCHAR({unit})" for unit in _utf16(other)]
    return " + ".join(parts)


def _unistr(text: str) -> str:
    def escaped(sign: re.Match[str]) -> str:
        return "".join(f"\\{unit:04X}" for unit in _utf16(sign[0]))

    return "UNISTR({})".format(_quoted(re.sub(r"[^ -~]|[&\\]", escaped, text)))


def _from_utf8(template: str) -> Callable[[str], str]:
    return lambda text: template.format(f"UNHEX('{text.encode().hex()}')")


def _spaces(function: str) -> str:
    """By their codes, which keeps invisible signs out of a file where an editor may change them."""
    return f"CONCAT({', '.join(f'{function}({ord(space)})' for space in OUTER_SPACES)})"


def _by_digits(is_float32: str, text_type: str) -> str:
    """Widened as it is, the 4-byte float 0.1 would be 0.10000000149, and so above 0.1."""
    return (
        f"CASE WHEN {is_float32} THEN CAST(CAST({{0}} AS {text_type}) AS {{double}}) "
        "ELSE CAST({0} AS {double}) END"
    )


@dataclass(frozen=True, slots=True)
class Engine:
    trimmed: str  # As text that is compared sign by sign, without its outer spaces.
    number: str = "CAST({0} AS {double})"
    double: str = "DOUBLE"
    not_nan: str = "{0}"  # An engine that has NaN ranks it above every number.
    date_part: str = "EXTRACT({part} FROM CAST({0} AS DATE))"
    fragile: str = ""  # A pattern for text that a client program or a code page might alter,
    escaped: Callable[[str], str] = _quoted  # and how to write such text instead.
    has_narrow_text: bool = False  # Its plain literals are not Unicode.
    folds_to_capitals: bool = False  # A name created without quotes is stored in capitals.
    # What keeps it from pasting one step into the next, which would multiply the work.
    fence: str = ""
    hint: str = ""
    replace: str = "REPLACE"
    can_exclude: bool = False  # It has SELECT * EXCLUDE.


_NULL_FOR_NAN = "NULLIF({0}, CAST('NaN' AS {double}))"
_IN_MYSQL = "CAST({0} AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin"
_IN_SPARK = _from_utf8("CAST({0} AS STRING)")
_ANY_SPACE = r"[\s\x{{A0}}\x{{3000}}]+"

ENGINES = {
    "sqlite": Engine(
        f"TRIM(CAST({{0}} AS TEXT), CHAR({', '.join(str(ord(s)) for s in OUTER_SPACES)}))",
        # Its own CSV import stores numbers as text, and it would cast an empty cell to 0.
        number="CASE WHEN TYPEOF({0}) <> 'text' OR {0} GLOB '*[0-9]*' THEN CAST({0} AS REAL) END",
        double="REAL",
        date_part="STRFTIME('%{letter}', {0})",
        fence="LIMIT -1 OFFSET 0",
    ),
    "duckdb": Engine(
        f"TRIM(CAST({{0}} AS TEXT), {_spaces('CHR')})",
        number=_by_digits("TYPEOF({0}) = 'FLOAT'", "TEXT"),
        not_nan=_NULL_FOR_NAN,
        can_exclude=True,
    ),
    "postgres": Engine(
        f"TRIM({_spaces('CHR')} FROM CAST({{0}} AS TEXT))",
        number=_by_digits("PG_TYPEOF({0}) = PG_TYPEOF(CAST(0 AS REAL))", "TEXT"),
        double="DOUBLE PRECISION",
        not_nan=_NULL_FOR_NAN,
        fence="OFFSET 0",
    ),
    "tsql": Engine(
        f"TRIM({_spaces('NCHAR')} FROM CAST({{0}} AS NVARCHAR(4000)) "
        "COLLATE Latin1_General_100_BIN2)",
        double="FLOAT",
        date_part="DATEPART({part}, CAST({0} AS DATE))",
        fragile=r"[^ -~]|\$\(",  # sqlcmd would take $(x) for a variable.
        escaped=_nchars,
        has_narrow_text=True,
    ),
    "oracle": Engine(
        "LTRIM(RTRIM(CAST({{0}} AS NVARCHAR2(2000)), {0}), {0})".format(_unistr(OUTER_SPACES)),
        double="BINARY_DOUBLE",  # Its DOUBLE PRECISION is a decimal type.
        not_nan="NANVL({0}, NULL)",
        fragile=r"[^ -~]|&",  # SQL*Plus and SQL Developer would take &x for a variable.
        escaped=_unistr,
        has_narrow_text=True,
        folds_to_capitals=True,
        hint="NO_MERGE",
    ),
    "spark": Engine(
        f"TRIM({_IN_SPARK(OUTER_SPACES)} FROM CAST({{0}} AS STRING))",
        number=_by_digits("TYPEOF({0}) = 'float'", "STRING"),
        not_nan=_NULL_FOR_NAN,
        fragile=r"\$\{",  # It would take ${x} for a variable.
        escaped=_IN_SPARK,
    ),
    "mysql": Engine(
        f"REGEXP_REPLACE({_IN_MYSQL}, '^[[:space:]]+|[[:space:]]+$', '')",
        fragile=r"[^ -~]|\\",  # What a backslash means depends on the SQL mode.
        escaped=_from_utf8(_IN_MYSQL),
        fence=f"LIMIT {2**64 - 1}",
    ),
    "hive": Engine(
        r"REGEXP_REPLACE(CAST({0} AS STRING), '(?U)^\\s+|\\s+$', '')",
        not_nan="CASE WHEN CAST({0} AS STRING) <> 'NaN' THEN {0} END",
        fragile=r"[^ -~]|;|\$\{",  # Its older clients end a statement at any semicolon.
        escaped=_from_utf8("DECODE({0}, 'UTF-8')"),
    ),
    "snowflake": Engine(
        f"TRIM(CAST({{0}} AS VARCHAR), {_spaces('CHR')})",
        not_nan=_NULL_FOR_NAN,
        folds_to_capitals=True,
        can_exclude=True,
    ),
    "teradata": Engine(
        # Uncast, the result has the function's full width, and a few of them overflow a row.
        f"CAST(REGEXP_REPLACE(CAST({{0}} AS VARCHAR(2000)), '^{_ANY_SPACE}|{_ANY_SPACE}$', '') "
        "AS VARCHAR(1000))",
        replace="OREPLACE",
        double="FLOAT",
    ),
}
