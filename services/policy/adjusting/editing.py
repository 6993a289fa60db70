"""The one function that applies an edit, and the log that it leaves."""

import getpass
from dataclasses import fields, replace
from datetime import datetime

from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.grades import Grades
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.policy import Change, EditContext, Policy, Version, state_of
from rulegrove.models.policy.reasons import Reference
from rulegrove.models.project import Project
from rulegrove.models.rules import Combination, Rule, RuleSet
from rulegrove.models.search.front import Front
from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.table import Table, category_key
from rulegrove.services.data.dictionary import tidied
from rulegrove.services.policy.adjusting.conditions import check_columns, check_rule
from rulegrove.services.policy.adjusting.edit_wording import context_of, describe_in_context
from rulegrove.services.policy.adjusting.knock_out_checks import (
    check_knock_out,
    check_knock_out_columns,
)
from rulegrove.services.policy.adjusting.knock_out_codes import bound_in
from rulegrove.services.policy.adjusting.own_rules import hand_set_points
from rulegrove.services.policy.adjusting.refit import refit_points
from rulegrove.services.policy.adjusting.result_checks import (
    check_output,
    check_results,
    is_named,
    require_probabilities,
)
from rulegrove.services.policy.adjusting.samples import NEEDS_ROWS, training_sample
from rulegrove.services.policy.adjusting.targets import carried_over
from rulegrove.services.policy.deciding.decisions import NO_RULES
from rulegrove.services.policy.deciding.knock_outs import bound
from rulegrove.services.policy.deciding.population_rule import POPULATION_RULE, population_rule
from rulegrove.services.policy.deciding.reason_basis import kept_applicants
from rulegrove.services.runtime.phrases import quoted

FOLLOWS_THE_FILTER = "The rules know only the applicants that meet the row filter."
IN_A_VERSION = [field.name for field in fields(Version) if field.name not in ("name", "change")]


def apply_edit(policy: Policy, edit: edits.Edit, table: Table) -> Policy:
    """The policy after the edit, which is about to become the next line of its log."""
    rules, live = policy.rule_set.rules, policy.live
    match edit:
        case edits.Adopt():
            return _with_found_rules(policy, edit)
        case edits.Update():
            learnt = replace(live, learnt_from=live.counted)
            policy = replace(_with_found_rules(policy, edit), live=learnt, drift=policy.drift)
            return replace(policy, learnt_with=policy.front.dataset.settings)
        case edits.Import():
            if edit.knock_outs is not None:
                policy = replace(policy, knock_outs=edit.knock_outs)
            if edit.outputs is not None:
                policy = replace(policy, outputs=edit.outputs)
            policy = replace(policy, scale=edit.scale or policy.scale)
            policy = replace(policy, grades=edit.grades or policy.grades, drift=0.0)
            return replace(policy, rule_set=edit.rule_set, cutoffs=edit.cutoffs, learnt_with=None)
        case edits.SwitchRule():
            switched = replace(find_rule(policy.rule_set, edit.rule_id), enabled=edit.enabled)
            return apply_edit(policy, edits.ChangeRule(switched), table)
        case edits.AddRule():
            return _with_rules(policy, (*rules, edit.rule))
        case edits.ChangeRule():
            old = find_rule(policy.rule_set, edit.rule.id)
            return _with_rules(policy, tuple(edit.rule if r is old else r for r in rules))
        case edits.RemoveRule():
            old = find_rule(policy.rule_set, edit.rule_id)
            if len(rules) == 1:
                raise InputError("A policy needs at least one rule. Switch this one off instead.")
            return _with_rules(policy, tuple(rule for rule in rules if rule is not old))
        case edits.RefitPoints():
            refitted = refit_points(policy.rule_set, table, policy.front, edit.kept or ())
            return replace(policy, rule_set=shifted(refitted, round(policy.drift)))
        case edits.Recalibrate():
            return replace(policy, rule_set=shifted(policy.rule_set, edit.points), drift=edit.drift)
        case edits.SetCutoffs():
            return replace(policy, cutoffs=edit.cutoffs)
        case edits.SetKnockOut():
            by_id = {k.id: k for k in (*policy.knock_outs, edit.knock_out)}
            return replace(policy, knock_outs=tuple(by_id.values()))
        case edits.RemoveKnockOut():
            gone = find_knock_out(policy, edit.knock_out_id)
            return replace(policy, knock_outs=tuple(k for k in policy.knock_outs if k is not gone))
        case edits.SetScale():
            return replace(policy, scale=edit.scale)
        case edits.SetGrades():
            return replace(policy, grades=edit.grades)
        case edits.SetOutput():
            by_name = {category_key(o.name): o for o in (*policy.outputs, edit.output)}
            return replace(policy, outputs=tuple(by_name.values()))
        case edits.RemoveOutput():
            outputs = tuple(o for o in policy.outputs if not is_named(o, edit.name))
            if outputs == policy.outputs:
                raise InputError(f"The policy has no output {quoted(edit.name)}.")
            return replace(policy, outputs=outputs)
        case edits.SetOwner():
            return replace(policy, owner=edit.name)
        case edits.SetReference():
            return replace(policy, reference=edit.reference)
        case edits.SetEconomics():
            return replace(policy, economics=edit.economics)
        case edits.DescribeColumns():
            return policy  # The dictionary is the project's, as every page reads it.
        case edits.Export() | edits.Mine():
            return policy
        case edits.SaveVersion():
            return policy  # The version points into the log, so `logged` adds both together.
        case edits.RestoreVersion():
            saved = find_version(policy, edit.name)
            return replace(policy, **{name: getattr(saved, name) for name in IN_A_VERSION})
        case edits.CountBatch():
            counted = [batch for batch in live.counted if batch != edit.batch]
            counted += [edit.batch] * edit.counts
            # New outcomes were taken later than the month that was named for the old ones.
            window = live.window and replace(live.window, as_of="") if edit.counts else live.window
            return replace(policy, live=replace(live, counted=tuple(counted), window=window))
        case edits.SetWindow():
            return replace(policy, live=replace(live, window=edit.window))


def logged(policy: Policy, change: Change) -> Policy:
    """The policy with one more line in its log."""
    versions = policy.versions
    if isinstance(change.edit, edits.SaveVersion):
        state = {name: getattr(policy, name) for name in IN_A_VERSION}
        versions = (*versions, Version(change.edit.name, change=len(policy.log), **state))
    return replace(policy, log=(*policy.log, change), versions=versions)


def edit_project(
    project: Project, edit: edits.Edit, reason: str = "", test_visible: bool = False
) -> Project:
    """Check, apply and log an edit. The first one starts the policy from the chosen rule set."""
    before = policy_of(project)
    edit = _completed(edit, before, project)
    _check(project, before, edit)
    after = apply_edit(before, edit, project.table)
    check_results(before, after, edit)
    if isinstance(edit, edits.DescribeColumns | edits.Import):
        described = {e.column: e for e in (*project.dictionary_entries, *edit.entries)}
        project = replace(project, dictionary_entries=tuple(described.values()))
    context = context_of(edit, before, after, project.dictionary)
    return replace(project, policy=logged(after, _change(edit, context, reason, test_visible)))


def policy_of(project: Project) -> Policy:
    """The project's policy, or the one that its first edit would start from."""
    if project.policy is not None:
        return project.policy
    if project.front is None:
        raise InputError(NO_RULES)
    adopt = adoption(project.front, project.chosen)
    policy = first_policy(project.front, adopt)
    policy = logged(policy, _change(adopt, context_of(adopt, policy, policy)))
    return _with_population_rule(policy, "", project.table)


def _with_population_rule(policy: Policy, earlier: str, table: Table) -> Policy:
    """It follows the row filter. While that is unchanged, what the user made of it stays."""
    if policy.front.dataset.outside == earlier:
        return policy
    edit: edits.Edit = edits.RemoveKnockOut(POPULATION_RULE)
    if rules := population_rule(policy.front.dataset, table):
        edit = edits.SetKnockOut(rules[0])
    elif all(knock_out.id != POPULATION_RULE for knock_out in policy.knock_outs):
        return policy
    after = apply_edit(policy, edit, table)
    return logged(after, _change(edit, context_of(edit, policy, after), FOLLOWS_THE_FILTER))


def first_policy(front: Front, adopt: edits.Adopt) -> Policy:
    cutoffs = Cutoffs.of(adopt.rule_set)
    return Policy(front, adopt.rule_set, cutoffs, learnt_with=adopt.search.settings.data)


def adoption(front: Front, member: int) -> edits.Adopt:
    releases = (front.model.release, front.teacher.release, front.release)
    settings = settings_of(front)
    search = edits.Search(settings, front.generations, front.stopped_early, member, releases)
    return edits.Adopt(search, front.members[member].rule_set)


def settings_of(front: Front) -> Settings:
    return front.all_settings


def has_other_choice(project: Project) -> bool:
    """Whether the Rules page has moved on from the rule set that the policy was taken from."""
    if project.policy is None or project.front is None:
        return False
    return project.policy.adopted != adoption(project.front, project.chosen)


def adopt_choice(project: Project, reason: str = "", test_visible: bool = False) -> Project:
    """Make the Rules page's choice the policy, as a new version."""
    if project.front is None:
        raise InputError(NO_RULES)
    adopt = adoption(project.front, project.chosen)
    before = policy_of(with_state_kept(project))
    moved = replace(before, front=project.front)
    moved = _with_population_rule(moved, before.front.dataset.outside, project.table)
    project = edit_project(replace(project, policy=moved), adopt, reason, test_visible)
    return edit_project(project, edits.SaveVersion(free_version_name(moved, "Adopted")))


def as_new_version(
    project: Project, edit: edits.Edit, stem: str, reason: str = "", test_visible: bool = False
) -> Project:
    """Replace all rules, with a named version on either side so that nothing is lost."""
    project = edit_project(with_state_kept(project), edit, reason, test_visible)
    return edit_project(project, edits.SaveVersion(free_version_name(policy_of(project), stem)))


def with_state_kept(project: Project) -> Project:
    """Save the policy as a version, unless one holds them already."""
    policy = policy_of(project)
    if current_version(policy) is not None:
        return project
    return edit_project(project, edits.SaveVersion(free_version_name(policy)))


def current_version(policy: Policy) -> Version | None:
    return next((v for v in reversed(policy.versions) if is_in_use(v, policy)), None)


def is_in_use(version: Version, policy: Policy) -> bool:
    return state_of(version) == state_of(policy)


def free_version_name(policy: Policy, stem: str = "Version") -> str:
    taken, number = {category_key(v.name) for v in policy.versions}, len(policy.versions) + 1
    while category_key(f"{stem} {number}") in taken:
        number += 1
    return f"{stem} {number}"


def free_rule_id(policy: Policy, stem: str = "U") -> str:
    """A name that no rule of this policy has ever had, so that the log stays unambiguous."""
    taken, number = rule_ids_ever_used(policy), 1
    while f"{stem}{number}" in taken:
        number += 1
    return f"{stem}{number}"


def rule_ids_ever_used(policy: Policy) -> set[str]:
    rules = list(policy.rule_set.rules)
    for change in policy.log:
        if isinstance(change.edit, edits.Adopt | edits.Update | edits.Import):
            rules += change.edit.rule_set.rules
        elif isinstance(change.edit, edits.AddRule):
            rules.append(change.edit.rule)
    return {rule.id for rule in rules}


def find_rule(rule_set: RuleSet, rule_id: str) -> Rule:
    for rule in rule_set.rules:
        if rule.id == rule_id:
            return rule
    raise InputError(f"The policy has no rule {quoted(rule_id)}.")


def find_knock_out(policy: Policy, name: str) -> KnockOut:
    for knock_out in policy.knock_outs:
        if knock_out.id == name:
            return knock_out
    raise InputError(f"The policy has no knock-out {quoted(name)}.")


def find_version(policy: Policy, name: str) -> Version:
    for version in policy.versions:
        if version.name == name:
            return version
    raise InputError(f"The policy has no version {quoted(name)}.")


def user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # An account without a name, as in a container.
        return "unknown"


def _change(
    edit: edits.Edit, context: EditContext, reason: str = "", test_visible: bool = False
) -> Change:
    text, now = describe_in_context(edit, context), datetime.now().astimezone()
    time = now.replace(microsecond=0)
    return Change(edit, text, time, user_name(), reason.strip(), test_visible, context)


def _completed(edit: edits.Edit, policy: Policy, project: Project) -> edits.Edit:
    """With all that replay will need to apply it in the same way."""
    match edit:
        case edits.Adopt(cutoffs=None) if len(project.table) and _has_set_cutoffs(policy):
            sample = training_sample(project.table, policy.front.dataset)
            return replace(edit, cutoffs=carried_over(policy, edit.rule_set, sample))
        case edits.ChangeRule():
            old = find_rule(policy.rule_set, edit.rule.id)
            return replace(edit, sets_points=old.weight != edit.rule.weight)
        case edits.RefitPoints(kept=None):
            return replace(edit, kept=hand_set_points(policy))
        case edits.SetKnockOut():
            return replace(edit, knock_out=bound_in(edit.knock_out, project, policy))
        case edits.SetOutput():
            return replace(edit, output=bound_in(edit.output, project, policy))
        case edits.Import(knock_outs=tuple(knock_outs)):
            return replace(edit, knock_outs=tuple(bound(k, project.table) for k in knock_outs))
        case edits.DescribeColumns():
            return replace(edit, entries=tuple(map(tidied, edit.entries)))
    return edit


def _has_set_cutoffs(policy: Policy) -> bool:
    is_imported = policy.learnt_with is None
    return (
        is_imported
        or policy.cutoffs != Cutoffs.of(policy.rule_set)
        or any(isinstance(change.edit, edits.SetCutoffs) for change in policy.log)
    )


def _check(project: Project, policy: Policy, edit: edits.Edit) -> None:
    match edit:
        case edits.AddRule() | edits.ChangeRule():
            is_taken = any(rule.id == edit.rule.id for rule in policy.rule_set.rules)
            if is_taken and isinstance(edit, edits.AddRule):
                raise InputError(f"There is a rule {quoted(edit.rule.id)} already.")
            check_rule(edit.rule, project, policy)
        case edits.Import():
            if edit.rule_set.combination is Combination.FIRST_MATCH or edit.rule_set.linear_terms:
                raise InputError(f"{edit.file_name} holds neither Points nor Vote rules.")
            check_columns(edit.rule_set.rules, project, policy)
            for knock_out in edit.knock_outs or ():
                check_knock_out(knock_out, project, apply_edit(policy, edit, project.table))
            for output in edit.outputs or ():
                check_output(output, project, replace(policy, outputs=edit.outputs or ()))
        case edits.RestoreVersion():
            version = find_version(policy, edit.name)
            check_columns(version.rule_set.active, project, policy)
            check_knock_out_columns(version.knock_outs, project, policy)
            for output in version.outputs:
                check_output(output, project, replace(policy, outputs=()))
        case edits.Adopt():
            check_knock_out_columns(policy.knock_outs, project, policy)
            for output in policy.outputs:
                check_output(output, project, policy)
        case edits.SetKnockOut():
            check_knock_out(edit.knock_out, project, policy)
        case edits.SetOutput():
            check_output(edit.output, project, policy)
        case edits.SetGrades(grades=Grades()) | edits.Recalibrate():
            require_probabilities(policy)
        case edits.SetScale() if (
            edit.scale and policy.rule_set.combination is not Combination.POINTS
        ):
            raise InputError("A scale needs Points rules: a vote share has no odds to double.")
        case edits.SetReference(reference=Reference.CUTOFF):
            if not len(project.table) and kept_applicants(project).cut_by is None:
                raise InputError(NEEDS_ROWS)
        case edits.SwitchRule(enabled=True):
            check_columns([find_rule(policy.rule_set, edit.rule_id)], project, policy)
        case edits.SaveVersion():
            if not edit.name.strip():
                raise InputError("Give the version a name.")
            if category_key(edit.name) in {category_key(v.name) for v in policy.versions}:
                raise InputError(
                    f"There is a version {quoted(edit.name)} already. Rename this one."
                )


def shifted(rule_set: RuleSet, points: int) -> RuleSet:
    return replace(rule_set, base=rule_set.base + points)


def _with_rules(policy: Policy, rules: tuple[Rule, ...]) -> Policy:
    return replace(policy, rule_set=replace(policy.rule_set, rules=rules))


def _with_found_rules(policy: Policy, edit: edits.Adopt | edits.Update) -> Policy:
    was_set = policy.cutoffs != Cutoffs.of(policy.rule_set)
    stays = was_set and edit.rule_set.combination is policy.rule_set.combination
    cutoffs = edit.cutoffs or (policy.cutoffs if stays else Cutoffs.of(edit.rule_set))
    learnt_with = edit.search.settings.data
    return replace(
        policy, rule_set=edit.rule_set, cutoffs=cutoffs, learnt_with=learnt_with, drift=0.0
    )
