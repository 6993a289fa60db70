"""A number that the user types into the window."""

import math
import re

from rulegrove.models.errors import InputError
from rulegrove.services.runtime.phrases import quoted

# 1,500 is one and a half to some and fifteen hundred to others, so no comma is taken.
PLAIN_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


def typed_number(text: str, column: str) -> float:
    """Blank text is NaN."""
    text = text.strip().replace("−", "-")
    if not text:
        return math.nan
    if not PLAIN_NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        raise InputError(
            f"{quoted(text)} is no value for {quoted(column)}. "
            "Type a plain number with a decimal point, such as 15000 or 0.35."
        )
    return float(text)
