"""The export command."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from rulegrove.models.errors import InputError
from rulegrove.services.policy.exporting.options import DIALECTS, USUAL, ExportOptions, find_dialect


def register(commands: Any) -> None:
    parser = commands.add_parser("export", help="write the rules as SQL, PMML, a workbook or JSON")
    parser.add_argument("project", type=Path, metavar="P.grove")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE")
    parser.add_argument("--format", help="sql, pmml, xlsx or json (default: the suffix of FILE)")
    parser.add_argument(
        "--dialect",
        default=USUAL.dialect,
        help=f"for SQL, one of: {', '.join(DIALECTS)} (default: %(default)s)",
    )
    parser.add_argument(
        "--table", default=USUAL.table, help="for SQL, the table to score (default: %(default)s)"
    )
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from rulegrove.services.policy.exporting.formats import export_policy
    from rulegrove.services.projects.grove import SUFFIX, open_project
    from rulegrove.services.runtime.files import refuse_overwriting
    from rulegrove.services.runtime.progress import Progress

    refuse_overwriting(args.project, args.out)
    if args.out.suffix.lower() == SUFFIX:
        raise InputError(f"{args.out.name} is the name of a project. Give the export another.")
    options = ExportOptions(find_dialect(args.dialect), args.table)
    format_key = (args.format or args.out.suffix.removeprefix(".")).lower()
    proof = export_policy(open_project(args.project), format_key, args.out, Progress(), options)
    print(f"Wrote {args.out}.")
    if proof:
        print(proof.summary)
