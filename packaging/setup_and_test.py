"""Install what is missing and run the tests: python packaging/setup_and_test.py [FOR PYTEST]"""

import os
import sys

from environment import ROOT, install_libraries, install_system_packages, run_python

# Java runs an independent PMML engine, Poppler reads reports back, and one font has Chinese.
TOOLS = ("default-jre-headless", "poppler-utils", "fonts-dejavu-core", "fonts-wqy-microhei")

if __name__ == "__main__":
    install_libraries("test")
    install_system_packages(*TOOLS)
    # Each core has a process of its own, and more threads would only compete.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    cores = str(min(os.cpu_count() or 1, 4))
    options = ("--numprocesses", cores, "--dist", "worksteal")
    sys.exit(run_python("-m", "pytest", *options, *sys.argv[1:], folder=ROOT))
