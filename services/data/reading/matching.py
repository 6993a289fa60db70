"""Finding a project's columns in a later file."""

import re
from collections.abc import Sequence
from dataclasses import replace

from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.table import Column, ReadOptions, Table, category_key
from rulegrove.services.data.reading.files.source import Source
from rulegrove.services.data.reading.layout import Layout, find_layout
from rulegrove.services.data.reading.wording import cure, excerpt, listed
from rulegrove.services.data.result_names import name_in_scored_file


def later_layout(source: Source, reference: Table, options: ReadOptions) -> Layout:
    layout = find_layout(source, options.header_row, [c.name for c in reference.columns])
    if reference.options.header_row != 0 or options.header_row is not None:
        return layout
    if any(reference.find_column(name) for name in layout.header):
        return layout
    # Like the project's own file, this one has its columns by position, under any names or none.
    if layout.header_row and not any(layout.holds_values):
        return find_layout(source, 0)
    notes = layout.notes if layout.header_row else ()
    if layout.header_row:
        notes += (Message.SKIPPED_HEADER(row=layout.header_row),)
    return replace(layout, header=("",) * len(layout.header), notes=notes)


def match_columns(
    file: str, layout: Layout, reference: Table, required: Sequence[str]
) -> dict[Column, int]:
    """Each column's place in the file: by its exact name first, then by ever looser likeness."""
    written = {i: given or layout.names[i] for i, given in enumerate(layout.header)}
    wanted = {
        column: name_in_scored_file(column.name, reference, layout.names)
        or _as_first_written(column.name, reference)
        for column in reference.columns
    }
    places: dict[Column, int] = {}
    for key in NAME_KEYS:
        free: dict[str, list[int]] = {}
        for place in sorted(written.keys() - places.values()):
            free.setdefault(key(written[place]), []).append(place)
        for column, name in wanted.items():
            if column not in places and free.get(key(name)):
                places[column] = free[key(name)].pop(0)
    found = {column.name for column in places}
    if missing := [excerpt(name) for name in required if name not in found]:
        problem = (
            f"{file} lacks the columns {listed(missing)}, which the project needs."
            if len(missing) > 1
            else f"{file} lacks the column {missing[0]}, which the project needs."
        )
        raise InputError(
            f"{problem} Add or rename it, unless the names were not found. {cure('header_row')}"
        )
    if not places:
        raise InputError(f"{file} has none of the columns of {reference.name}. Check the file.")
    needed = {category_key(wanted[column]) for column in places if column.name in required}
    for place in written.keys() - places.values():
        if category_key(written[place]) in needed:
            raise InputError(f"{file} has two columns {excerpt(written[place])}. Remove one.")
    return {column: places[column] for column in reference.columns if column in places}


def _as_first_written(name: str, reference: Table) -> str:
    """The name without the number that told it from its namesake."""
    base = re.sub(r" \(\d+\)$", "", name)
    return base if base != name and reference.find_column(base) else name


def loose_key(name: str) -> str:
    """An apostrophe is what keeps a name like =x from being a formula in a scored file."""
    return re.sub(r"[\s_.-]+", "", category_key(name).removeprefix("'"))


NAME_KEYS = (str, category_key, loose_key)  # How column names are compared, the strictest first.
