"""SQL that reads a database column the way RuleGrove reads a file's.

A missing value becomes NULL, and any other a number or a category's key.
"""

import re

from sqlglot import Generator, exp

from rulegrove.models.table import category_key
from rulegrove.services.data.reading.values.categories import plain_number
from rulegrove.services.policy.exporting.calculation.categories import (
    Spellings,
    case_forms,
    decimal_form,
)
from rulegrove.services.policy.exporting.calculation.expressions import choice
from rulegrove.services.policy.exporting.sql.engines import ENGINES

STRFTIME_LETTERS = {"year": "Y", "month": "m", "day": "d"}
DOTTED_CAPITAL_I = "İ"  # The one letter whose lower case is two signs long.


def text(value: str, dialect: str, wide: bool = False) -> exp.Expr:
    """`wide`: as Unicode even if ASCII, since Oracle cannot mix both kinds in CASE or IN."""
    engine = ENGINES[dialect]
    if engine.fragile and re.search(engine.fragile, value):
        return verbatim(engine.escaped(value))
    if wide and engine.has_narrow_text:
        return exp.National(this=value)
    return exp.Literal.string(value)


def verbatim(sql: str) -> exp.Expr:
    """SQL that is printed as it stands. A line break within a name is not indented."""
    return exp.Var(this=sql.replace("\n", Generator.SENTINEL_LINE_BREAK))


def filled(template: str, value: exp.Expr, dialect: str, **others: str) -> exp.Expr:
    return verbatim(template.format(value.sql(dialect), double=ENGINES[dialect].double, **others))


def number_input(column: exp.Column, dialect: str) -> exp.Expr:
    engine = ENGINES[dialect]
    return filled(engine.not_nan.format(engine.number, double=engine.double), column, dialect)


def date_input(column: exp.Column, part: str, dialect: str) -> exp.Expr:
    template = f"CAST({ENGINES[dialect].date_part} AS {{double}})"
    return filled(template, column, dialect, part=part.upper(), letter=STRFTIME_LETTERS[part])


def text_input(column: exp.Column, dialect: str) -> exp.Expr:
    return exp.Lower(this=filled(ENGINES[dialect].trimmed, column, dialect))


def category_of(key: exp.Column, spellings: Spellings, dialect: str) -> exp.Expr:
    """`key` holds a `text_input`."""
    blanks = [word for word in spellings.missing_values if word or dialect != "oracle"]
    branches: list[tuple[exp.Expr, exp.Expr]] = [
        (
            key.isin(*(text(word, dialect, wide=True) for word in blanks)),
            exp.null(),
        )  # In Oracle '' is NULL.
    ]
    for code, forms in spellings.forms_of_stand_ins.items():
        # The test for trailing zeros, below, covers those forms.
        if plain := [f for f in forms if "." not in f or plain_number(f) not in spellings.decimals]:
            is_form = key.isin(*(text(form, dialect, wide=True) for form in plain))
            branches.append((is_form, text(code, dialect, wide=True)))
    for number, code in spellings.decimals.items():
        branches.append((_is_padded(key, number, dialect), text(code, dialect, wide=True)))
    for label in spellings.cased_beyond_ascii:
        branches.append(
            (_is_spelling(key, label, dialect), text(category_key(label), dialect, True))
        )
    return choice(branches, key)


def _is_padded(key: exp.Expr, number: str, dialect: str) -> exp.Expr:
    """Whether the text is this number with trailing zeros, as a DECIMAL column prints it."""
    start, zero, nothing = decimal_form(number, 0), text("0", dialect), text("", dialect)
    stripped = exp.Anonymous(this=ENGINES[dialect].replace, expressions=[key.copy(), zero, nothing])
    ways = [key.like(text(f"{start}%", dialect))]
    if start.startswith("0."):  # Teradata and Oracle print no leading zero.
        ways.append(key.like(text(f"{start[1:]}%", dialect)))
    padded = exp.and_(exp.or_(*ways), stripped.eq(text(start.replace("0", ""), dialect)))
    return exp.or_(padded, key.like(text("0e-%", dialect))) if number == "0" else padded


def _is_spelling(key: exp.Expr, label: str, dialect: str) -> exp.Expr:
    """Engines differ on the lower case of letters beyond ASCII; SQLite leaves them alone."""
    usual = key.isin(
        *(exp.Lower(this=text(form, dialect, wide=True)) for form in case_forms(label))
    )
    if dialect != "sqlite":
        return usual
    wanted, subject = category_key(label), key.copy()
    if DOTTED_CAPITAL_I.lower() in wanted:
        pair = map(exp.Literal.string, (DOTTED_CAPITAL_I, DOTTED_CAPITAL_I.lower()))
        subject = exp.Anonymous(this="REPLACE", expressions=[subject, *pair])
    pattern = text("".join(map(_either_case, wanted)), dialect)
    return exp.or_(usual, exp.Glob(this=subject, expression=pattern))


def _either_case(letter: str) -> str:
    capital = "ẞ" if letter == "ß" else letter.upper()
    if not letter.isascii() and capital != letter and capital.lower() == letter:
        return f"[{letter}{capital}]"
    return f"[{letter}]" if letter in "*?[" else letter
