"""The score command."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from rulegrove.services.cli.output import warn
from rulegrove.services.cli.read_options import add_read_options, read_options


def register(commands: Any) -> None:
    parser = commands.add_parser("score", help="score a file, with decisions and reasons")
    parser.add_argument("project", type=Path, metavar="P.grove")
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--out", type=Path, required=True, metavar="OUT.csv", help=".csv or .xlsx")
    model = parser.add_mutually_exclusive_group()
    model.add_argument(
        "--model-reasons",
        action="store_true",
        help="add the decision and the reasons of a boosted or imported model",
    )
    model.add_argument(
        "--no-forest",
        action="store_true",
        help="leave forest_probability empty, which is quicker for a very large file",
    )
    parser.add_argument(
        "--accept-shift", action="store_true", help="score columns that seem to be in another unit"
    )
    add_read_options(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from rulegrove.services.policy.deciding.score_file import score_file
    from rulegrove.services.projects.grove import open_project
    from rulegrove.services.runtime.files import refuse_overwriting
    from rulegrove.services.runtime.progress import Progress

    refuse_overwriting(args.project, args.out)
    project, options = open_project(args.project), read_options(args)
    choices = (not args.no_forest, args.accept_shift, args.model_reasons)
    scored = score_file(project, args.data, args.out, Progress(), options, *choices)
    for note in (*scored.notes, *scored.cautions):
        warn(note)
    print(f"{scored.summary} Wrote {args.out}.")
