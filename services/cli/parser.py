"""Find the command, run it, and turn any failure into one line and exit code 2."""

import argparse
import io
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from rulegrove.models.errors import InputError
from rulegrove.models.release import VERSION
from rulegrove.services.cli.status_line import status_line

COMMANDS: tuple[str, ...] = (
    "inspect",
    "fit",
    "rules",
    "policy",
    "mine",
    "score",
    "compare",
    "explain",
    "stability",
)
COMMANDS += ("experiment", "export", "feedback", "report", "replay")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See: {self.prog} --help")


def opens_window(arguments: Sequence[str]) -> bool:
    """No argument opens the window, and so does one that names a file."""
    return not arguments or (len(arguments) == 1 and bool(Path(arguments[0]).suffix))


def build_parser(command: str = "") -> argparse.ArgumentParser:
    """If `command` names one, only that is loaded, so that it starts sooner."""
    parser = _Parser(
        prog="rulegrove",
        description="Short, readable credit rules from a random forest.",
        epilog="Without a command the window opens; a file's name opens that file in it. "
        "`rulegrove self-test` checks an installation.",
    )
    parser.add_argument("--version", action="version", version=f"RuleGrove {VERSION}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in [command] if command in COMMANDS else COMMANDS:
        import_module(f"rulegrove.services.cli.{name}").register(commands)
    return parser


def run_command(arguments: Sequence[str], to_pdf: Callable[..., bytes] | None = None) -> int:
    """`to_pdf` turns a report's HTML into PDF, which takes Qt and so cannot live in this layer."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")  # Windows pipes are not UTF-8.
    try:
        parser = build_parser(*arguments[:1])
        options = parser.parse_args(arguments, argparse.Namespace(to_pdf=to_pdf))
        with status_line():
            options.run(options)
    except BrokenPipeError:
        return 0
    except KeyboardInterrupt:
        print("rulegrove: Interrupted. No file was left half written.", file=sys.stderr)
        return 2
    except Exception as error:
        from rulegrove.services.cli.output import with_flags
        from rulegrove.services.runtime.failures import explain_failure

        text = f"{explain_failure(error)} {error.flags if isinstance(error, InputError) else ''}"
        print(f"rulegrove: {with_flags(' '.join(text.split()))}", file=sys.stderr)
        return 2
    return 0
