from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from rulegrove.models.dataset import Part
from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Role, Task
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.data.preparing.marking import LEFT_OUT, with_mark, with_target
from rulegrove.services.data.preparing.outcome import require_column
from rulegrove.services.data.preparing.presets import as_published
from rulegrove.services.data.preparing.profile import profile_column
from rulegrove.services.data.preparing.roles import assign_roles
from rulegrove.services.pipeline import build_rules
from rulegrove.services.runtime.progress import Progress
from tests.tables import table_of

STATUSES = ["Fully Paid", "Fully Paid", "Charged Off", "Current", None] * 20


def loans(**more):
    return table_of(amount=np.arange(100) * 37 % 101, status=STATUSES, **more)


def prepared(table, **settings):
    return prepare(table, DataSettings(**{"target": "status", **settings}), Progress())


def test_the_hold_out_keeps_the_bad_rate(german_points):
    data = german_points.forest.dataset
    assert len(data.test_rows) == 250
    assert data.outcome[data.test_rows].sum() == 75


@pytest.mark.parametrize("built", ["german_points", "german_vote"])
def test_test_rows_are_sealed(request, built):
    project = request.getfixturevalue(built)
    settings = project.settings.changed(data=project.settings.data.changed(split="file"))
    table = replace(project.table, second_file_rows=250)
    scrambled = table.frame.copy()
    rng = np.random.default_rng(0)
    for name, values in table.frame.items():
        scrambled.loc[750:, name] = rng.permutation(values[750:].to_numpy())
    scrambled.loc[750:, "credit_amount"] *= 7
    one, other = (
        build_rules(Project(replace(table, frame=frame), settings), Progress())
        for frame in (table.frame, scrambled)
    )
    assert one.front.members == other.front.members
    assert one.chosen == other.chosen
    assert one.pruned.test_auc != other.pruned.test_auc


def test_unfinished_loans_are_left_out_and_accounted_for():
    data = prepared(loans(), bad=("charged off ",), good=("FULLY PAID",))
    assert np.array_equal(data.outcome[:5], [0, 0, 1, np.nan, np.nan], equal_nan=True)
    assert [exclusion.rows for exclusion in data.rows_left_out] == [20, 20]
    assert '"Current"' in data.rows_left_out[1].reason
    assert np.sum(data.parts == Part.LEFT_OUT) == 40


@pytest.mark.parametrize(("bad", "n_bad"), [("1", 25), ("1.0", 25), ("> 1", 50), ("<=0", 25)])
def test_a_number_outcome_is_named_by_value_or_by_comparison(bad, n_bad):
    assert prepared(loans(late=[0, 1, 2, 3] * 25), target="late", bad=(bad,)).outcome.sum() == n_bad


def test_a_column_without_a_name_is_found_by_its_number():
    table = table_of({"column 1": np.arange(100) % 7, "column 2": STATUSES})
    assert require_column(table, "2").name == "column 2"


def test_without_bad_values_the_target_is_predicted_as_it_is():
    assert prepared(loans()).classes == ("Charged Off", "Current", "Fully Paid")
    assert prepared(loans(), target="amount").task is Task.REGRESSION


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"target": "state"}, 'no column "state"'),
        ({"bad": ("Default",)}, '"Default" does not occur'),
        ({"bad": ("Current",), "good": ("current",)}, "both bad and good"),
        ({"bad": ("Current", "Fully Paid", "Charged Off")}, "at least one must be good"),
        ({"target": "same", "bad": ("x",)}, "only one value"),
        ({"target": "amount", "bad": ("> 500",)}, "does not occur"),
        ({"bad": ("Current",), "roles": {"amount": "ignored"}}, "No column is usable"),
        ({"bad": ("Current",), "split": "date", "split_column": "amount"}, "does not hold dates"),
    ],
)
def test_bad_input_names_its_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        prepared(loans(same=["x"] * 100), **settings)


@pytest.mark.parametrize(("first", "n_test"), [(date(2020, 3, 1), 32), (None, 20)])
def test_a_split_by_date_tests_on_later_rows_only(first, n_test):
    table = loans(issued=pd.date_range("2020-01-01", periods=100))
    data = prepared(table, bad=("Current",), split="date", split_column="issued", test_from=first)
    assert len(data.test_rows) == n_test
    assert data.training_rows.max() < data.test_rows.min()


def test_as_published_drops_empty_columns_and_incomplete_rows_and_balances():
    table = loans(sparse=[1, 2, None, None] * 25, income=[None, *[1, 2, 3] * 33])
    settings = as_published(DataSettings(target="status", bad=("Charged Off",)))
    data = prepare(table, settings, Progress())
    assert data.columns == ("amount", "income")
    assert data.parts[0] == Part.LEFT_OUT
    assert data.outcome[data.training_rows].mean() == 0.5
    used = len(data.training_rows) + len(data.test_rows)
    assert used + sum(exclusion.rows for exclusion in data.rows_left_out) == 100


def test_columns_are_set_aside_with_their_reason():
    table = loans(
        serial=np.arange(100),
        CustomerID=np.arange(100) * 7919 % 1009,
        branch=[3] * 100,
        rare=[1, 2, *[None] * 98],
        issued=pd.date_range("2020-01-01", periods=100),
        sex=["f", "m"] * 50,
    )
    roles = assign_roles(table, DataSettings(target="status", roles={"sex": Role.PROTECTED}))
    assert {name: given.role.value for name, given in roles.items()} == {
        "amount": "feature",  # All distinct, and still no identifier.
        "status": "target",
        "serial": "identifier",
        "CustomerID": "identifier",
        "branch": "ignored",
        "rare": "ignored",
        "issued": "date",
        "sex": "protected",
    }
    assert roles["rare"].reason == "98.0% of it is empty"


def test_the_first_guess_leaves_current_loans_out_and_can_be_corrected():
    guess = with_target(loans(), DataSettings(), "status")
    assert (guess.bad, guess.good) == (("Charged Off",), ("Fully Paid",))
    labels = ["Fully Paid", "Charged Off", "Current"]
    assert with_mark(labels, guess, "Current", "good").good == ()
    with pytest.raises(InputError, match="must stay good"):
        with_mark(labels, guess, "Fully Paid", LEFT_OUT)
    negated = table_of(status=["default", "default", "no default"])
    assert with_target(negated, DataSettings(), "status").bad == ("default",)


def test_information_value_of_a_known_column(german):
    frame = german.table.frame
    name, bad = "status_of_existing_checking_account", frame["creditability"] == "bad"
    shares = pd.crosstab(frame[name], bad, normalize="columns")
    expected = ((shares[True] - shares[False]) * np.log(shares[True] / shares[False])).sum()
    profile = profile_column(frame[name], bad.to_numpy(float))
    assert profile.information_value == pytest.approx(expected, abs=0.015)
    assert dict(zip(profile.names, profile.rows, strict=True)) == dict(frame[name].value_counts())


def test_a_profile_keeps_gaps_and_special_codes_apart():
    values = pd.Series([1, 1, 2, -9, np.nan], dtype=float)
    profile = profile_column(values, np.array([0, 1, 0, 1, 1.0]), (-9.0,))
    assert profile.names == ("1", "2", "missing", "code -9")
    assert profile.means.tolist() == [0.5, 0, 1, 1]


@pytest.mark.parametrize(
    ("values", "typed"),
    [
        (["1", "0", "open"], "1.0"),
        (["défaut", "sain", "sain"], "de\u0301faut"),
        ([90, 0, 30], "≥ 90"),
    ],
)
def test_a_bad_value_is_found_however_it_is_typed(values, typed):
    table = table_of(amount=np.arange(30) % 7, status=values * 10)
    assert prepared(table, bad=(typed,)).outcome[:3].tolist() == [1, 0, 0]
