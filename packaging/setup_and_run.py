"""Install what is missing and run RuleGrove: python packaging/setup_and_run.py [ARGUMENTS]"""

import sys

from environment import ROOT, install_libraries, install_system_packages, run_python

if __name__ == "__main__":
    install_libraries()
    install_system_packages("fonts-dejavu-core")
    sys.exit(run_python(ROOT / "main.py", *sys.argv[1:]))
