"""Letters for real applicants, also from copies that were saved without them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rulegrove.models.errors import InputError
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.edits import ChangeRule, SetCutoffs, SetReference
from rulegrove.models.policy.reasons import Reference
from rulegrove.models.project import Project
from rulegrove.models.rules import Combination, Interval, Rule, RuleSet
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Settings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.cli.parser import run_command
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.adjusting.editing import edit_project
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.deciding.readiness import describe_estimates, estimated_columns
from rulegrove.services.policy.deciding.scorers import decided
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.projects.stripping import save_without_customer_data
from rulegrove.services.runtime.progress import Progress
from tests.data_files import GERMAN, data_file
from tests.deciding.compliance import exact_losses, false_sentences, untold_points
from tests.exporting.awkward import with_rules
from tests.projects.make_fixture import FIXTURES


@pytest.fixture(scope="module")
def hmeq_scorecard():
    data = DataSettings(target="outcome", bad=("bad",), special_codes={"credit_lines": (0.0,)})
    settings = Settings(
        data=data, forest=ForestSettings(n_trees=10), rules=RuleSettings(method="scorecard")
    )
    return build_rules(Project(read_table(data_file("credit/hmeq.csv")), settings), Progress())


@pytest.fixture(scope="module")
def hmeq_with_ands(hmeq_scorecard):
    clean = (Interval("delinquent_credit_lines", high=0), Interval("derogatory_reports", high=0))
    small = (Interval("loan_amount", high=10_000), Interval("years_at_job", 2, 22, True))
    mixed = (Interval("debt_to_income", low=40, includes_missing=True), *small)
    mixed += (Interval("credit_lines", 10, 35), Interval("property_value", high=90_000))
    blank = Interval("recent_inquiries", includes_numbers=False, includes_missing=True)
    parts = ((clean, -35), (small, 14), (mixed, 40), ((blank,), 4), (mixed[:1], 50))
    rules = tuple(Rule(f"R{n}", tests, gain > 0, gain) for n, (tests, gain) in enumerate(parts))
    return with_rules(hmeq_scorecard, RuleSet(rules, Combination.POINTS, cutoff=-10))


@pytest.mark.parametrize(
    "name", ["german_points", "german_vote", "hmeq_scorecard", "hmeq_with_ands"]
)
def test_the_largest_cause_is_told_and_no_sentence_is_false(request, name):
    project = replace(request.getfixturevalue(name), dictionary_entries=())
    policy, everyone = deployed(project), project.table.frame
    frame = everyone.astype(dict.fromkeys(everyone.select_dtypes("category"), "str"))
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.02)
    frame.loc[:40, frame.select_dtypes("str").columns] = "something new"
    results, codes = decided(policy, frame), project.settings.data.special_codes
    assert (results["decision"] != "approve").sum() > 100
    assert not false_sentences(policy.rule_set, frame, results, everyone, codes)
    untold = untold_points(exact_losses(policy.rule_set, frame, everyone), results)
    assert untold.max() < (0.01 if policy.is_points else 0.1)  # Long rules get only some orders.


@pytest.fixture
def copy_of(tmp_path):
    def saved_and_opened(project):
        save_without_customer_data(project, tmp_path / "copy.grove", Progress())
        return open_project(tmp_path / "copy.grove")

    return saved_and_opened


def test_a_copy_without_rows_gives_the_same_letters_until_it_is_changed(hmeq_with_ands, copy_of):
    project, frame = hmeq_with_ands, hmeq_with_ands.table.frame
    copy = copy_of(project)
    for reference in Reference:
        project, copy = (edit_project(p, SetReference(reference)) for p in (project, copy))
        wanted = decided(deployed(project), frame)
        pd.testing.assert_frame_equal(decided(deployed(copy), frame), wanted)
        assert not describe_estimates(deployed(copy))
    assert "approximate" in describe_estimates(
        deployed(edit_project(copy, SetCutoffs(Cutoffs(9, 9))))
    )
    moved = replace(copy.policy.rule_set.rules[3], conditions=(Interval("recent_inquiries", 7.5),))
    copy = edit_project(edit_project(copy, SetReference(Reference.ALL)), ChangeRule(moved))
    assert estimated_columns(deployed(copy)) == ["recent_inquiries"]


def test_a_released_copy_without_rows_says_which_reasons_are_estimates():
    full, copy = (open_project(FIXTURES / f"version-1{end}.grove") for end in ("", "-without-rows"))
    wanted, found = (decided(deployed(p), full.table.frame) for p in (full, copy))
    stopped = wanted["decision"] != "approve"
    is_same = wanted["reason_code_1"].astype(str) == found["reason_code_1"].astype(str)
    assert is_same[stopped].mean() > 0.9 and (found["reason_1"][stopped] != "").all()
    joined = {c.column for r in deployed(copy).rules for c in r.conditions if len(r.conditions) > 1}
    assert set() < set(estimated_columns(deployed(copy))) <= joined
    with pytest.raises(InputError, match="without customer data"):
        edit_project(copy, SetReference(Reference.CUTOFF))


def test_commands_run_without_wordings_and_say_what_is_lacking(german_points, tmp_path, capsys):
    path, out = str(tmp_path / "p.grove"), str(tmp_path / "out")
    commands = [["score", path, str(GERMAN), "--out", f"{out}.csv", "--no-forest"]]
    commands += [
        ["export", path, "--out", f"{out}.sas"],
        ["policy", path, "--reasons-against", "cutoff"],
    ]
    for entries in (german_points.dictionary_entries, ()):
        save_project(replace(german_points, dictionary_entries=entries), tmp_path / "p.grove")
        for command in commands:
            assert run_command(command) == 0
            assert ("without a wording" in "".join(capsys.readouterr())) == (not entries)
    policy = open_project(path).policy
    assert policy.reference is Reference.CUTOFF and "only just pass" in policy.log[-1].text
