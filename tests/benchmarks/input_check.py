"""How often scoring's check of its inputs fires on real files, as they are and in another unit."""

import numpy as np

from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.table import Kind
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.data.preparing.marking import with_target
from rulegrove.services.data.preparing.screening import without_leaks
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.policy.deciding.input_check import InputCheck
from rulegrove.services.runtime.progress import Progress
from tests.data_files import DATA

FILES = {
    "german_credit.csv": ("creditability", None),
    "hmeq.csv": ("outcome", None),
    "taiwan_credit_default.csv.gz": ("default_next_month", None),
    "give_me_some_credit.csv.gz": ("SeriousDlqin2yrs", None),
    "lending_club_2007_2011.csv.gz": ("loan_status", "issue_d"),
}


def alarms(table, dataset, frame):
    check = InputCheck(table, dataset, frame)
    check.add(frame)
    return check.alarms()


def main():
    rng = np.random.default_rng(0)
    for name, (target, date) in FILES.items():
        table = read_table(DATA / "credit" / name)
        settings = with_target(table, DataSettings(), target)
        settings = settings.changed(split="date", split_column=date) if date else settings
        dataset = prepare(table, without_leaks(table, settings), Progress())
        later = table.frame[list(dataset.columns)].take(dataset.test_rows)
        sizes = [1, 5, 20, 100] * 5 + [len(later)]
        false = [alarms(table, dataset, later.sample(n, random_state=rng)) for n in sizes]
        numbers = [c.name for c in table.columns if c.kind is Kind.NUMBER and c.name in later]
        amounts = later[[column for column in numbers if later[column].nunique() > 20]]
        caught = {
            factor: len(alarms(table, dataset, amounts * factor)) for factor in (0.001, 0.01, 100)
        }
        print(f"{name}: alarms in {sum(map(bool, false))} of {len(sizes)} files of test rows")
        print(f"  of {amounts.shape[1]} amounts, caught by factor: {caught}")
        for alarm in (alarm for found in false for alarm in found):
            print(f"  {alarm}")


if __name__ == "__main__":
    main()
