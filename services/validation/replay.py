"""Rebuild a project from its data, settings and logged edits, and compare figure by figure."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

import numpy as np

from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.policy import edits
from rulegrove.models.policy.live import LiveRecord
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.rules import RuleSet
from rulegrove.models.search.comparison import Candidate
from rulegrove.models.search.front import Front
from rulegrove.models.search.stability import Stability
from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.models.table import Table
from rulegrove.models.teachers.forest import PrunedForest, TrainedForest
from rulegrove.models.teachers.teacher import Model, Teacher
from rulegrove.services.data.derived import derive_columns, without_derived
from rulegrove.services.data.metrics import auc, classification
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.pipeline import grow, search_rules
from rulegrove.services.policy.adjusting.edit_wording import describe_change, describe_cutoffs
from rulegrove.services.policy.adjusting.editing import (
    adoption,
    apply_edit,
    first_policy,
    logged,
    settings_of,
)
from rulegrove.services.policy.adjusting.samples import ALL, project_samples
from rulegrove.services.policy.deciding.score_units import describe_economics, describe_scale
from rulegrove.services.policy.monitoring.monitor import monitor
from rulegrove.services.policy.monitoring.update import inherit, search_with_live_cases
from rulegrove.services.rules.wording import describe_size
from rulegrove.services.runtime.phrases import counted, quoted
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.pruning.prune import prune
from rulegrove.services.teachers.teaching import teach
from rulegrove.services.validation.comparing.candidates import with_plan
from rulegrove.services.validation.comparing.comparison import compare_candidates
from rulegrove.services.validation.comparing.entrants import has_comparison, is_comparable, plan_of
from rulegrove.services.validation.stability import measure_stability

TOLERANCE = 1e-9
NEEDS_DATA = "This project was saved without customer data, so it cannot be rebuilt."


@dataclass(frozen=True, slots=True)
class Check:
    figure: str
    saved: str
    rebuilt: str
    reproduced: bool


@dataclass(frozen=True, slots=True)
class Replay:
    checks: tuple[Check, ...]
    not_replayed: tuple[str, ...]  # Saved results that are studies of their own.

    @property
    def reproduced(self) -> bool:
        return all(check.reproduced for check in self.checks)


def replay(project: Project, progress: Progress) -> Replay:
    if not len(project.table):
        raise InputError(NEEDS_DATA)
    if project.model is None and project.front is None and project.policy is None:
        raise InputError("This project has no results yet, so there is nothing to replay.")
    rebuilder, checks = _Rebuilder(project, progress), list[Check]()
    checks += _derived_checks(project.table)
    if forest := project.forest:
        settings = Settings(data=forest.dataset.settings, forest=forest.settings)
        checks += _forest_checks(forest, rebuilder.forest(settings))
    if pruned := project.pruned:
        data, trees = pruned.forest.dataset.settings, pruned.forest.settings
        again = rebuilder.pruned(Settings(data=data, forest=trees, pruning=pruned.settings))
        checks.append(_pruning_check(pruned, again))
    if trained := project.trained:
        checks += _model_checks(trained, rebuilder.teacher(trained.all_settings).model)
    if front := project.front:
        search = edits.Search(settings_of(front), front.generations, front.stopped_early, 0)
        rebuilt = rebuilder.front(search)
        checks += _front_checks(project, front, rebuilt)
        if project.stability:
            checks.append(_stability_check(project.stability, project, rebuilt, progress))
    if project.policy:
        checks += _policy_checks(project, project.policy, rebuilder)
    if has_comparison(project) and project.working_front:
        checks += _comparison_checks(project, rebuilder)
    explained = any(getattr(project.explanations, f.name) for f in fields(project.explanations))
    studies = {"explanations": explained, "experiments": project.experiments}
    return Replay(tuple(checks), tuple(name for name, saved in studies.items() if saved))


class _Rebuilder:
    """Runs each step once, however many results descend from it."""

    def __init__(self, project: Project, progress: Progress) -> None:
        self.table, self.progress, self._files = project.table, progress, project.model_files
        self._others: dict[str, Teacher] = {}
        self._forests: dict[str, TrainedForest] = {}
        self._pruned: dict[str, PrunedForest] = {}
        self._fronts: dict[tuple[str, int], Front] = {}

    def table_for(self, settings: Settings) -> Table:
        """With the formulas of that time, which may have been changed or removed since."""
        own = settings.data.derived
        later = [c for c in self.table.derived if c.name not in {column.name for column in own}]
        return derive_columns(self.table, [*own, *later])

    def forest(self, settings: Settings) -> TrainedForest:
        key = settings.model_dump_json(include={"data", "forest"})
        if key not in self._forests:
            self._forests[key] = grow(self.table_for(settings), settings, self.progress)
        return self._forests[key]

    def pruned(self, settings: Settings) -> PrunedForest:
        key = settings.model_dump_json(exclude={"rules"})
        if key not in self._pruned:
            self._pruned[key] = prune(self.forest(settings), settings.pruning, self.progress)
        return self._pruned[key]

    def teacher(self, settings: Settings) -> Teacher:
        if settings.teacher.kind is TeacherKind.FOREST:
            return self.pruned(settings)
        key = settings.model_dump_json(include={"data", "teacher"})
        if key not in self._others:
            table = self.table_for(settings)
            dataset = prepare(table, settings.data, self.progress)
            self._others[key] = teach(table, dataset, settings, self.progress, self._files)
        return self._others[key]

    def front(self, search: edits.Search) -> Front:
        settings, key = search.settings, (search.settings.model_dump_json(), search.generations)
        if key not in self._fronts:
            teacher, progress = self.teacher(settings), self.stopping_as(search)
            self._fronts[key] = search_rules(
                self.table_for(settings), teacher, settings.rules, progress
            )
        return self._fronts[key]

    def stopping_as(self, search: edits.Search) -> Progress:
        """Presses Stop in the generation in which the user once did."""

        def report(activity: str, done: int, total: int) -> None:
            self.progress.report(activity, done, total)
            is_last = Message.SEARCHING_RULES.is_in(activity) and done >= search.generations
            if is_last and search.stopped_early:
                inner.stop()

        inner = Progress(report)
        return inner


def _dataset_checks(old: Dataset, new: Dataset) -> Iterator[Check]:
    same_rows = _close(old.parts, new.parts) and _close(old.outcome, new.outcome)
    yield Check("Outcomes and split", _split(old), _split(new), same_rows)
    same_codes = old.bins == new.bins and _close(old.codes, new.codes)
    widths = [counted(len(dataset.bins), "column") for dataset in (old, new)]
    yield Check("Thresholds", widths[0], widths[1], same_codes)


def _model_checks(saved: Model, again: Model) -> Iterator[Check]:
    yield from _dataset_checks(saved.dataset, again.dataset)
    for name, one, other, tolerance in (
        ("Model probabilities", saved.outputs[:, 1], again.outputs[:, 1], 1e-7),
        ("Held-out probabilities", saved.held_out, again.held_out, 1e-7),
        ("Linear baseline outputs", saved.baseline, again.baseline, 1e-6),
    ):
        means = [f"mean {values.mean():.6f}" for values in (one, other)]
        yield Check(name, means[0], means[1], _close(one, other, tolerance))


def _derived_checks(saved: Table) -> Iterator[Check]:
    again = derive_columns(without_derived(saved), saved.derived)
    for column in saved.derived:
        old, new = (table.frame[column.name].astype(object) for table in (saved, again))
        sizes = [counted(int(values.count()), "value") for values in (old, new)]
        yield Check(f"Derived column {quoted(column.name)}", sizes[0], sizes[1], old.equals(new))


def _forest_checks(saved: TrainedForest, again: TrainedForest) -> Iterator[Check]:
    yield from _dataset_checks(saved.dataset, again.dataset)
    arrays = [field.name for field in fields(saved.trees)]
    same_trees = all(_close(getattr(saved.trees, a), getattr(again.trees, a)) for a in arrays)
    sizes = [f"{f.trees.n_trees:,} trees, {f.trees.n_leaves:,} leaves" for f in (saved, again)]
    yield Check("Forest", sizes[0], sizes[1], same_trees)
    for name, output, tolerance in (
        ("Forest outputs", "outputs", TOLERANCE),
        ("Out-of-bag outputs", "out_of_bag", TOLERANCE),
        ("Linear baseline outputs", "linear_outputs", 1e-6),  # It comes from an iterative solver.
    ):
        one, other = getattr(saved, output), getattr(again, output)
        means = [f"mean {values[:, -1].mean():.6f}" for values in (one, other)]
        yield Check(name, means[0], means[1], _close(one, other, tolerance))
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
        yield _number("Forest AUC, test rows", *areas)


def _pruning_check(saved: PrunedForest, again: PrunedForest) -> Check:
    curves = [(*pruned.training_auc, *pruned.test_auc) for pruned in (saved, again)]
    same = saved.kept == again.kept and _close(curves[0], curves[1])
    return Check("Pruning", counted(saved.n_kept, "tree"), counted(again.n_kept, "tree"), same)


def _front_checks(project: Project, saved: Front, again: Front) -> Iterator[Check]:
    rule_sets = [[member.rule_set for member in front.members] for front in (saved, again)]
    areas = [[member.training_auc for member in front.members] for front in (saved, again)]
    same = rule_sets[0] == rule_sets[1] and _close(areas[0], areas[1])
    sizes = [counted(len(front.members), "rule set") for front in (saved, again)]
    yield Check("Front", sizes[0], sizes[1], same and saved.default == again.default)
    chosen = [_member(front, project.chosen) for front in (saved, again)]
    yield _rules("Chosen rule set", *chosen)
    yield from _metrics("Chosen", project.table, chosen, (saved.dataset, again.dataset))


def _comparison_checks(project: Project, rebuilder: _Rebuilder) -> Iterator[Check]:
    def rebuilt(front: Front, member: int) -> tuple[Front, int]:
        again = rebuilder.front(adoption(front, member).search)
        return again, min(member, len(again.members) - 1)

    candidates = []
    for own in plan_of(project).candidates:
        if is_comparable(own.front.dataset, project):
            candidates.append(Candidate(own.name, *rebuilt(own.front, own.member)))
            yield _rules(f"Candidate {quoted(own.name)}", own.rule_set, candidates[-1].rule_set)
    other = with_plan(project, candidates=tuple(candidates))
    if project.front:
        front, chosen = rebuilt(project.front, project.chosen)
        other = replace(other, front=front, chosen=chosen)
    try:
        old, new = (compare_candidates(p, rebuilder.progress).comparison for p in (project, other))
    except InputError:  # Without held-out rows there are no figures.
        return
    for saved, again in zip(old.entrants, new.entrants, strict=False):
        yield _number(f"Compared Gini of {quoted(saved.name)}", saved.gini[0], again.gini[0])


def _stability_check(saved: Stability, project: Project, front: Front, progress: Progress) -> Check:
    figure, words = "Stability of the rules", f"{saved.mean_share:.1%} come back"
    rule_sets = [member.rule_set for member in front.members]
    if saved.rule_set not in rule_sets:
        return Check(figure, words, "its rule set was not found", False)
    chosen = replace(project, front=front, chosen=rule_sets.index(saved.rule_set))
    again = measure_stability(chosen, saved.n_resamples, progress)
    same = _close(saved.overlaps, again.overlaps)
    return Check(figure, words, f"{again.mean_share:.1%} come back", same)


def _policy_checks(project: Project, saved: Policy, rebuilder: _Rebuilder) -> Iterator[Check]:
    policy, table = None, project.table
    for number, change in enumerate(saved.log, start=1):
        rebuilder.progress.report("Applying the logged changes", number, len(saved.log))
        edit, name = change.edit, f"Change {number}"
        if isinstance(edit, edits.Adopt):
            front, table = rebuilder.front(edit.search), rebuilder.table_for(edit.search.settings)
            found = _member(front, edit.search.member)
            yield _rules(f"{name}: rules taken over", edit.rule_set, found)
            edit = replace(edit, rule_set=found)
            start = replace(first_policy(front, edit), live=LiveRecord(saved.live.batches))
            policy = replace(policy or start, front=front)
        if policy is None:
            break
        try:
            if isinstance(edit, edits.Update):
                progress = rebuilder.stopping_as(edit.search)
                front = search_with_live_cases(table, policy, edit.search.settings, progress)[1]
                found = inherit(_member(front, edit.search.member), policy, edit.kept)
                yield _rules(f"{name}: updated rules", edit.rule_set, found)
                edit = replace(edit, rule_set=found)
            policy = logged(apply_edit(policy, edit, table), replace(change, edit=edit))
        except InputError as error:  # An earlier difference can leave an edit without its rule.
            yield Check(name, describe_change(change), str(error), False)
            return
    if policy is None:
        yield Check("Change log", counted(len(saved.log), "change"), "no starting rule set", False)
        return
    yield _rules(
        f"Policy after {counted(len(saved.log), 'change')}", saved.rule_set, policy.rule_set
    )
    cutoffs = [describe_cutoffs(one.cutoffs) for one in (saved, policy)]
    yield Check("Cut-offs", cutoffs[0], cutoffs[1], saved.cutoffs == policy.cutoffs)
    yield from _term_checks(project, saved, policy)
    for version in saved.versions:
        size, same = describe_size(version.rule_set), version in policy.versions
        yield Check(f"Version {quoted(version.name)}", size, size if same else "differs", same)
    datasets = (saved.front.dataset, policy.front.dataset)
    yield from _metrics("Policy", table, [saved.rule_set, policy.rule_set], datasets)
    old, new = monitor(project), monitor(replace(project, policy=policy))
    if old and new:
        cases = [counted(one.total.cases, "case") for one in (old, new)]
        same = (old.total.records, old.total.cases) == (new.total.records, new.total.cases)
        yield Check("Live record of every rule", cases[0], cases[1], same)
        yield _number("Policy AUC, live cases", old.total.auc, new.total.auc)
        yield _number("Score PSI, live cases", old.total.psi, new.total.psi)
    elif old or new:
        yield Check("Live record", "cases" if old else "none", "cases" if new else "none", False)


def _metrics(
    subject: str, table: Table, rule_sets: list[RuleSet], datasets: tuple[Dataset, Dataset]
) -> Iterator[Check]:
    saved, again = (project_samples(table, dataset) for dataset in datasets)
    for name in (name for name in saved if name != ALL and name in again):
        found = []
        for rule_set, sample in zip(rule_sets, (saved[name], again[name]), strict=True):
            scores = sample.scores(rule_set)
            found.append(
                classification(sample.bad, scores, scores > rule_set.cutoff, sample.weights)
            )
        old, new = found
        yield _number(f"{subject} AUC, {name}", old.auc, new.auc)
        yield _number(f"{subject} KS, {name}", old.ks, new.ks)
        yield _number(f"{subject} accuracy, {name}", old.confusion.accuracy, new.confusion.accuracy)


def _term_checks(project: Project, saved: Policy, again: Policy) -> Iterator[Check]:
    """Knock-outs, scale, margin and dictionary, each only if the policy has any."""
    if saved.knock_outs or again.knock_outs:
        sizes = [counted(len(one.knock_outs), "knock-out") for one in (saved, again)]
        yield Check("Knock-outs", sizes[0], sizes[1], saved.knock_outs == again.knock_outs)
    if saved.scale or again.scale:
        scales = [describe_scale(one.scale) if one.scale else "none" for one in (saved, again)]
        yield Check("Scale", scales[0], scales[1], saved.scale == again.scale)
    if saved.economics or again.economics:
        old, new = (
            describe_economics(p.economics) if p.economics else "none" for p in (saved, again)
        )
        yield Check("Margin and loss", old, new, saved.economics == again.economics)
    described = (
        c.edit for c in saved.log if isinstance(c.edit, edits.DescribeColumns | edits.Import)
    )
    if entries := {entry.column: entry for edit in described for entry in edit.entries}:
        found = set(entries.values()) & set(project.dictionary_entries)
        old, new = (counted(len(own), "column") for own in (found, entries))
        yield Check("Data dictionary", old, new, len(found) == len(entries))


def _member(front: Front, member: int) -> RuleSet:
    """A front that was not reproduced may be shorter."""
    return front.members[min(member, len(front.members) - 1)].rule_set


def _rules(figure: str, saved: RuleSet, again: RuleSet) -> Check:
    return Check(figure, describe_size(saved), describe_size(again), saved == again)


def _number(figure: str, saved: float, again: float) -> Check:
    words = ["none" if math.isnan(value) else f"{value:.6f}" for value in (saved, again)]
    return Check(figure, words[0], words[1], _close(saved, again))


def _split(dataset: Dataset) -> str:
    return f"{len(dataset.development_rows):,} training, {len(dataset.test_rows):,} test"


def _close(one: object, other: object, tolerance: float = TOLERANCE) -> bool:
    a, b = np.asarray(one), np.asarray(other)
    if a.shape != b.shape or np.array_equal(a, b):
        return a.shape == b.shape
    return bool(np.allclose(a, b, rtol=tolerance, atol=tolerance, equal_nan=True))
