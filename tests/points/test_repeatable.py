import os
import subprocess
import sys
from dataclasses import replace

from tests.data_files import ROOT
from tests.points.loans import loans, rule_sets, search, with_forest

SCRIPT = "from tests.points.loans import *; print(rule_sets(search(with_forest(loans(8000)))))"


def test_a_new_process_with_other_threads_gives_the_same_rules():
    def printed(n):
        names = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONHASHSEED")
        environment = os.environ | dict.fromkeys(names, n)
        return subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=ROOT, env=environment)

    first = printed("1")
    assert b"R3" in first
    assert first == printed("4")


def test_the_test_rows_labels_change_nothing():
    table = loans()
    table = replace(table, second_file_rows=500)
    frame = table.frame.copy()
    frame.loc[1500:, "y"] = 1 - frame.loc[1500:, "y"]
    one, other = (
        search(with_forest(t, split="file")) for t in (table, replace(table, frame=frame))
    )
    assert rule_sets(one) == rule_sets(other)
    assert one.default == other.default
