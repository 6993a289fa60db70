"""RuleGrove from a checkout: opens the window, or runs a command."""

import sys
from pathlib import Path

# The root of the package `rulegrove` lies there, because the top level of the checkout is fixed.
sys.path.insert(0, str(Path(__file__).resolve().parent / "packaging"))

from rulegrove.main import main

if __name__ == "__main__":
    sys.exit(main())
