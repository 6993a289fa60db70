"""Rebuild a project from its data, settings and logged edits, and compare figure by figure.

Only the release that trained, pruned or searched can repeat that step. A result of another
release is checked against the saved rows instead, and later steps start from it as it was saved.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.release import VERSION
from rulegrove.models.search.comparison import Candidate
from rulegrove.models.search.front import Front
from rulegrove.models.search.stability import Stability
from rulegrove.models.table import Table
from rulegrove.models.teachers.forest import PrunedForest, TrainedForest
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.data.derived import derive_columns, without_derived
from rulegrove.services.data.metrics import auc
from rulegrove.services.policy.adjusting.editing import adoption
from rulegrove.services.runtime.phrases import counted, listing, quoted
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.comparing.candidates import with_plan
from rulegrove.services.validation.comparing.comparison import compare_candidates
from rulegrove.services.validation.comparing.entrants import has_comparison, is_comparable, plan_of
from rulegrove.services.validation.replaying.change_log import LogReplay
from rulegrove.services.validation.replaying.checks import (
    Check,
    is_close,
    metric_checks,
    number_check,
    prediction_checks,
    rules_check,
    rules_of,
    values_check,
)
from rulegrove.services.validation.replaying.earlier_results import (
    saved_front_check,
    saved_model_checks,
    saved_pruning_check,
)
from rulegrove.services.validation.replaying.rebuilder import Rebuilder, saved_results
from rulegrove.services.validation.stability import measure_stability

NEEDS_DATA = "This project was saved without customer data, so it cannot be rebuilt."


@dataclass(frozen=True, slots=True)
class Replay:
    checks: tuple[Check, ...]
    not_replayed: tuple[str, ...]  # Saved results that are studies of their own.
    not_repeated: tuple[str, ...] = ()  # Steps that only `other_releases` can repeat.
    other_releases: tuple[str, ...] = ()

    @property
    def reproduced(self) -> bool:
        return all(check.reproduced for check in self.checks)

    @property
    def scope(self) -> str:
        """What was done, and what was left out."""
        words = "Everything was rebuilt from the data, the settings and the change log."
        if self.not_repeated:
            words = (
                f"Only RuleGrove {listing(self.other_releases)}, which did this work, can repeat "
                f"{listing(self.not_repeated)}. The results were taken as saved, and checked "
                "against the project's rows and change log."
            )
        if self.not_replayed:
            words += f" Not replayed, as no rule rests on them: {listing(self.not_replayed)}."
        return words


def replay(project: Project, progress: Progress) -> Replay:
    if not len(project.table):
        raise InputError(NEEDS_DATA)
    if project.model is None and project.front is None and project.policy is None:
        raise InputError("This project has no results yet, so there is nothing to replay.")
    rebuilder, others = Rebuilder(project, progress), _of_other_releases(project)
    checks = [
        *_derived_checks(project.table),
        *dict.fromkeys(_saved_checks(project, rebuilder)),  # Copies of a result are listed once.
        *_repeated_checks(project, rebuilder),
    ]
    if project.policy:
        log = LogReplay(project, project.policy, rebuilder)
        checks += log.checks()
        for number in log.taken_as_logged:
            others[f"change {number}"] = _releases_up_to(project.policy, number)
    if has_comparison(project) and project.working_front:
        checks += _comparison_checks(project, rebuilder)
    explained = any(getattr(project.explanations, f.name) for f in fields(project.explanations))
    studies = {"explanations": explained, "experiments": project.experiments}
    return Replay(
        tuple(checks),
        tuple(name for name, saved in studies.items() if saved),
        tuple(step for step, releases in others.items() if releases),
        tuple(sorted(set().union(*others.values()))),
    )


def _of_other_releases(project: Project) -> dict[str, set[str]]:
    models, teachers, fronts = saved_results(project)
    steps = {
        "the training": {model.release for model in models},
        "the pruning": {t.release for t in teachers if isinstance(t, PrunedForest)},
        "the search": {front.release for front in fronts},
        "the stability test": {project.stability.release} if project.stability else set(),
    }
    return {step: releases - {VERSION} for step, releases in steps.items()}


def _releases_up_to(policy: Policy, number: int) -> set[str]:
    """Those behind a change: its own, and those of the latest rules that were taken over."""
    log = policy.log[:number]
    adopted = [change.edit for change in log if isinstance(change.edit, edits.Adopt)]
    return {log[-1].release, *adopted[-1].search.releases} - {VERSION}


def _saved_checks(project: Project, rebuilder: Rebuilder) -> Iterator[Check]:
    models, teachers, fronts = saved_results(project)
    for model in models:
        if model.release != VERSION:
            table = rebuilder.table_for(model.all_settings)
            yield from saved_model_checks(model, table, rebuilder.progress)
    for teacher in teachers:
        if teacher.release != VERSION and isinstance(teacher, PrunedForest):
            yield saved_pruning_check(teacher)
    for front in fronts:
        if front.release != VERSION:
            yield saved_front_check(front, rebuilder.table_for(front.all_settings))


def _repeated_checks(project: Project, rebuilder: Rebuilder) -> Iterator[Check]:
    forest, teacher, front = project.forest, project.teacher, project.front
    if forest and forest.release == VERSION:
        grown = rebuilder.forest(forest.all_settings, VERSION)
        assert grown is not None
        yield from _forest_checks(forest, grown)
    if teacher and teacher.release == VERSION:
        again = rebuilder.teacher(teacher.all_settings, teacher.model.release, VERSION)
        assert again is not None
        if isinstance(teacher, PrunedForest) and isinstance(again, PrunedForest):
            yield _pruning_check(teacher, again)
        else:
            yield from _model_checks(teacher.model, again.model)
    if front:
        if rebuilt := rebuilder.front(adoption(front, 0).search):
            yield from _front_checks(project, front, rebuilt)
        if project.stability and project.stability.release == VERSION:
            yield _stability_check(project.stability, project, rebuilt or front, rebuilder.progress)


def _dataset_checks(old: Dataset, new: Dataset) -> Iterator[Check]:
    same_rows = is_close(old.parts, new.parts) and is_close(old.outcome, new.outcome)
    yield Check("Outcomes and split", _split(old), _split(new), same_rows)
    same_codes = old.bins == new.bins and is_close(old.codes, new.codes)
    widths = [counted(len(dataset.bins), "column") for dataset in (old, new)]
    yield Check("Thresholds", widths[0], widths[1], same_codes)


def _model_checks(saved: Model, again: Model) -> Iterator[Check]:
    yield from _dataset_checks(saved.dataset, again.dataset)
    for name, one, other, tolerance in (
        ("Model probabilities", saved.outputs, again.outputs, 1e-7),
        ("Held-out probabilities", saved.held_out, again.held_out, 1e-7),
        ("Linear baseline outputs", saved.baseline, again.baseline, 1e-6),
    ):
        yield values_check(name, one, other, tolerance)


def _derived_checks(saved: Table) -> Iterator[Check]:
    again = derive_columns(without_derived(saved), saved.derived)
    for column in saved.derived:
        old, new = (table.frame[column.name].astype(object) for table in (saved, again))
        sizes = [counted(int(values.count()), "value") for values in (old, new)]
        yield Check(f"Derived column {quoted(column.name)}", sizes[0], sizes[1], old.equals(new))


def _forest_checks(saved: TrainedForest, again: TrainedForest) -> Iterator[Check]:
    yield from _dataset_checks(saved.dataset, again.dataset)
    arrays = [field.name for field in fields(saved.trees)]
    same_trees = all(is_close(getattr(saved.trees, a), getattr(again.trees, a)) for a in arrays)
    sizes = [f"{f.trees.n_trees:,} trees, {f.trees.n_leaves:,} leaves" for f in (saved, again)]
    yield Check("Forest", sizes[0], sizes[1], same_trees)
    yield values_check("Forest outputs", saved.outputs, again.outputs)
    yield values_check("Out-of-bag outputs", saved.out_of_bag, again.out_of_bag)
    linear = saved.linear_outputs, again.linear_outputs
    yield values_check("Linear baseline outputs", *linear, 1e-6)  # Its solver is iterative.
    if saved.has_two_classes and saved.dataset.test_rows.size:
        rows = [forest.dataset.test_rows for forest in (saved, again)]
        areas = [
            auc(
                forest.dataset.outcome[test] == 1,
                forest.outputs[test, 1],
                forest.dataset.weights_of(test),
            )
            for forest, test in zip((saved, again), rows, strict=True)
        ]
        yield number_check("Forest AUC, test rows", *areas)


def _pruning_check(saved: PrunedForest, again: PrunedForest) -> Check:
    curves = [(*pruned.training_auc, *pruned.test_auc) for pruned in (saved, again)]
    same = saved.kept == again.kept and is_close(curves[0], curves[1])
    return Check("Pruning", counted(saved.n_kept, "tree"), counted(again.n_kept, "tree"), same)


def _front_checks(project: Project, saved: Front, again: Front) -> Iterator[Check]:
    rule_sets = [[member.rule_set for member in front.members] for front in (saved, again)]
    areas = [[member.training_auc for member in front.members] for front in (saved, again)]
    same = rule_sets[0] == rule_sets[1] and is_close(areas[0], areas[1])
    sizes = [counted(len(front.members), "rule set") for front in (saved, again)]
    yield Check("Front", sizes[0], sizes[1], same and saved.default == again.default)
    chosen = [rules_of(front, project.chosen) for front in (saved, again)]
    yield rules_check("Chosen rule set", *chosen)
    if saved.dataset.has_two_classes:
        yield from metric_checks("Chosen", project.table, chosen, (saved.dataset, again.dataset))
    else:
        yield from prediction_checks(project, chosen, (saved, again))


def _comparison_checks(project: Project, rebuilder: Rebuilder) -> Iterator[Check]:
    def rebuilt(front: Front, member: int) -> tuple[Front, int]:
        again = rebuilder.front(adoption(front, member).search) or front
        return again, min(member, len(again.members) - 1)

    candidates = []
    for kept in plan_of(project).candidates:
        if is_comparable(kept.front.dataset, project):
            candidates.append(again := Candidate(kept.name, *rebuilt(kept.front, kept.member)))
            if again.front is not kept.front:
                yield rules_check(f"Candidate {quoted(kept.name)}", kept.rule_set, again.rule_set)
    if any(front.release != VERSION for front in saved_results(project)[2]):
        return  # No comparison is saved, so such rules would only be compared with themselves.
    other = with_plan(project, candidates=tuple(candidates))
    if project.front:
        front, chosen = rebuilt(project.front, project.chosen)
        other = replace(other, front=front, chosen=chosen)
    try:
        old, new = (compare_candidates(p, rebuilder.progress).comparison for p in (project, other))
    except InputError:  # Without held-out rows there are no figures.
        return
    for saved, found in zip(old.entrants, new.entrants, strict=False):
        yield number_check(f"Compared Gini of {quoted(saved.name)}", saved.gini[0], found.gini[0])


def _stability_check(saved: Stability, project: Project, front: Front, progress: Progress) -> Check:
    figure, words = "Stability of the rules", f"{saved.mean_share:.1%} come back"
    rule_sets = [member.rule_set for member in front.members]
    if saved.rule_set not in rule_sets:
        return Check(figure, words, "its rule set was not found", False)
    chosen = replace(project, front=front, chosen=rule_sets.index(saved.rule_set))
    again = measure_stability(chosen, saved.n_resamples, progress)
    same = is_close(saved.overlaps, again.overlaps)
    return Check(figure, words, f"{again.mean_share:.1%} come back", same)


def _split(dataset: Dataset) -> str:
    return f"{len(dataset.development_rows):,} training, {len(dataset.test_rows):,} test"
