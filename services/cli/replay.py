"""The replay command: is every saved figure reproduced?"""

from argparse import Namespace
from pathlib import Path
from typing import Any

from rulegrove.models.errors import InputError


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "replay",
        help="rebuild a project and say whether every figure is reproduced",
        description="Rebuild a project from its data, settings and logged edits. The file is not "
        "changed. The exit code is 2 if any figure differs.",
    )
    parser.add_argument("project", type=Path, metavar="P.grove")
    parser.add_argument("--json", action="store_true", help="print for a program to read")
    parser.set_defaults(run=_run)


def _run(options: Namespace) -> None:
    from rulegrove.services.cli.output import print_fields, print_json
    from rulegrove.services.presenting.history import describe_replay, replay_fields
    from rulegrove.services.projects.grove import open_project
    from rulegrove.services.runtime.progress import Progress
    from rulegrove.services.validation.replay import replay

    result = replay(open_project(options.project), Progress())
    checks = result.checks
    if options.json:
        fields = ("reproduced", "checks", "not_replayed", "not_repeated", "other_releases")
        print_json({name: getattr(result, name) for name in fields})
    else:
        print_fields(replay_fields(result))
        print(f"\n{result.scope}")
        if result.reproduced:
            print(describe_replay(result))
    if differing := [check.figure for check in checks if not check.reproduced]:
        raise InputError(
            f"{len(differing)} of {len(checks)} figures are not reproduced, starting with: "
            f"{differing[0]}. The file was altered, or built with other library versions."
        )
