"""The inspect command: what was understood of a file."""

import argparse
from pathlib import Path
from typing import Any

from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.services.cli.output import print_fields, print_json, with_flags
from rulegrove.services.cli.read_options import add_read_options, read_options
from rulegrove.services.presenting.fields import row_fields
from rulegrove.services.runtime.phrases import counted


def register(commands: Any) -> None:
    parser = commands.add_parser("inspect", help="show a file's columns, as they are understood")
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--target", metavar="COL", help="the outcome, to look for leaks in values")
    parser.add_argument("--bad", action="append", default=[], metavar="V", help="means bad")
    add_read_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from rulegrove.services.cli.remarks import (
        remark_lines,
        screened_lines,
        with_qualified_bad_values,
    )
    from rulegrove.services.data.preparing.marking import good_values, with_target
    from rulegrove.services.data.preparing.outcome import read_outcome, require_column
    from rulegrove.services.data.preparing.roles import assign_roles
    from rulegrove.services.data.reading.tables import read_table

    table = read_table(options.data, read_options(options))
    settings = DataSettings()
    if options.target:
        settings = with_target(table, settings, require_column(table, options.target).name)
        settings = settings.changed(bad=options.bad, good=()) if options.bad else settings
        read_outcome(table, settings)  # Refuses a value that does not occur.
        settings = with_qualified_bad_values(table, settings)
        settings = settings.changed(good=good_values(table, settings)[0])
    settings, remarks = screened_lines(table, settings)
    roles, remarks = assign_roles(table, settings), remarks + remark_lines(table, settings)
    columns = [
        {
            "name": column.name,
            "kind": column.kind,
            "missing": column.missing,
            "distinct": column.distinct,
            "role": roles[column.name].role,
            "reason": roles[column.name].reason,
            "label": table.column_labels.get(column.name, ""),
        }
        for column in table.columns
    ]
    if options.json:
        read_as = table.options.model_dump(exclude={"kinds"})
        print_json(
            {
                "rows": len(table),
                "columns": columns,
                "read_as": read_as,
                "notes": list(map(with_flags, table.notes)),
                "remarks": remarks,
            }
        )
        return
    print(f"{table.name}: {counted(len(table), 'row')}, {counted(len(columns), 'column')}\n")
    headers = ["Column", "Kind", "Missing", "Distinct", "Role", "Set aside because"]
    headers += ["Label"] * bool(table.column_labels)
    print_fields(row_fields(headers, [list(column.values()) for column in columns]))
    for note in (*table.notes, *remarks):
        print(f"Note: {with_flags(note)}")
