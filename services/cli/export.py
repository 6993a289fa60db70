"""The export command."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from rulegrove.models.errors import InputError
from rulegrove.services.cli.output import warn
from rulegrove.services.policy.exporting.options import DIALECTS, USUAL, ExportOptions, find_dialect


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "export", help="write the policy as SQL, SAS, PMML, a workbook or JSON"
    )
    parser.add_argument("project", type=Path, metavar="P.grove")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE")
    parser.add_argument(
        "--format", help="sql, sas, pmml, xlsx or json (default: the suffix of FILE)"
    )
    parser.add_argument(
        "--dialect",
        default=USUAL.dialect,
        help=f"for SQL, one of: {', '.join(DIALECTS)} (default: %(default)s)",
    )
    parser.add_argument(
        "--table",
        default=USUAL.table,
        help="for SQL and SAS, the table to score (default: %(default)s)",
    )
    parser.add_argument(
        "--working-columns", action="store_true", help="for SQL, also return each step's value"
    )
    parser.add_argument(
        "--no-log", action="store_true", help="leave the project as it is, for a trial export"
    )
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from rulegrove.services.deploying.formats import export_policy
    from rulegrove.services.deploying.logged_export import STARTED, caution, export_and_log
    from rulegrove.services.policy.deciding.deployed import deployed
    from rulegrove.services.policy.deciding.readiness import reason_cautions
    from rulegrove.services.projects.grove import SUFFIX
    from rulegrove.services.projects.project_file import ProjectFile
    from rulegrove.services.runtime.files import refuse_overwriting
    from rulegrove.services.runtime.progress import Progress

    refuse_overwriting(args.project, args.out)
    if args.out.suffix.lower() == SUFFIX:
        raise InputError(f"{args.out.name} is the name of a project. Give the export another.")
    options = ExportOptions(find_dialect(args.dialect), args.table, args.working_columns)
    format_key = (args.format or args.out.suffix.removeprefix(".")).lower()
    file = ProjectFile(args.project)
    project = file.open()
    job = (project, format_key, args.out, Progress(), options)
    if args.no_log or project.only_predicts:  # Only a policy has a change log.
        proof = export_policy(*job)
        remarks = [proof.summary if proof else "", caution(format_key, options.dialect)]
    else:
        exported = export_and_log(*job)
        remarks = exported.remarks
        try:
            file.save(exported.after)
        except InputError as error:
            remarks = [remark for remark in remarks if remark != STARTED]
            warn(f"The export was written, but neither it nor its version is logged. {error}")
    for remark in () if project.only_predicts else reason_cautions(deployed(project)):
        warn(remark)
    print(f"Wrote {args.out}.", *filter(None, remarks), sep="\n")
