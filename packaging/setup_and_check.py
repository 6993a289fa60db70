"""Install what is missing; check style, types and layers: python packaging/setup_and_check.py"""

import os
import subprocess
import sys
from pathlib import Path

from assembling import assemble_package
from environment import PYTHON, ROOT, install_libraries

LINT_IMPORTS = (
    "import sys; sys.path.insert(0, 'build/source'); "
    "from importlinter.cli import lint_imports_command as run; run()"
)
CHECKS = (
    ("-m", "ruff", "check", "."),
    ("-m", "ruff", "format", "--check", "."),
    ("-m", "mypy"),
    ("-c", LINT_IMPORTS),
)


def run_checks(python: Path) -> int:
    assemble_package(ROOT / "build" / "source")
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return max(subprocess.call([python, *check], cwd=ROOT, env=variables) for check in CHECKS)


if __name__ == "__main__":
    install_libraries("lint")
    sys.exit(run_checks(PYTHON))
