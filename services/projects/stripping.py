"""A copy of a project that scores and shows its rules, but holds no row and no rare value."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

from rulegrove.models.applicants import NO_MEDIAN, KeptApplicants
from rulegrove.models.errors import InputError
from rulegrove.models.metrics import KeptMetrics
from rulegrove.models.policy.policy import Decider
from rulegrove.models.project import Project
from rulegrove.models.research.experiments import ExperimentResult
from rulegrove.models.rules import Rule
from rulegrove.models.search.comparison import ComparisonPlan
from rulegrove.models.search.front import Front
from rulegrove.models.table import Kind, Table
from rulegrove.services.policy.deciding.applicants import Applicants
from rulegrove.services.policy.deciding.decisions import working_cutoffs
from rulegrove.services.policy.deciding.deployed import working_policy
from rulegrove.services.policy.deciding.reason_basis import (
    as_cut,
    column_sentences,
    kept_applicants,
)
from rulegrove.services.projects.grove import save_project
from rulegrove.services.projects.rare_values import MIN_CUSTOMERS, RareValues
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.rules.predictions import assess_predictions
from rulegrove.services.runtime.phrases import listing
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.comparing.comparison import compare_candidates
from rulegrove.services.validation.comparing.entrants import has_comparison, plan_of


def save_without_customer_data(project: Project, path: Path, progress: Progress) -> None:
    save_project(without_customer_data(project, progress), path, progress)


def without_customer_data(project: Project, progress: Progress) -> Project:
    policy = project.policy
    without_rows = Project(
        table=_table(project.table),
        settings=project.settings,
        forest=project.forest and project.forest.without_rows(),
        pruned=project.pruned and project.pruned.without_rows(),
        front=project.front and _front(project.front),
        chosen=project.chosen,
        stability=project.stability,
        policy=policy and replace(policy.without_rows(), front=_front(policy.front)),
        explanations=project.explanations.without_rows(),
        experiments=tuple(map(_experiment, project.experiments)),
        dictionary_entries=project.dictionary_entries,
        kept_metrics=_metrics(project, progress),
        trained=project.trained and project.trained.without_rows(),
        model_files=project.model_files,
        comparison=_comparison(project, progress) if has_comparison(project) else None,
    )
    return cast(Project, RareValues(project).removed_from(without_rows))


def rewording_note(project: Project) -> str:
    """What saving without customer data does to the working rules; empty if nothing."""
    rules, rare = project.working_rules, RareValues(project)
    active = rules.rule_set.active if rules else ()
    naming = [rule.id for rule in active if any(map(rare.are_named_in, rule.conditions))]
    if not naming:
        return ""
    return (
        f"Categories that fewer than {MIN_CUSTOMERS} customers share are taken out of "
        f"{listing(naming, most=8)}. The copy scores them like those that training never saw."
    )


def _applicants(project: Project) -> KeptApplicants:
    source = project.working_front or project.model
    if source is None or not len(project.table):
        return kept_applicants(project)
    dataset, model = source.dataset, source.model if isinstance(source, Front) else source
    everyone = Applicants.all_of(project.table, dataset)
    kept, rules = KeptApplicants(), _all_rules(project)
    if project.working_rules:
        policy, cutoff = working_policy(project), working_cutoffs(project).refer_above
        assert isinstance(policy.near_cutoff, Applicants)
        near = policy.near_cutoff.kept_for(policy.rule_set.rules)
        kept = KeptApplicants(everyone.kept_for(rules), near, as_cut(policy.rule_set, cutoff))
    used = [*dataset.columns, *model.columns, *(c.column for r in rules for c in r.conditions)]
    found = (column_sentences(project, dataset, everyone, rules, c) for c in dict.fromkeys(used))
    medians = {said.entry.column: said.median for said in found if said.median is not NO_MEDIAN}
    return replace(kept, medians=medians)


def _all_rules(project: Project) -> list[Rule]:
    """Those that the copy can still put to work."""
    states: list[Decider] = [project.policy, *project.policy.versions] if project.policy else []
    members = project.front.members if project.front else ()
    rule_sets = [*(state.rule_set for state in states), *(member.rule_set for member in members)]
    return [rule for rule_set in rule_sets for rule in rule_set.rules]


def _experiment(result: ExperimentResult) -> ExperimentResult:
    """Which values are rare in another file cannot be told, so its rules go."""
    files = (
        file
        if file.of_project
        else replace(
            file,
            detail=None,
            methods=tuple(replace(method, rule_set=None, records=()) for method in file.methods),
        )
        for file in result.files
    )
    return replace(result, files=tuple(files)).without_rows()


def _comparison(project: Project, progress: Progress) -> ComparisonPlan:
    plan = plan_of(project)
    with suppress(InputError):  # What cannot be compared has no figures to keep.
        plan = replace(plan, kept=compare_candidates(project, progress).comparison)
    candidates = tuple(replace(own, front=_front(own.front)) for own in plan.candidates)
    return replace(plan, candidates=candidates)


def _metrics(project: Project, progress: Progress) -> tuple[KeptMetrics, ...]:
    n_members = len(project.front.members) if project.front else 0
    members = [replace(project, chosen=member).chosen_rules for member in range(n_members)]
    kept: list[KeptMetrics] = []
    for done, rules in enumerate(filter(None, [project.working_rules, *members])):
        progress.report("Keeping the figures of each rule set", done, n_members + 1)
        if assessment := assess_in(project, rules):
            kept.append(
                KeptMetrics(rules.as_applied, assessment, None if kept else _applicants(project))
            )
        elif predictions := assess_predictions(project, rules):
            kept.append(KeptMetrics(rules.rule_set, None, None, predictions))
    return tuple(kept)


def _table(table: Table) -> Table:
    frame = table.frame.iloc[:0].copy()
    for column in table.columns:
        if column.kind is Kind.CATEGORY:  # An empty categorical still lists its labels.
            frame[column.name] = frame[column.name].cat.remove_unused_categories()
    removed = table.rows_removed + len(table)
    # The notes go too, as they quote unreadable cells.
    return replace(table, frame=frame, notes=(), second_file_rows=0, rows_removed=removed)


def _front(front: Front) -> Front:
    return replace(front, teacher=front.teacher.without_rows())
