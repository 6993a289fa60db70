"""From typed text to a sqlglot tree, within limits on length and depth."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rulegrove.models.errors import InputError
from rulegrove.services.data.formulas import nodes as exp
from rulegrove.services.runtime.phrases import listing, quoted

MAX_LENGTH = 2_000
MAX_NESTING = 12
MAX_DEPTH = 60
FUNCTIONS = ("ABS", "COALESCE", "MONTHS_BETWEEN", "NULLIF", "YEAR", "MONTH")
KEYWORDS = {"AND", "OR", "NOT", "IN", "IS", "NULL", "BETWEEN", "TRUE", "FALSE"}
KEYWORDS |= {"CASE", "WHEN", "THEN", "ELSE", "END"}
SIGNS = {"+", "-", "*", "/", "(", ")", ",", ".", "=", "==", "<>", "!=", "<", "<=", ">", ">="}
TOO_INTRICATE = "The formula is too intricate. Split it into several derived columns."
NO_SEPARATORS = "Write numbers with a decimal point and no commas, as in 15000 or 0.35."

_QUOTED = r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]"""
_WORD = r"[^\W\d]\w*(?:\.\w+)*"
# What a word processor or a Chinese keyboard makes of the plain signs.
_TYPOGRAPHIC = str.maketrans(
    {"≤": "<=", "≥": ">=", "≠": "<>", "×": "*", "÷": "/", "−": "-", "–": "-"}
    | dict(zip("‘’“”（），＝＜＞\xa0\u3000", "''\"\"(),=<>  ", strict=True))
)


def quote_name(name: str) -> str:
    """A column's name as it is written in a formula."""
    is_plain = re.fullmatch(_WORD, name) and name.upper() not in KEYWORDS
    return name if is_plain else exp.to_identifier(name, quoted=True).sql()


def syntax_tree(text: str) -> exp.Expr:
    from sqlglot import Dialect, ParseError, TokenError, TokenType

    if not text.strip():
        raise InputError("The formula is empty.")
    if len(text) > MAX_LENGTH:
        raise InputError(f"A formula can have at most {MAX_LENGTH:,} characters.")
    plain = _with_quoted_names(_with_plain_signs(text))
    dialect = Dialect.get_or_raise("sqlite")  # It takes names in "quotes", `ticks` and [brackets].
    values = (TokenType.STRING, TokenType.IDENTIFIER, TokenType.NUMBER)
    try:
        tokens = dialect.tokenize(plain)
        _check_words(token.text for token in tokens if token.token_type not in values)
        tree = dialect.parser().parse(tokens, plain)[0]
    except TokenError:
        raise InputError("A quotation mark in the formula is not closed.") from None
    except ParseError as error:
        near = error.errors[0].get("highlight", "").strip('"') if error.errors else ""
        raise InputError(
            f"The formula cannot be read near {quoted(near or text[-20:])}. "
            "Look for a missing value, operator, comma or END."
        ) from None
    except IndexError:  # sqlglot's answer to a function that lacks an argument.
        raise InputError("A function in the formula lacks a value between its brackets.") from None
    except RecursionError:
        raise InputError(TOO_INTRICATE) from None
    if tree is None or max(node.depth for node in tree.walk()) > MAX_DEPTH:
        raise InputError(TOO_INTRICATE)
    return tree


def _with_plain_signs(text: str) -> str:
    return re.sub(f"({_QUOTED})|.", lambda m: m[1] or m[0].translate(_TYPOGRAPHIC), text)


def _with_quoted_names(text: str) -> str:
    """So that a column may be called limit, default or emp.var.rate."""

    def rewritten(found: re.Match[str]) -> str:
        word, after = found["word"], text[found.end() :].lstrip()[:1]
        if found["comment"]:
            raise InputError(f"{quoted(found[0])} cannot be used in a formula.")
        if word is None or word.upper() in KEYWORDS:
            return found[0]
        if after == "'" and word.upper() == "DATE":
            return ""
        if word.upper() in ("LIKE", "ILIKE") and after == "'":
            raise InputError("LIKE cannot be used. List the values instead, as in x IN ('a', 'b').")
        if after != "(":
            return f'"{word}"'
        if word.upper() not in FUNCTIONS:
            raise InputError(
                f"There is no function {quoted(word)}. The functions are {listing(FUNCTIONS)}."
            )
        return word

    pattern = rf"{_QUOTED}|(?P<comment>--|/\*)|(?<![\w.])(?P<word>{_WORD})"
    return re.sub(pattern, rewritten, text)


def _check_words(words: Iterable[str]) -> None:
    brackets = cases = 0
    for typed in words:
        word = typed.upper()
        if word == "%":
            raise InputError("Write a percentage as its column holds it, without the % sign.")
        if word not in SIGNS | KEYWORDS and word not in FUNCTIONS:
            raise InputError(f"{quoted(typed)} cannot be used in a formula.")
        if word == "," and not brackets:
            raise InputError(NO_SEPARATORS)
        brackets += (word == "(") - (word == ")")
        cases += (word == "CASE") - (word == "END")
        if brackets + cases > MAX_NESTING:
            raise InputError(f"Brackets and CASE can be nested at most {MAX_NESTING} deep.")
    if brackets:
        raise InputError("The formula's opening and closing brackets do not match.")
    if cases:
        raise InputError('Each CASE needs one END. A column called end is written as "end".')
