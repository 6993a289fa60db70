"""Programs written for release 1.0 run in a process of their own, at the top of the checkout."""

import os
import subprocess
import sys

from tests.data_files import ROOT

EVERY_NAME = """
import inspect

faults = []
for line in open("tests/packaging/released_names.txt").read().splitlines()[1:]:
    module, name, parameters, members = (line + "||").split("|")[:4]
    try:
        found = getattr(__import__(module, fromlist=[name]), name)
    except (ImportError, AttributeError) as error:
        faults.append(f"{module}.{name}: {error}")
        continue
    from rulegrove.old_names import WORDS

    # A renamed member or argument counts only where its old spelling is translated.
    is_aliased = hasattr(found, "__wrapped__") or "__getattr__" in dir(found)
    spellings = lambda word: {word, WORDS.get(word) if is_aliased else word}
    if parameters:
        now = inspect.signature(found).parameters.values()
        now = [p for p in now if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        old = parameters.split(",")
        is_kept = all(p.name in spellings(word) for word, p in zip(old, now))
        if len(now) < len(old) or not is_kept or any(p.default is p.empty for p in now[len(old):]):
            faults.append(f"{module}.{name} no longer takes ({parameters})")
    owners = getattr(found, "__mro__", ())
    known = {n for owner in owners for n in (*vars(owner), *inspect.get_annotations(owner))}
    faults += [f"{module}.{name}.{m}" for m in members.split(",") if m and not spellings(m) & known]
assert not faults, "\\n".join(faults)
"""

MAIN_JOB = """
import dataclasses
import models.settings
from models.figures import Confusion
from models.project import Project
from services.pipeline import build_rules
from services.progress import Progress
from services.projects.grove import open_project
from services.reading.tables import read_table
from services.rules.scoring import score_rows
from pathlib import Path

table = read_table(Path("resources/german_credit.csv"))
data = models.settings.DataSettings(target="creditability", bad=("bad",))
project = build_rules(Project(table, models.settings.Settings(data=data)), Progress())
assert len(score_rows(project.chosen_rules.rule_set, table.frame).score) == 1000
dataset = project.front.pruned.forest.dataset
assert len(dataset.unsealed_rows) == 750 and not dataset.bins[0].has_gaps
assert dataclasses.replace(dataset.bins[0], has_gaps=True).has_gaps
assert Confusion(caught=3, missed=1, false_alarms=2, cleared=4).precision == 0.6
saved = open_project(Path("tests/projects/fixtures/version-1.grove"))
assert saved.experiments[0].files[0].methods[0].figures

import rulegrove.models.settings, rulegrove.services.pipeline, rulegrove.services.version
assert rulegrove.models.settings.Settings is models.settings.Settings
assert rulegrove.services.pipeline.build_rules is build_rules
assert rulegrove.services.version.VERSION
"""

OWN_MODELS = """
import sys, models, rulegrove.main
sys.argv[1:] = ["inspect", sys.argv[1]]
assert rulegrove.main.main() == 0 and models.MINE and "services" not in sys.modules
"""


def run(program, *arguments, folder=ROOT, path=""):
    variables = {**os.environ, "PYTHONPATH": str(path)}
    command = [sys.executable, "-c", program, *arguments]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_every_released_name_is_there_with_its_arguments_and_members():
    run(EVERY_NAME)


def test_the_main_job_runs_under_the_old_names_on_todays_objects():
    run(MAIN_JOB)


def test_a_caller_may_have_a_models_package_of_their_own(tmp_path):
    (tmp_path / "models.py").write_text("MINE = True")
    run(OWN_MODELS, ROOT / "resources/german_credit.csv", folder=tmp_path, path=ROOT / "packaging")
