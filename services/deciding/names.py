"""Keep an input column apart from a result of the same name."""

from collections.abc import Iterable, Sequence

from models.table import label_key


def names_beside(
    inputs: Sequence[str], results: Iterable[str], prefix: str = "input_"
) -> list[str]:
    """The inputs' names, with a prefix before any that a result takes.

    Letter case is ignored, as it is by databases and by a spreadsheet's look-ups.
    """
    reserved = {label_key(name) for name in results}
    taken = reserved | {label_key(name) for name in inputs}
    names = []
    for name in inputs:
        if label_key(name) in reserved:
            while label_key(name) in taken:
                name = prefix + name
            taken.add(label_key(name))
        names.append(name)
    return names
