"""The inspect command: what was understood of a file."""

import argparse
from pathlib import Path
from typing import Any

from rulegrove.models.settings import DataSettings
from rulegrove.services.cli.output import print_json, print_table
from rulegrove.services.cli.read_options import add_read_options, read_options
from rulegrove.services.runtime.phrases import counted


def register(commands: Any) -> None:
    parser = commands.add_parser("inspect", help="show a file's columns, as they are understood")
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--json", action="store_true")
    add_read_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from rulegrove.services.data.preparing.roles import assign_roles
    from rulegrove.services.data.reading.tables import read_table

    table = read_table(options.data, read_options(options))
    roles = assign_roles(table, DataSettings())
    columns = [
        {
            "name": column.name,
            "kind": column.kind,
            "missing": column.missing,
            "distinct": column.distinct,
            "role": roles[column.name].role,
            "reason": roles[column.name].reason,
        }
        for column in table.columns
    ]
    if options.json:
        read_as = table.options.model_dump(exclude={"kinds"})
        print_json(
            {"rows": len(table), "columns": columns, "read_as": read_as, "notes": table.notes}
        )
        return
    print(f"{table.name}: {counted(len(table), 'row')}, {counted(len(columns), 'column')}\n")
    headers = ["Column", "Kind", "Missing", "Distinct", "Role", "Set aside because"]
    print_table(headers, [[str(value) for value in column.values()] for column in columns])
    for note in table.notes:
        print(f"Note: {note}")
