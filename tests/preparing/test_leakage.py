import numpy as np
import pytest

from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.services.data.preparing.dataset import select
from rulegrove.services.data.preparing.leakage import find_leaks
from rulegrove.services.data.preparing.marking import with_target
from rulegrove.services.data.preparing.screening import without_leaks
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.runtime.progress import Progress
from tests.data_files import data_file
from tests.tables import table_of


def test_leaks_are_found_by_their_values_under_any_name():
    rng = np.random.default_rng(0)
    bad, lent = rng.random(2000) < 0.15, rng.lognormal(9, 1, 2000)
    table = table_of(
        lent=lent,
        honest=bad + rng.normal(size=2000),
        a=np.where(bad & (rng.random(2000) < 0.4), 1.0, np.nan),
        b=np.where(bad, rng.integers(0, 900, 2000), 0),
        c=lent * np.where(bad, rng.uniform(0.3, 0.9, 2000), 1),
        d=3 * bad + rng.normal(size=2000),
        status=np.where(bad, "bad", "good"),
    )
    leaks = find_leaks(table, DataSettings(target="status", bad=("bad",)), Progress())
    assert list(leaks) == ["a", "b", "c", "d"]
    assert "filled in" in leaks["a"].reason
    assert 'divided by "lent"' in leaks["c"].reason
    assert [leak.is_evident for leak in leaks.values()] == [True, True, False, False]


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("german_credit.csv", "creditability"),
        ("hmeq.csv", "outcome"),
        ("taiwan_credit_default.csv.gz", "default_next_month"),
    ],
)
def test_honest_files_raise_no_alarm(name, target):
    table = read_table(data_file(f"credit/{name}"))
    assert find_leaks(table, with_target(table, DataSettings(), target), Progress()) == {}


@pytest.mark.parametrize(
    ("name", "target", "later", "kept"),
    [
        (
            "lending_club_2007_2011.csv.gz",
            "loan_status",
            "out_prncp total_pymnt total_rec recoveries collection_recovery last_ next_ pymnt_plan "
            "hardship debt_settlement settlement funded issue_d desc title emp_title zip_code",
            {"loan_amnt", "annual_inc", "dti", "total_acc", "mths_since_last_delinq"},
        ),
        (
            "prosper_loans.csv.gz",
            "LoanStatus",
            "ClosedDate LoanCurrent LoanFirst LoanMonths LP_ LoanOrigination PercentFunded Invest "
            "ListingKey ListingNumber LoanKey LoanNumber MemberKey GroupKey ListingCreation Date",
            {"LoanOriginalAmount", "CurrentDelinquencies", "DebtToIncomeRatio"},
        ),
    ],
)
def test_raw_files_lose_every_column_from_after_the_decision(name, target, later, kept):
    table = read_table(data_file(f"credit/{name}"))
    inputs = select(table, without_leaks(table, with_target(table, DataSettings(), target))).inputs
    assert [name for name in inputs if name.startswith(tuple(later.split()))] == []
    assert kept <= set(inputs)
