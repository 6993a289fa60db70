"""RuleGrove: opens the window, or runs a command."""

import sys
from pathlib import Path


def main() -> int:
    # Installed, this folder is the package `rulegrove`; its parts import each other directly.
    sys.path.insert(0, str(Path(__file__).resolve().parent))
    arguments = sys.argv[1:]
    if arguments[:1] == ["self-test"]:
        from gui.self_test.command import run_self_test

        return run_self_test(arguments[1:])

    from services.cli.parser import opens_window, run_command

    if not opens_window(arguments):
        return run_command(arguments)

    from gui.application import run_window

    return run_window(Path(arguments[0]) if arguments else None)


if __name__ == "__main__":
    sys.exit(main())
