"""SAS itself is not at hand, so the DATA step runs on the stand-in of data_step.py."""

import numpy as np
import pandas as pd
import pytest

from rulegrove.models.errors import InputError
from rulegrove.models.rules import Combination, Interval, Rule, RuleSet
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.exporting.options import ExportOptions
from rulegrove.services.policy.exporting.sas import policy_sas
from rulegrove.services.policy.exporting.sql.proof import count_mismatches
from tests.exporting.awkward import with_columns, with_rules
from tests.exporting.data_step import run_data_step


def at_most_900(project, column="credit_amount"):
    rule = Rule("R1", (Interval(column, high=900),), True, 10)
    return deployed(with_rules(project, RuleSet((rule,), Combination.POINTS)))


def test_the_data_step_gives_the_same_answers(policy_and_rows):
    policy, rows = policy_and_rows
    program = policy_sas(policy)
    # Classes whose names no variable could have are numbered.
    classes = enumerate(policy.rule_set.classes, start=1)
    names = {f"rules_probability_{k}": f"rules_probability_{name}" for k, name in classes}
    assert count_mismatches(policy, rows, run_data_step(program, rows).rename(columns=names)) == 0
    assert max(map(len, program.splitlines())) < 256


def test_a_missing_number_is_not_taken_for_a_small_one(german_points):
    program = policy_sas(at_most_900(german_points), ExportOptions(table="risk.new"))
    rows = pd.DataFrame({"credit_amount": [900, 901, np.nan]})
    assert "set risk.new;" in program
    assert run_data_step(program, rows)["score"].tolist() == [10, 0, 0]
    unguarded = program.replace("not missing(rg1_credit_amount) and ", "")
    assert run_data_step(unguarded, rows)["score"].tolist() == [10, 0, 10]


def test_an_input_named_like_a_result_is_renamed(german_points):
    program = policy_sas(at_most_900(with_columns(german_points, Score=1.0), "Score"))
    assert "(rename=(Score=input_Score));" in program and "rg1_score = input_Score;" in program


def test_names_that_sas_cannot_tell_apart_are_refused(german_points):
    project = with_columns(german_points, **{"x" * 32 + ending: 1.0 for ending in "ab"})
    with pytest.raises(InputError, match="32 bytes"):
        policy_sas(at_most_900(project, "x" * 32 + "a"))
