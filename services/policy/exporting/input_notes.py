"""What whoever runs an export must know about the columns that it reads."""

from rulegrove.services.data.derived import raw_columns
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.exporting.calculation.categories import value_labels


def input_notes(policy: Deployed) -> list[str]:
    """Where a table may well hold a column in another form than the rules were built on."""
    table, notes = policy.project.table, []
    for column in raw_columns(table, policy.all_columns):
        if column in table.value_labels and not value_labels(policy, column):
            notes.append(f"{column} must hold the value labels, not their codes")
        elif table.units.get(column) == "%":
            notes.append(f"{column} must be a plain number of per cent: 13.5, not 0.135")
        elif unit := table.units.get(column):
            notes.append(f"{column} must be a plain number, in {unit}")
    return notes
