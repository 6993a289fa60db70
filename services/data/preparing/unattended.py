"""Screen a table where nobody can be asked, as inside a cross-validation."""

from rulegrove.models.messages import Message
from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import Table
from rulegrove.services.data.preparing.dataset import select
from rulegrove.services.data.preparing.leakage import with_role
from rulegrove.services.data.preparing.remarks import Topic, examine, leak_remarks
from rulegrove.services.data.preparing.screening import Doubt, screen
from rulegrove.services.runtime.phrases import quoted
from rulegrove.services.runtime.progress import Progress

ANSWERS = {
    Doubt.MAY_BE_WEIGHTS: "It is set aside. Pass it as sample_weight, or name it in `use`.",
    Doubt.COUNTS_OR_SAMPLE: "They are taken as a sample's. See the setting data.weights_are.",
    Doubt.MAY_LEAK: "It stays in use. See `drop_leaks`, `drop` and `use`.",
}
OBVIOUS = (Message.EMPTY, Message.CONSTANT)
NO_DOUBTS = (Topic.AGE, Topic.NEVER)


def screened(
    table: Table, settings: DataSettings, uses_all: bool, drop_leaks: bool
) -> tuple[DataSettings, list[str]]:
    """The settings to train with, and what the caller should be told."""
    given, progress = set(settings.roles), Progress()
    if uses_all:
        unnamed = [name for name in table.frame if name not in {*given, settings.target}]
        settings = with_role(settings, unnamed, Role.FEATURE)
    found = screen(table, settings, progress)
    settings, notes = found.settings, [remark.text for remark in leak_remarks(found.set_aside)]
    if uses_all:
        leaks = {name: leak.reason for name, leak in found.leaks.items() if name not in given}
        if drop_leaks:
            settings = with_role(settings, list(leaks), Role.IGNORED)
        else:
            notes += [f"{quoted(name)} may leak the outcome: {why}." for name, why in leaks.items()]
    for question in found.questions:
        is_answered = drop_leaks and question.doubt is Doubt.MAY_LEAK
        if is_answered or question.doubt is Doubt.MAY_BE_WEIGHTS:
            settings = with_role(settings, list(question.columns), Role.IGNORED)
        if not is_answered:
            notes.append(f"{question.text} {ANSWERS[question.doubt]}")
    chosen = select(table, settings)
    notes += [
        f"{quoted(gone.column)} is set aside: {gone.reason}. To use it, name it in `use`."
        for gone in chosen.columns_left_out
        if gone.column not in settings.roles and not any(m.is_in(gone.reason) for m in OBVIOUS)
    ]
    remarks = examine(table, settings, chosen, progress).remarks
    doubts = (r for r in remarks if r.topic not in NO_DOUBTS and r.column not in given)
    return settings, notes + [remark.text for remark in doubts]
