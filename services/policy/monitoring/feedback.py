"""Feed a file of real outcomes into the policy's live record."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulegrove.models.errors import InputError
from rulegrove.models.policy.edits import CountBatch
from rulegrove.models.policy.live import BAD, KEY, MONTH, ROW, Batch, LiveRecord
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.saved_text import saved_form
from rulegrove.models.settings.pipeline import Role
from rulegrove.models.table import Kind
from rulegrove.services.data.derived import raw_columns
from rulegrove.services.data.preparing.later_events import telling_names
from rulegrove.services.data.preparing.roles import columns_with_role
from rulegrove.services.data.preparing.traits import is_birth_date
from rulegrove.services.data.preparing.weights import MAX_WEIGHT, weight_column
from rulegrove.services.data.result_names import name_in_scored_file
from rulegrove.services.policy.adjusting.editing import edit_project, policy_of
from rulegrove.services.policy.adjusting.samples import NEEDS_ROWS
from rulegrove.services.policy.adjusting.swaps import protected_columns
from rulegrove.services.policy.deciding.knock_outs import knock_out_columns
from rulegrove.services.policy.monitoring import outcome_file
from rulegrove.services.policy.monitoring.cases import live_cases, population_formula
from rulegrove.services.policy.monitoring.outcome_file import (
    OutcomeFile,
    status_key,
    usual_statuses,
)
from rulegrove.services.policy.monitoring.periods import months_of
from rulegrove.services.policy.monitoring.recognition import (
    Recognised,
    by_identifier,
    by_values,
    count_recurring,
)
from rulegrove.services.policy.monitoring.rivals import rival_columns
from rulegrove.services.runtime.phrases import counted, listing, quoted
from rulegrove.services.runtime.progress import Progress


@dataclass(frozen=True, slots=True)
class FeedbackChoices:
    """How to understand a file of outcomes. An empty name means that there is no such column."""

    outcome: str
    bad: tuple[str, ...]
    good: tuple[str, ...]  # Every value in neither list is an unknown outcome.
    identifier: str = ""
    date: str = ""


@dataclass(frozen=True, eq=False)
class Feedback:
    project: Project  # The very project that came in, if nothing changed.
    new: int
    replaced: int  # Known cases whose outcome is now another, or known at last.
    unchanged: int
    unknown: int  # Cases of this file without an outcome.
    notes: tuple[str, ...]
    added_columns: list[str]  # What known cases gained, if the file brought nothing else.

    @property
    def summary(self) -> str:
        if self.added_columns:
            names = listing([*map(quoted, self.added_columns)], most=6)
            return f"The {counted(self.unchanged, 'case')} were imported before, and gain {names}."
        if not self.new + self.replaced:
            return f"Nothing changed: the {counted(self.unchanged, 'case')} were imported before."
        counts = {"new": self.new, "with a new outcome": self.replaced, "unchanged": self.unchanged}
        parts = listing([f"{number:,} {what}" for what, number in counts.items() if number])
        unknown = f" The outcome of {self.unknown:,} is not known yet." * bool(self.unknown)
        return f"Read {counted(sum(counts.values()), 'case')}: {parts}.{unknown}"


def usual_choices(project: Project, file: OutcomeFile) -> FeedbackChoices:
    """The project's own outcome, identifier and date columns, as far as the file has them."""
    if not len(project.table):
        raise InputError(NEEDS_ROWS)
    table, settings = project.table, policy_of(project).front.dataset.settings
    target = settings.target or ""
    marked = [name for name, role in project.settings.data.roles.items() if role is Role.DATE]
    dated = [c.name for c in table.columns if c.kind is Kind.DATE and not is_birth_date(c.name)]
    # A date such as that of the last payment follows from the outcome, and tells no loan's age.
    dated = [name for name in dated if not telling_names((name,))]

    def first_filled(names: list[str | None] | list[str]) -> str:
        found = (file.find_column(name) for name in names if name)
        return next((name for name in found if name and (file.text(name) != "").any()), "")

    return FeedbackChoices(
        name_in_scored_file(target, table, file.raw) or file.find_column(target) or "",
        *usual_statuses(table, settings),
        first_filled([*_identifiers(project), "id"]),
        first_filled([settings.split_column, *marked, *dated]),
    )


def feed_back(
    project: Project,
    file: OutcomeFile,
    choices: FeedbackChoices,
    progress: Progress,
    applications: OutcomeFile | None = None,
    reason: str = "",
) -> Feedback:
    """`applications` holds the applicants' values for a file that has only identifiers."""
    policy = policy_of(project)
    if not len(project.table):
        raise InputError(NEEDS_ROWS)
    if not choices.outcome:
        raise InputError(f"Say which column of {file.path.name} holds the outcome.")
    outcomes = outcome_file.outcomes(file, choices.outcome, choices.bad, choices.good)
    status_notes = _check_statuses(file, choices)
    progress.report("Recognising the cases")
    found = _recognise(project, policy, file, choices, applications)
    months, date_notes = _months(project, found, file, choices.date, progress)
    told = {KEY: found.keys, BAD: outcomes[found.file_rows], MONTH: months, ROW: found.project_rows}
    cases = pd.DataFrame(told)
    cases[BAD] = cases.groupby(KEY)[BAD].transform("last")  # The last outcome that is known.
    kept = ~cases[KEY].duplicated(keep="last")
    needed = _kept_columns(project, policy)
    frame = found.frame.loc[kept, [name for name in found.frame if name in needed]]
    cases, frame = cases[kept].reset_index(drop=True), frame.reset_index(drop=True)
    frame = _with_valid_weights(frame, policy, file)
    batch = Batch(file.path.name, file.checksum, found.recognised_by, cases, frame)

    notes = [*file.notes, *(applications.notes if applications else ()), *found.notes]
    notes += status_notes + date_notes + _check_against_earlier(batch, policy.live)
    if repeats := int((~kept).sum()):
        notes.append(f"{counted(repeats, 'row')} repeated an identifier; the last outcome counts.")
    progress.report("Adding the outcomes")
    new, replaced = _news(batch, policy.live)
    added = _new_columns(batch, policy.live) if not new + replaced else []
    if added:
        batch = _with_known_outcomes(batch, policy.live)
    if new + replaced or added:
        live = replace(policy.live, batches=(*policy.live.batches, batch))
        project = replace(project, policy=replace(policy, live=live))
        project = edit_project(project, CountBatch(len(live.batches) - 1), reason)
    unknown = int(cases[BAD].isna().sum())
    return Feedback(
        project, new, replaced, len(cases) - new - replaced, unknown, tuple(notes), added
    )


def _kept_columns(project: Project, policy: Policy) -> set[str]:
    """Those that monitoring and updates need. No other value of a customer is stored."""
    dataset = policy.front.dataset
    used = {*dataset.columns, *policy.rule_set.columns, *knock_out_columns(policy.knock_outs)}
    used.update(protected_columns(project), filter(None, [weight_column(dataset.settings)]))
    outside = population_formula(project.table, dataset)
    used.update(rival_columns(project), outside.columns if outside else ())
    used &= set(project.table.frame)  # A candidate may be older than the derived columns.
    return used.union(raw_columns(project.table, used))


def _with_valid_weights(frame: pd.DataFrame, policy: Policy, file: OutcomeFile) -> pd.DataFrame:
    """A weight column that is wholly empty is as good as none."""
    name = weight_column(policy.front.dataset.settings)
    if name is None or name not in frame:
        return frame
    if frame[name].isna().all():
        return frame.drop(columns=name)
    if faulty := int((~frame[name].between(0, MAX_WEIGHT, inclusive="right")).sum()):
        raise InputError(
            f"The weight {quoted(name)} is missing, zero or negative in {counted(faulty, 'row')} "
            f"of {file.path.name}. Correct it, or remove the column so that each case counts once."
        )
    return frame


def _identifiers(project: Project) -> list[str]:
    """Those that the user marked come first."""
    settings = project.settings.data
    names = columns_with_role(project.table, settings, Role.IDENTIFIER)
    return sorted(names, key=lambda name: name not in settings.roles)


def _recognise(
    project: Project,
    policy: Policy,
    file: OutcomeFile,
    choices: FeedbackChoices,
    applications: OutcomeFile | None,
) -> Recognised:
    if not choices.identifier:
        if applications is not None:
            raise InputError("Name the identifier column that joins the two files.")
        return by_values(file, project.table, policy)
    if file.find_column(choices.identifier) == file.find_column(choices.outcome):
        raise InputError("The identifier and the outcome must be different columns.")
    namesake = project.table.find_column(choices.identifier)
    own = namesake.name if namesake else next(iter(_identifiers(project)), None)
    return by_identifier(file, choices.identifier, project.table, own, policy, applications)


def _months(
    project: Project,
    found: Recognised,
    file: OutcomeFile,
    column: str,
    progress: Progress,
) -> tuple[pd.Series, list[str]]:
    own = project.table.find_column(column) if column else None
    if not column:
        return pd.Series("", index=found.keys.index, dtype="str"), []
    if not file.find_column(column) and own and own.kind is Kind.DATE and own.name in found.frame:
        # Joined from the applications or the project's rows.
        dates, notes = found.frame[own.name], list[str]()
    else:
        every_date, notes = outcome_file.dates(file, column, progress)
        dates = every_date.take(found.file_rows)
    return months_of(dates), notes


def _check_statuses(file: OutcomeFile, choices: FeedbackChoices) -> list[str]:
    meant = {status_key(label) for label in (*choices.bad, *choices.good)}
    counts = outcome_file.statuses(file, choices.outcome)
    others = [f"{quoted(v)} ({n:,})" for v, n in counts.items() if status_key(v) not in meant]
    if others and len(others) == len(counts):
        raise InputError(
            f"No value of {quoted(choices.outcome)} is known as bad or good: it holds "
            f"{listing(others, most=6)}. Say which values are bad and which are good."
        )
    return [f"Neither bad nor good, so unknown: {listing(others, most=6)}."] if others else []


def _check_against_earlier(batch: Batch, live: LiveRecord) -> list[str]:
    unlike = [
        live.batches[n]
        for n in live.counted
        if saved_form(live.batches[n].recognised_by) != saved_form(batch.recognised_by)
    ]
    for earlier in unlike:
        if earlier.checksum == batch.checksum or count_recurring(batch.frame, earlier.frame):
            raise InputError(
                f"Cases of {batch.name} came before in {earlier.name}, each recognised by "
                f"{earlier.recognised_by}. Withdraw that first, or they would count twice."
            )
    if not unlike:
        return []
    names = listing([earlier.name for earlier in unlike], most=3)
    return [f"Cases of {names} were recognised in another way; any that recur here count twice."]


def _news(batch: Batch, live: LiveRecord) -> tuple[int, int]:
    """How many cases are new, and how many get another outcome."""
    mine = batch.cases[[KEY, BAD]]
    if any(mine.equals(live.batches[n].cases[[KEY, BAD]]) for n in live.counted):
        return 0, 0  # An old file that comes again must not undo later corrections.
    known = live_cases(live)
    if known is None:
        return len(mine), 0
    position, outcome = known.keys.get_indexer(mine[KEY]), mine[BAD].to_numpy()
    differs = (position >= 0) & ~np.isnan(outcome) & (outcome != known.outcome[position])
    return int(np.count_nonzero(position < 0)), int(np.count_nonzero(differs))


def _new_columns(batch: Batch, live: LiveRecord) -> list[str]:
    """Those that some of its cases lack so far, such as a score marked after the import."""
    known = live_cases(live)
    if known is None:
        return []
    sources = known.sources[known.keys.isin(batch.cases[KEY])]
    frames = [live.batches[n].frame for n in np.unique(sources)]
    return [str(name) for name in batch.frame if any(name not in frame for frame in frames)]


def _with_known_outcomes(batch: Batch, live: LiveRecord) -> Batch:
    """An old file that comes again must not undo later corrections."""
    known = live_cases(live)
    assert known is not None
    outcomes = known.outcome[known.keys.get_indexer(batch.cases[KEY])]
    return replace(batch, cases=batch.cases.assign(**{BAD: outcomes}))
