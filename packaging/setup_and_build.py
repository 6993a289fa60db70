"""Install what is missing and build dist/RuleGrove: python packaging/setup_and_build.py"""

import sys

from environment import ROOT, install_libraries, install_system_packages, run_python

if __name__ == "__main__":
    install_libraries("build")
    install_system_packages("binutils", "fonts-dejavu-core")
    sys.exit(run_python(ROOT / "packaging" / "build_executables.py", *sys.argv[1:]))
