"""Search again from the policy's rules, on its training rows and the live cases together."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from rulegrove.models.metrics import Rows
from rulegrove.models.policy import edits
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.monitoring import State, Topic
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.models.search.front import Front, FrontMember
from rulegrove.models.settings.pipeline import Role, Settings
from rulegrove.models.settings.rules import Method
from rulegrove.services.data.metrics import share
from rulegrove.services.methods.recent_shifts import with_recent_shifts
from rulegrove.services.pipeline import search_rules
from rulegrove.services.policy.adjusting.conditions import barred
from rulegrove.services.policy.adjusting.edit_wording import Difference, differences
from rulegrove.services.policy.adjusting.editing import (
    apply_edit,
    policy_of,
    settings_of,
    shifted,
)
from rulegrove.services.policy.adjusting.own_rules import own_rules
from rulegrove.services.policy.adjusting.samples import Sample, project_samples
from rulegrove.services.policy.adjusting.targets import carried_over
from rulegrove.services.policy.monitoring.inheritance import (
    free_names,
    merged,
    with_old_names,
    with_old_points,
    without_changes,
)
from rulegrove.services.policy.monitoring.monitor import monitor
from rulegrove.services.policy.monitoring.trials import Trial, try_update
from rulegrove.services.policy.monitoring.update_rows import UpdateRows, update_rows
from rulegrove.services.runtime.phrases import listing, quoted
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.choosing import for_new_outcomes
from rulegrove.services.teachers.teaching import teach


@dataclass(frozen=True, eq=False)
class Proposal:
    edit: edits.Update
    differences: tuple[Difference, ...]
    trials: tuple[Trial, ...]
    notes: tuple[str, ...]
    found: "Found"

    @property
    def shows_test_rows(self) -> bool:
        return any(trial.part is Rows.TEST for trial in self.trials)

    @property
    def changed_rules(self) -> list[str]:
        """Each of these changes can be taken or left. The base and the cut-offs follow them."""
        names = {rule.id for rule in self.edit.rule_set.rules}
        return [
            difference.subject for difference in self.differences if difference.subject in names
        ]


@dataclass(frozen=True, eq=False)
class Found:
    """What the search gave, from which any choice of its changes is judged."""

    edit: edits.Update
    held_back: Sample
    notes: tuple[str, ...]
    has_bad_rate_moved: bool


def propose_update(project: Project, progress: Progress, half_life: float = 0.0) -> Proposal:
    """What an update would change. The project itself stays as it is."""
    policy = policy_of(project)
    project_samples(project.table, policy.front.dataset)  # Refuses a project without rows.
    settings, kept = _update_settings(project, policy), own_rules(policy)
    rows = update_rows(project.table, policy, settings, half_life, progress)
    front, member, rule_set = relearn(rows, policy, settings, kept, progress)
    search = edits.Search(settings, front.generations, front.stopped_early, member)

    dataset, held = rows.dataset, rows.dataset.test_rows
    outcome, weights = dataset.outcome[held], dataset.weights_of(held)
    held_back = Sample(Rows.HELD_BACK, rows.table.frame, held, outcome, weights=weights)
    n_old = len(policy.front.dataset.development_rows)
    notes = [
        f"The new rules learnt from {len(dataset.development_rows):,} rows, not just {n_old:,}."
    ]
    if half_life:
        notes.append(f"A loan counts half for every {half_life:g} months of its age.")
    if policy.front.teacher.kind.is_from_elsewhere:
        notes.append("A forest guided the search, as your model cannot learn from new outcomes.")
    was_off = {rule.id for rule in policy.rule_set.rules if not rule.enabled}
    if revived := [rule.id for rule in rule_set.active if rule.id in was_off]:
        notes.append(f"The search switches {listing(revived)} on again.")
    if lacking := [quoted(n) for n in policy.front.dataset.columns if n not in rows.table.frame]:
        notes.append(f"Not used, as barred or not in every file: {listing(lacking, most=6)}.")
    edit = edits.Update(search, rule_set, kept=kept, half_life=half_life)
    record = monitor(project)
    has_moved = bool(record and record.verdict.finding(Topic.BAD_RATE).state >= State.WATCH)
    return judged(project, Found(edit, held_back, (*notes, *front.notes), has_moved))


def judged(project: Project, found: Found, declined: Collection[str] = ()) -> Proposal:
    """The update without the changes to the `declined` rules."""
    policy = policy_of(project)
    samples = project_samples(project.table, policy.front.dataset)
    training = samples[Rows.TRAINING]
    rule_set = without_changes(found.edit.rule_set, policy.rule_set, declined, training)
    cutoffs, on_cutoffs = _cutoffs(policy, rule_set, training, found.has_bad_rate_moved)
    if rule_set == replace(policy.rule_set, cutoff=rule_set.cutoff):
        rule_set, cutoffs = policy.rule_set, policy.cutoffs
    edit = replace(found.edit, rule_set=rule_set, cutoffs=cutoffs, declined=tuple(sorted(declined)))
    after = apply_edit(policy, edit, project.table)
    fair = [found.held_back, *([samples[Rows.TEST]] if Rows.TEST in samples else [])]
    tested = {condition.column for rule in policy.rule_set.active for condition in rule.conditions}
    fair = [sample for sample in fair if len(sample) and tested <= set(sample.frame.columns)]
    both = (policy.rule_set, policy.cutoffs, after.rule_set, after.cutoffs)
    return Proposal(
        edit,
        tuple(differences(*both, project.dictionary, policy.scale)),
        tuple(try_update(sample, policy, after, training) for sample in fair),
        (found.notes[0], on_cutoffs, *found.notes[1:]),
        found,
    )


def relearn(
    rows: UpdateRows, policy: Policy, settings: Settings, kept: Collection[str], progress: Progress
) -> tuple[Front, int, RuleSet]:
    """The search's front, the member that was taken, and the policy's rules with all changes."""
    table, old = rows.table, policy.rule_set
    teacher = teach(table, rows.dataset, settings, progress)
    front = search_rules(table, teacher, settings.rules, progress, [old])

    def fits(member: FrontMember) -> bool:
        if settings.rules.counts_conditions and old.combination is Combination.POINTS:
            return member.rule_set.n_conditions <= old.n_conditions
        return len(member.rule_set.rules) <= len(old.active)

    fitting = [place for place, member in enumerate(front.members) if fits(member)]
    member = max(fitting, key=lambda place: front.members[place].training_auc, default=0)
    frame = table.frame.take(rows.dataset.development_rows)
    usable = tuple(r for r in old.rules if all(c.column in frame for c in r.conditions))
    old = replace(old, rules=usable)
    found = with_old_names(front.members[member].rule_set, old, frame, names := free_names(policy))
    if found.combination is Combination.POINTS:  # A recalibration stays in force.
        is_old = ~rows.is_live[rows.dataset.development_rows]
        old_share = share(is_old, rows.dataset.weights_of(rows.dataset.development_rows))
        found = shifted(found, round(policy.drift * old_share))
    if settings.rules.method is Method.POINTS:
        found = with_old_points(found, front.members[member], old, frame)
        with threadpool_limits(1, "blas"):  # Sums that are split over threads round differently.
            found = with_recent_shifts(found, table, front, rows.is_live, names, progress)
    return front, member, merged(found, policy, kept)


def _cutoffs(
    policy: Policy, rule_set: RuleSet, training: Sample, has_moved: bool
) -> tuple[Cutoffs, str]:
    """Never the search's own: among booked loans it would lie too low, as few of them are bad."""
    if has_moved and rule_set.combination is Combination.POINTS:
        return policy.cutoffs, "The bad rate has moved, so the cut-offs keep their odds of bad."
    return carried_over(policy, rule_set, training), "The cut-offs keep their share of approvals."


def _update_settings(project: Project, policy: Policy) -> Settings:
    settings, columns = for_new_outcomes(settings_of(policy.front)), policy.front.dataset.columns
    protected = {name: Role.PROTECTED for name in columns if barred(name, project, policy)}
    method = Method(policy.rule_set.combination.value)
    if method is Method.POINTS and policy.front.scorecard:
        method = Method.SCORECARD
    return settings.changed(
        data=settings.data.changed(roles=settings.data.roles | protected),
        rules=settings.rules.changed(method=method),
    )
