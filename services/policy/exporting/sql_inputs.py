"""SQL that reads a database column the way RuleGrove reads a file's.

Each yields NULL for a missing value, and otherwise a number or a label's key.
"""

from collections.abc import Sequence

from sqlglot import exp

from rulegrove.models.table import category_key, number_label
from rulegrove.services.policy.exporting.categories import OUTER_SPACES, Spellings

EXACT_DIGITS = 15  # Some engines read a longer literal as a decimal, and then round it twice.
# Oracle's and SQL Server's plain text types are too short, or hold no Unicode.
TEXT_TYPES = {"oracle": "NVARCHAR2(2000)", "tsql": "NVARCHAR(4000)"}
ENGINES_WITH_NAN = ("duckdb", "postgres", "spark")  # They rank it above every number.


def number(value: float) -> exp.Expr:
    digits = number_label(abs(value))
    if len(digits) > EXACT_DIGITS:
        digits = f"{abs(value):.17e}"
    literal = exp.Literal(this=digits, is_string=False)
    return exp.Neg(this=literal) if value < 0 else literal


def text(value: str, dialect: str, wide: bool = False) -> exp.Expr:
    """`wide`: as Unicode even if it is ASCII, since Oracle's CASE cannot return both kinds."""
    if dialect in TEXT_TYPES and (wide or not value.isascii()):
        return exp.National(this=value)
    return exp.Literal.string(value)


def as_double(value: exp.Expr) -> exp.Expr:
    return exp.cast(value, exp.DataType.Type.DOUBLE)


def number_input(column: exp.Column, dialect: str) -> exp.Expr:
    if dialect in ENGINES_WITH_NAN:
        return exp.Nullif(this=as_double(column), expression=as_double(text("NaN", dialect)))
    if dialect != "sqlite":
        return as_double(column)
    # SQLite's own CSV import stores numbers as text, and it would cast an empty cell to 0.
    is_text = exp.Typeof(this=column.copy()).eq("text")
    has_digit = exp.Glob(this=column.copy(), expression=text("*[0-9]*", dialect))
    return exp.case().when(exp.or_(exp.not_(is_text), has_digit), as_double(column))


def label_input(column: exp.Column, spellings: Spellings, dialect: str) -> exp.Expr:
    key = exp.Lower(this=_trimmed(column, dialect))
    missing_values = [
        missing for missing in spellings.missing_values if missing or dialect != "oracle"
    ]  # There '' is NULL.
    case = exp.case().when(
        key.isin(*(text(missing, dialect) for missing in missing_values)), exp.null()
    )
    for code in dict.fromkeys(spellings.stand_ins.values()):
        forms = [text(form, dialect) for form, same in spellings.stand_ins.items() if same == code]
        case = case.when(key.isin(*forms), text(code, dialect, wide=True))
    for label in spellings.labels:
        if any(not letter.isascii() and letter.lower() != letter.upper() for letter in label):
            case = case.when(
                _is_spelling(key, label, dialect), text(category_key(label), dialect, wide=True)
            )
    return case.else_(key)


def _trimmed(column: exp.Column, dialect: str) -> exp.Expr:
    kind = exp.DataType.build(TEXT_TYPES.get(dialect, "TEXT"), dialect=dialect)
    value = exp.cast(column, kind)
    # Escapes keep invisible characters out of the file, where an editor might change them.
    codes = [ord(space) for space in OUTER_SPACES]
    spaces: exp.Expr
    if dialect == "sqlite":
        spaces = _call("CHAR", [number(code) for code in codes])
    elif dialect == "oracle":
        spaces = _call("UNISTR", [text("".join(f"\\{code:04X}" for code in codes), dialect)])
        return _call("LTRIM", [_call("RTRIM", [value, spaces]), spaces.copy()])
    elif dialect == "spark":
        encoded = _call("UNHEX", [text(OUTER_SPACES.encode().hex(), dialect)])
        spaces = exp.cast(encoded, kind)
    else:
        function = "NCHAR" if dialect == "tsql" else "CHR"
        spaces = _call("CONCAT", [_call(function, [number(code)]) for code in codes])
    return exp.Trim(this=value, expression=spaces)


def _is_spelling(key: exp.Expr, label: str, dialect: str) -> exp.Expr:
    """Engines differ on the lower case of letters beyond ASCII; SQLite leaves them alone."""
    wanted = category_key(label)
    forms = dict.fromkeys([label.strip(), wanted.upper(), wanted.title()])
    usual = [exp.Lower(this=text(form, dialect)) for form in forms if category_key(form) == wanted]
    if dialect != "sqlite":
        return key.isin(*usual)
    pattern = text("".join(map(_either_case, wanted)), dialect)
    return exp.or_(key.isin(*usual), exp.Glob(this=key.copy(), expression=pattern))


def _either_case(letter: str) -> str:
    capital = letter.upper()
    if not letter.isascii() and capital != letter and capital.lower() == letter:
        return f"[{letter}{capital}]"
    return f"[{letter}]" if letter in "*?[" else letter


def _call(function: str, arguments: Sequence[exp.Expr]) -> exp.Expr:
    return exp.Anonymous(this=function, expressions=list(arguments))
