"""The report command."""

from argparse import Namespace
from pathlib import Path
from typing import Any


def register(commands: Any) -> None:
    parser = commands.add_parser("report", help="write the validation report as PDF or HTML")
    parser.add_argument("project", type=Path, metavar="P.grove")
    parser.add_argument("--out", type=Path, required=True, metavar="R.pdf", help=".pdf or .html")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    """`args.to_pdf` is no flag: the entry point supplies it, as only that may reach Qt."""
    from rulegrove.services.presenting.report.document import write_report
    from rulegrove.services.projects.grove import open_project
    from rulegrove.services.runtime.files import refuse_overwriting
    from rulegrove.services.runtime.progress import Progress

    refuse_overwriting(args.project, args.out)
    write_report(open_project(args.project), args.out, Progress(), getattr(args, "to_pdf", None))
    print(f"Wrote {args.out}.")
