"""Keep an input column apart from a result of the same name."""

from collections.abc import Iterable, Sequence

from rulegrove.models.table import Table, category_key

PREFIX = "input_"
_RESULTS = {"score", "probability", "decision", "rules", "reasons", "forest_probability"}
_RESULTS |= {"prediction", "model_probability", "warnings", "scaled_score", "knock_outs"}
_RESULTS |= {"risk_grade"}
_REASONS = {f"reason{part}_{rank}" for part in ("", "_code") for rank in range(1, 5)}
_RESULTS |= {*_REASONS, *(f"model_{name}" for name in ("verdict", *_REASONS))}


def is_result_name(name: str) -> bool:
    return category_key(name) in _RESULTS


def names_beside(inputs: Sequence[str], results: Iterable[str], prefix: str = PREFIX) -> list[str]:
    """The inputs' names, with a prefix before any that a result takes.

    Letter case is ignored, as it is by databases and by a spreadsheet's look-ups.
    """
    reserved = {category_key(name) for name in results}
    taken = reserved | {category_key(name) for name in inputs}
    names = []
    for name in inputs:
        if category_key(name) in reserved:
            while category_key(name) in taken:
                name = prefix + name
            taken.add(category_key(name))
        names.append(name)
    return names


def name_in_scored_file(name: str, table: Table, header: Iterable[str]) -> str | None:
    """What a scored file calls the table's column, if a result has taken that column's name."""
    if not is_result_name(name):
        return None
    while table.find_column(name):
        name = PREFIX + name
    return next(
        (written for written in header if category_key(written) == category_key(name)), None
    )
