"""Numbers that stand for something else, such as -9 for "no bureau record"."""

import math
import re

from rulegrove.models.errors import InputError
from rulegrove.services.runtime.phrases import quoted


def parse_special_codes(text: str) -> tuple[float, ...]:
    parts = re.findall(r"[^,;\s]+", text.replace("−", "-"))
    try:
        codes = {float(part) for part in parts}
    except ValueError:
        codes = {math.nan}
    if not all(map(math.isfinite, codes)):
        raise InputError(f"Special codes are numbers, such as -9, -8, 999; not {quoted(text)}.")
    return tuple(sorted(codes))
