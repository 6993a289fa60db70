"""The credit tables of docs/experiments.md: an experiment on German, Lending Club and Prosper.

    python -m tests.benchmarks.experiments pruners|baselines|phi [more flags of `experiment`]

It prints the full command, its tables, and its processor time against that of one plain forest.
"""

import shlex
import sys
from fnmatch import fnmatchcase
from time import process_time

import pandas as pd

from rulegrove.services.cli.parser import run_command
from rulegrove.services.data.sample import sample_project
from rulegrove.services.pipeline import grow
from rulegrove.services.runtime.progress import Progress
from tests.data_files import GERMAN, data_file

# Known only after the decision to lend, or no more than a name for the loan.
LENDING_CLUB_DROPS = """
    out_prncp* total_pymnt* total_rec_* recoveries collection_recovery_fee last_pymnt_* next_pymnt_d
    last_credit_pull_d last_fico_range_* pymnt_plan hardship_* deferral_term payment_plan_start_date
    orig_projected_additional_accrued_interest debt_settlement_flag* settlement_* funded_amnt*
    issue_d id member_id url desc title emp_title zip_code
"""
PROSPER_DROPS = """
    ClosedDate LoanCurrentDaysDelinquent LoanFirstDefaultedCycleNumber LoanMonthsSinceOrigination
    LP_* LoanOriginationDate LoanOriginationQuarter PercentFunded Investors InvestmentFromFriends*
    ListingKey ListingNumber LoanKey LoanNumber MemberKey GroupKey ListingCreationDate
    DateCreditPulled
"""
OUTCOMES = """
    --target creditability --bad bad
    --target loan_status --bad 'Charged Off'
    --bad 'Does not meet the credit policy. Status:Charged Off'
    --target LoanStatus --bad Chargedoff --bad Defaulted --good Completed
"""


def data_arguments():
    drops = {
        data_file("credit/lending_club_2007_2011.csv.gz"): LENDING_CLUB_DROPS,
        data_file("credit/prosper_loans.csv.gz"): PROSPER_DROPS,
    }
    arguments = [str(GERMAN), *map(str, drops), *shlex.split(OUTCOMES)]
    for path, patterns in drops.items():
        for column in pd.read_csv(path, nrows=0, encoding="utf-8").columns:
            if any(fnmatchcase(column, pattern) for pattern in patterns.split()):
                arguments += ["--drop", column]
    return arguments


def main():
    if len(sys.argv) < 2:
        return __doc__
    arguments = ["experiment", sys.argv[1], *data_arguments(), "--markdown", *sys.argv[2:]]
    print(shlex.join(["rulegrove", *arguments]), end="\n\n", flush=True)
    sample, start = sample_project(), process_time()
    grow(sample.table, sample.settings, Progress())
    one_forest, start = process_time() - start, process_time()
    status = run_command(arguments)
    spent = process_time() - start
    print(f"\n{spent:.0f} s of processor time: {spent / one_forest:.0f} forests on German credit.")
    return status


if __name__ == "__main__":
    sys.exit(main())
