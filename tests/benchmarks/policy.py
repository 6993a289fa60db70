"""How long the Policy page takes to follow a switched rule, at 150,000 rows.

    python -m tests.benchmarks.policy [points|vote]

The policy has two knock-outs. Each time runs from the click to the repainted page, and is set
against scoring all rows afresh.
"""

import os
import sys
from statistics import median
from time import perf_counter, process_time

from PySide6.QtCore import Qt

from rulegrove.gui.application import create_application
from rulegrove.gui.pages.policy.page import PolicyPage
from rulegrove.gui.session import Session
from rulegrove.models.policy.edits import SetKnockOut, SetScale
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.scale import Scale
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.rules.assessment import assess
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from tests.data_files import data_file

SWITCHES = 20


def timed(action):
    wall, processor = perf_counter(), process_time()
    action()
    return 1000 * (perf_counter() - wall), 1000 * (process_time() - processor)


def largest_rule_set(method):
    data = DataSettings(target="SeriousDlqin2yrs", bad=("yes",), holdout=0)
    settings = Settings(data=data, rules=RuleSettings(method=method, pick="best"))
    table = read_table(data_file("credit/give_me_some_credit.csv.gz"))
    project = build_rules(Project(table, settings), Progress())
    for edit in (
        SetKnockOut(KnockOut("K1", "NumberOfTimes90DaysLate > 2", "decline")),
        SetKnockOut(KnockOut("K2", "MonthlyIncome IS NULL", "refer")),
        SetScale(Scale() if method != "vote" else None),
    ):
        project = edit_project(project, edit)
    return project


def measure(project):
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application, session = create_application(), Session()
    session.start(project)
    page = PolicyPage(session)
    page.resize(1236, 680)
    page.show()
    rule_set, model = project.chosen_rules.rule_set, page.tab("Rules").table.rows

    def settle():
        application.processEvents()
        while session.is_busy:
            application.processEvents()
        application.processEvents()  # The repaint that the first round asked for.

    def switch(number):
        cell = model.index(number // 2 % len(rule_set.rules), 0)
        state = Qt.CheckState.Checked if number % 2 else Qt.CheckState.Unchecked
        model.setData(cell, state, Qt.ItemDataRole.CheckStateRole)
        settle()

    settle()
    walls, processors = zip(*(timed(lambda n=n: switch(n)) for n in range(SWITCHES)), strict=True)
    assert len(session.project.policy.log) == len(project.policy.log) + SWITCHES
    frame, dataset = project.table.frame, project.front.dataset
    afresh = timed(lambda: assess(rule_set, score_rows(rule_set, frame), dataset))[1]
    session.worker.close()
    print(
        f"{len(page.controller.sample):,} rows, {len(rule_set.rules)} {rule_set.combination} rules"
    )
    print(f"Switch, wall time: median {median(walls):.0f} ms, longest {max(walls):.0f} ms")
    print(f"Processor time: median {median(processors):.0f} ms, longest {max(processors):.0f} ms")
    print(f"That is {median(processors) / afresh:.1f} times one plain scoring ({afresh:.0f} ms)")


if __name__ == "__main__":
    measure(largest_rule_set(sys.argv[1] if sys.argv[1:] else "points"))
