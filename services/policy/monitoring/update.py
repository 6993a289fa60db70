"""Search again from the policy's rules, on its training rows and the live cases together."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask
from rulegrove.models.dataset import Part
from rulegrove.models.errors import InputError
from rulegrove.models.metrics import Rows
from rulegrove.models.policy import edits
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.monitoring import State, Topic
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.rules import Combination, RuleSet
from rulegrove.models.search.front import Front
from rulegrove.models.settings.pipeline import DataSettings, Role, Settings
from rulegrove.models.settings.rules import Method
from rulegrove.models.table import Table, describe_columns
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.data.preparing.weights import weight_column
from rulegrove.services.data.reading.stacking import stacked
from rulegrove.services.pipeline import search_rules
from rulegrove.services.policy.adjusting.conditions import barred
from rulegrove.services.policy.adjusting.edit_wording import Difference, differences
from rulegrove.services.policy.adjusting.editing import (
    apply_edit,
    policy_of,
    rule_ids_ever_used,
    settings_of,
)
from rulegrove.services.policy.adjusting.own_rules import own_rules
from rulegrove.services.policy.adjusting.samples import Sample, project_samples
from rulegrove.services.policy.adjusting.targets import carried_over
from rulegrove.services.policy.deciding.knock_outs import knock_out_columns
from rulegrove.services.policy.monitoring.cases import (
    LiveCases,
    in_population,
    live_cases,
    live_weights,
    shared_cases,
)
from rulegrove.services.policy.monitoring.maturity import maturity
from rulegrove.services.policy.monitoring.monitor import monitor
from rulegrove.services.policy.monitoring.scored import scored_cases
from rulegrove.services.policy.monitoring.trials import Trial, try_update
from rulegrove.services.runtime.phrases import listing, quoted
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.choosing import for_new_outcomes
from rulegrove.services.teachers.teaching import teach

MIN_NEW_CASES = 20


@dataclass(frozen=True, eq=False)
class Proposal:
    edit: edits.Update
    differences: tuple[Difference, ...]
    trials: tuple[Trial, ...]
    notes: tuple[str, ...]

    @property
    def shows_test_rows(self) -> bool:
        return any(trial.part is Rows.TEST for trial in self.trials)


def propose_update(project: Project, progress: Progress) -> Proposal:
    """What an update would change. The project itself stays as it is."""
    policy = policy_of(project)
    samples = project_samples(project.table, policy.front.dataset)
    settings = _update_settings(project, policy)
    table, front = search_with_live_cases(project.table, policy, settings, progress)
    # The most accurate rule set that is no longer than the present one.
    limit = len(policy.rule_set.active)
    fitting = [i for i, member in enumerate(front.members) if len(member.rule_set.rules) <= limit]
    member = max(fitting, key=lambda i: front.members[i].training_auc, default=0)
    search = edits.Search(settings, front.generations, front.stopped_early, member)
    kept = own_rules(policy)
    rule_set = inherit(front.members[member].rule_set, policy, kept)
    cutoffs, on_cutoffs = _cutoffs(project, rule_set, samples[Rows.TRAINING])
    edit = edits.Update(search, rule_set, kept=kept, cutoffs=cutoffs)
    after = apply_edit(policy, edit, project.table)

    held = front.dataset.test_rows
    outcome, weights = front.dataset.outcome[held], front.dataset.weights_of(held)
    fair = [Sample(Rows.HELD_BACK, table.frame, held, outcome, weights=weights)]
    fair += [samples[Rows.TEST]] if Rows.TEST in samples else []
    tested = {condition.column for rule in policy.rule_set.active for condition in rule.conditions}
    fair = [sample for sample in fair if len(sample) and tested <= set(sample.frame.columns)]
    n_old = len(policy.front.dataset.development_rows)
    notes = [f"The new rules learnt from {len(table) - len(held):,} rows, not just {n_old:,}."]
    notes.append(on_cutoffs)
    if policy.front.teacher.kind.is_from_elsewhere:
        notes.append("A forest guided the search, as your model cannot learn from new outcomes.")
    was_off = {rule.id for rule in policy.rule_set.rules if not rule.enabled}
    if revived := [rule.id for rule in edit.rule_set.active if rule.id in was_off]:
        notes.append(f"The search switches {listing(revived)} on again.")
    if lacking := [
        quoted(name) for name in policy.front.dataset.columns if name not in table.frame
    ]:
        notes.append(f"Not used, as barred or not in every file: {listing(lacking, most=6)}.")
    both = (policy.rule_set, policy.cutoffs, after.rule_set, after.cutoffs)
    return Proposal(
        edit,
        tuple(differences(*both, project.dictionary, policy.scale)),
        tuple(try_update(sample, policy, after, samples[Rows.TRAINING]) for sample in fair),
        (*notes, *front.notes),
    )


def _cutoffs(project: Project, rule_set: RuleSet, training: Sample) -> tuple[Cutoffs, str]:
    """Never the search's own: among booked loans it would lie too low, as few of them are bad."""
    policy, record = policy_of(project), monitor(project)
    has_moved = record and record.verdict.finding(Topic.BAD_RATE).state >= State.WATCH
    if has_moved and rule_set.combination is Combination.POINTS:
        return policy.cutoffs, "The bad rate has moved, so the cut-offs keep their odds of bad."
    return carried_over(policy, rule_set, training), "The cut-offs keep their share of approvals."


def search_with_live_cases(
    table: Table, policy: Policy, settings: Settings, progress: Progress
) -> tuple[Table, Front]:
    joined = _joined_table(table, policy, settings.data)
    inputs = _inputs(policy, settings.data)
    roles = {c.name: Role.FEATURE if c.name in inputs else Role.IGNORED for c in joined.columns}
    del roles[str(settings.data.target)]
    roles |= dict.fromkeys(filter(None, [weight_column(settings.data)]), Role.WEIGHT)
    data = settings.data.changed(
        bad=("1",),
        good=("0",),
        roles=roles,
        derived=(),
        where="",
        split="file" if joined.second_file_rows else "random",
        holdout=0,
    )
    teacher = teach(joined, prepare(joined, data, progress), settings, progress)
    return joined, search_rules(joined, teacher, settings.rules, progress, [policy.rule_set])


def inherit(found: RuleSet, policy: Policy, kept: Collection[str] = ()) -> RuleSet:
    """Rules that stay keep their name and wording. Those that go stay on record, switched off.

    The `kept` rules stay just as they are, whether or not the search found them too.
    """
    old = {frozenset(rule.conditions): rule for rule in policy.rule_set.rules}
    taken = rule_ids_ever_used(policy)
    free = (f"R{n}" for n in range(1, len(taken) + len(found.rules) + 1) if f"R{n}" not in taken)
    rules = []
    for rule in found.rules:
        same = old.pop(frozenset(rule.conditions), None)
        if same and same.id in kept:
            rules.append(same)
            continue
        reason = same.reason if same and same.predicts_bad == rule.predicts_bad else ""
        # Its tree belongs to a forest that is not kept.
        rule = replace(rule, id=same.id if same else next(free), reason=reason, source_tree=None)
        rules.append(replace(rule, conditions=same.conditions) if same else rule)
    rules += [rule if rule.id in kept else replace(rule, enabled=False) for rule in old.values()]
    return replace(found, rules=tuple(rules))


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


def _inputs(policy: Policy, settings: DataSettings) -> list[str]:
    return [n for n in policy.front.dataset.columns if settings.roles.get(n) is not Role.PROTECTED]


def _joined_table(table: Table, policy: Policy, settings: DataSettings) -> Table:
    """Training rows, then live cases, and last the live cases that are held back.

    The project's test rows stay held out, even if their outcomes were fed back.
    """
    dataset, live = policy.front.dataset, policy.live
    weight = weight_column(settings)
    wanted = [*_inputs(policy, settings), *knock_out_columns(policy.knock_outs), weight or ""]
    files = [live.batches[n].frame for n in live.counted]
    columns = [name for name in dict.fromkeys(wanted) if all(name in frame for frame in files)]
    cases = live_cases(live, columns) if columns and files else None
    if cases is None:
        raise InputError("Import outcomes first: an update learns from them.")
    parts = np.where(cases.project_rows < 0, Part.LEFT_OUT, dataset.parts[cases.project_rows])
    usable = ~np.isnan(cases.outcome) & (parts != Part.TEST) & _are_sound(table, policy, cases)
    if np.count_nonzero(usable) < MIN_NEW_CASES:
        raise InputError(
            f"An update needs at least {MIN_NEW_CASES} mature live cases with an outcome that are "
            f"not test rows, and there are {np.count_nonzero(usable)}. Import more outcomes, or "
            "set the performance window if these are final.",
            "--window MONTHS sets it.",
        )
    held = usable & (parts == Part.LEFT_OUT) & _drawn(cases.keys, settings.holdout)
    old = np.setdiff1d(dataset.development_rows, cases.project_rows[usable])
    new = np.concatenate([np.flatnonzero(usable & ~held), np.flatnonzero(held)])
    frame = stacked([table.frame[columns].take(old), cases.frame.take(new)])
    frame[settings.target] = np.concatenate([dataset.outcome[old], cases.outcome[new]])
    if weight and dataset.weights is not None:
        weights = live_weights(cases.frame, settings)
        weights = np.ones(len(cases)) if weights is None else weights
        frame[weight] = np.concatenate([dataset.weights[old], weights[new]])
    return Table(table.name, frame, describe_columns(frame), second_file_rows=int(held.sum()))


def _are_sound(table: Table, policy: Policy, cases: LiveCases) -> Mask:
    """Mature, and of the policy's population. Young loans would teach it a wrong bad rate."""
    judged = shared_cases(policy.live, policy.rule_set.columns)
    if judged is None:
        return np.zeros(len(cases), dtype=bool)
    sample = Sample(Rows.LIVE, judged.frame, np.arange(len(judged)), judged.outcome)
    runnable = replace(policy, knock_outs=tuple(filter(sample.can_run, policy.knock_outs)))
    is_mature = maturity(policy, judged, scored_cases(runnable, sample)).is_mature
    return cases.keys.isin(
        judged.keys[is_mature & in_population(table, policy.front.dataset, judged)]
    )


def _drawn(keys: pd.Index, share: float) -> Mask:
    """By the key alone, so that a case held back once is held back from every update."""
    return np.asarray(pd.util.hash_array(keys.to_numpy(dtype=object)) % 1000 < 1000 * share)
