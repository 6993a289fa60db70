"""Install what is missing; check style, types and layers: python packaging/setup_and_check.py"""

import sys

from environment import ROOT, install_libraries, run_python

CHECKS = (
    ("-m", "ruff", "check", "."),
    ("-m", "ruff", "format", "--check", "."),
    ("-m", "mypy"),
    ("-c", "from importlinter.cli import lint_imports_command as run; run()"),
)

if __name__ == "__main__":
    install_libraries("lint")
    sys.exit(max(run_python(*check, folder=ROOT) for check in CHECKS))
