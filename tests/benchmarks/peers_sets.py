"""The credit sets and folds on which RuleGrove and its peers are compared."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import StratifiedKFold

from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import as_categories, describe_columns
from rulegrove.services.data.reading.tables import read_table
from tests.data_files import DATA

ONE_FOLD_ABOVE = 10_000  # Rows.
LENDING_CLUB = """loan_amnt term int_rate installment grade emp_length home_ownership annual_inc
verification_status purpose addr_state dti delinq_2yrs inq_last_6mths mths_since_last_delinq
open_acc pub_rec revol_bal revol_util total_acc pub_rec_bankruptcies"""


@dataclass(frozen=True)
class DataSet:
    file: str
    target: str
    bad: tuple[str, ...]
    columns: tuple[str, ...] = ()  # Empty: all but an id.
    max_rows: int = 0  # If not 0, so many shuffled rows are used.

    def load(self):
        """The table with only the columns in use, its settings, and which rows are bad."""
        table = read_table(DATA / self.file)
        others = [name for name in table.frame if name not in (self.target, "id", "sample_id")]
        inputs = list(self.columns) or others
        frame = table.frame[[*inputs, self.target]]
        if self.max_rows:
            rows = np.random.default_rng(0).permutation(len(frame))[: self.max_rows]
            frame = frame.iloc[rows].reset_index(drop=True)
        roles = dict.fromkeys(inputs, Role.FEATURE)
        return (
            replace(table, frame=frame, columns=describe_columns(frame)),
            DataSettings(target=self.target, bad=self.bad, holdout=0, roles=roles),
            as_categories(frame[self.target]).isin(self.bad),
        )


CREDIT = {
    "German": DataSet("credit/german_credit.csv", "creditability", ("bad",)),
    "HMEQ": DataSet("credit/hmeq.csv", "outcome", ("bad",)),
    "Taiwan": DataSet("credit/taiwan_credit_default.csv.gz", "default_next_month", ("yes",)),
    "Lending Club": DataSet(
        "credit/lending_club_2007_2011.csv.gz",
        "loan_status",
        ("Charged Off", "Does not meet the credit policy. Status:Charged Off"),
        tuple(LENDING_CLUB.split()),
    ),
    "Give Me Some Credit": DataSet(
        "credit/give_me_some_credit.csv.gz", "SeriousDlqin2yrs", ("yes",)
    ),
}
UCI = {
    "Australian": DataSet("uci/australian_credit.csv", "decision", ("rejected",)),
    "Breast": DataSet("uci/breast_wisconsin.csv", "diagnosis", ("malignant",)),
    "Bupa": DataSet("uci/bupa.csv", "selector", ("group 1",)),
    "Heart": DataSet("uci/heart_statlog.csv", "heart_disease", ("present",)),
    "Ionosphere": DataSet("uci/ionosphere.csv", "radar_return", ("bad",)),
    "Pima": DataSet("uci/pima_diabetes.csv", "diabetes", ("yes",)),
    "Sonar": DataSet("uci/sonar.csv", "object", ("mine",)),
    "SPECT": DataSet("uci/spect.csv", "diagnosis", ("abnormal",)),
}
STRUCTURE = {  # In these, columns interact or turn.
    name: DataSet(f"structure/{name}.csv.gz", "outcome", ("bad",), max_rows=12_000)
    for name in ("phoneme", "electricity", "magic", "bankruptcy", "claim_fraud", "shoppers")
}
SETS = CREDIT | UCI | STRUCTURE


def folds(bad, seed):
    """Pairs of training and test rows: five for a small set, the first of them for a large one."""
    pairs = list(StratifiedKFold(5, shuffle=True, random_state=seed).split(bad, bad))
    return pairs[:1] if len(bad) > ONE_FOLD_ABOVE else pairs
