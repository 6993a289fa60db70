"""Apply a policy's logged changes again, and compare the outcome with the saved policy."""

from collections.abc import Iterator
from dataclasses import replace

from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.policy.live import LiveRecord
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.release import VERSION
from rulegrove.models.rules import RuleSet
from rulegrove.services.policy.adjusting.edit_wording import describe_change, describe_cutoffs
from rulegrove.services.policy.adjusting.editing import apply_edit, first_policy, logged
from rulegrove.services.policy.adjusting.samples import training_sample
from rulegrove.services.policy.deciding.score_units import (
    ScoreUnits,
    describe_economics,
    describe_grades,
    describe_scale,
)
from rulegrove.services.policy.mining.mine import mine
from rulegrove.services.policy.monitoring.inheritance import without_changes
from rulegrove.services.policy.monitoring.monitor import monitor
from rulegrove.services.policy.monitoring.update import relearn
from rulegrove.services.policy.monitoring.update_rows import update_rows
from rulegrove.services.rules.wording import describe_size
from rulegrove.services.runtime.phrases import counted, quoted
from rulegrove.services.validation.replaying.checks import (
    Check,
    metric_checks,
    number_check,
    rules_check,
    rules_of,
)
from rulegrove.services.validation.replaying.rebuilder import Rebuilder


class LogReplay:
    def __init__(self, project: Project, saved: Policy, rebuilder: Rebuilder) -> None:
        self.project, self.saved, self.rebuilder = project, saved, rebuilder
        self.taken_as_logged: list[int] = []  # The changes whose search or refit was not repeated.
        self._table, self._policy = project.table, saved
        self._has_front = False  # Whether the policy's front is that of its latest adoption.

    def checks(self) -> Iterator[Check]:
        log = self.saved.log
        if not log or not isinstance(log[0].edit, edits.Adopt):
            yield Check("Change log", counted(len(log), "change"), "no starting rule set", False)
            return
        start = first_policy(self.saved.front, log[0].edit)
        self._policy = replace(start, live=LiveRecord(self.saved.live.batches))
        for number, change in enumerate(log, start=1):
            self.rebuilder.progress.report("Applying the logged changes", number, len(log))
            try:
                yield from self._apply(number)
            except InputError as error:  # An earlier difference can leave an edit without its rule.
                yield Check(
                    f"Change {number}", describe_change(change, self.saved.scale), str(error), False
                )
                return
        yield from self._final_checks()

    def _apply(self, number: int) -> Iterator[Check]:
        change, policy = self.saved.log[number - 1], self._policy
        edit, can_learn = change.edit, change.release == VERSION and self._has_front
        if isinstance(edit, edits.Adopt):
            self._table = self.rebuilder.table_for(edit.search.settings)
            front = self.rebuilder.front(edit.search)
            front = front or (self.saved.front if edit is self.saved.adopted else None)
            self._has_front = front is not None
            if front:
                found = rules_of(front, edit.search.member)
                yield rules_check(f"Change {number}: rules taken over", edit.rule_set, found)
                edit, policy = replace(edit, rule_set=found), replace(policy, front=front)
            else:
                self.taken_as_logged.append(number)
        elif isinstance(edit, edits.Update) and can_learn:
            settings, progress = edit.search.settings, self.rebuilder.stopping_as(edit.search)
            rows = update_rows(self._table, policy, settings, edit.half_life, progress)
            found = relearn(rows, policy, settings, edit.kept, progress)[2]
            training = training_sample(self._table, policy.front.dataset)
            found = without_changes(found, policy.rule_set, edit.declined, training)
            yield rules_check(f"Change {number}: updated rules", edit.rule_set, found)
            edit = replace(edit, rule_set=found)
        elif isinstance(edit, edits.Mine) and can_learn:
            yield self._mining_check(edit, number)
        elif isinstance(edit, edits.Update | edits.RefitPoints | edits.Mine) and not can_learn:
            self.taken_as_logged.append(number)
        if isinstance(edit, edits.RefitPoints) and not can_learn:
            policy = replace(policy, rule_set=self._logged_refit(edit, number))
        else:
            policy = apply_edit(policy, edit, self._table)
        if isinstance(edit, edits.Update) and (adopted := policy.adopted):  # The front may be gone.
            policy = replace(policy, learnt_with=adopted.search.settings.data)
        self._policy = logged(policy, replace(change, edit=edit))

    def _mining_check(self, edit: edits.Mine, number: int) -> Check:
        settings = self.project.settings.changed(data=edit.data)
        project = replace(self.project, settings=settings, policy=self._policy)
        sets = mine(project, edit.request, self.rebuilder.progress).sets
        same = any(edit.formulas == tuple(rule.knock_out.formula for rule in own) for own in sets)
        size = counted(len(edit.formulas), "rule")
        return Check(f"Change {number}: mined rules", size, size if same else "differ", same)

    def _logged_refit(self, edit: edits.RefitPoints, number: int) -> RuleSet:
        """Format 1 logged no points. There they are those of the next state that was saved."""
        before, context = self._policy.rule_set, self.saved.log[number - 1].context
        later = (version.rule_set for version in self.saved.versions if version.change >= number)
        after = context.after if context else next(later, self.saved.rule_set)
        refitted = {rule.id for rule in before.active} - set(edit.kept or ())
        points = {rule.id: rule.weight for rule in after.rules if rule.id in refitted}
        rules = tuple(replace(r, weight=points.get(r.id, r.weight)) for r in before.rules)
        return replace(before, rules=rules, base=after.base)

    def _final_checks(self) -> Iterator[Check]:
        project, table, saved, policy = self.project, self._table, self.saved, self._policy
        yield rules_check(
            f"Policy after {counted(len(saved.log), 'change')}", saved.rule_set, policy.rule_set
        )
        cutoffs = [describe_cutoffs(one.cutoffs, ScoreUnits.of(one)) for one in (saved, policy)]
        yield Check("Cut-offs", cutoffs[0], cutoffs[1], saved.cutoffs == policy.cutoffs)
        yield from _term_checks(project, saved, policy)
        for version in saved.versions:
            size, same = describe_size(version.rule_set), version in policy.versions
            yield Check(f"Version {quoted(version.name)}", size, size if same else "differs", same)
        datasets = (saved.front.dataset, policy.front.dataset)
        yield from metric_checks("Policy", table, [saved.rule_set, policy.rule_set], datasets)
        old, new = monitor(project), monitor(replace(project, policy=policy))
        if old and new:
            cases = [counted(one.total.cases, "case") for one in (old, new)]
            same = (old.total.records, old.total.cases) == (new.total.records, new.total.cases)
            yield Check("Live record of every rule", cases[0], cases[1], same)
            yield number_check("Policy AUC, live cases", old.total.auc, new.total.auc)
            yield number_check("Score PSI, live cases", old.total.psi, new.total.psi)
        elif old or new:
            yield Check(
                "Live record", "cases" if old else "none", "cases" if new else "none", False
            )


def _term_checks(project: Project, saved: Policy, again: Policy) -> Iterator[Check]:
    """Knock-outs, scale, grades and the like, each only if the policy has any."""
    if saved.knock_outs or again.knock_outs:
        sizes = [counted(len(one.knock_outs), "knock-out") for one in (saved, again)]
        yield Check("Knock-outs", sizes[0], sizes[1], saved.knock_outs == again.knock_outs)
    if saved.scale or again.scale:
        scales = [describe_scale(one.scale) if one.scale else "none" for one in (saved, again)]
        yield Check("Scale", scales[0], scales[1], saved.scale == again.scale)
    if saved.grades or again.grades:
        old, new = (describe_grades(p.grades) if p.grades else "none" for p in (saved, again))
        yield Check("Grades", old, new, saved.grades == again.grades)
    if saved.outputs or again.outputs:
        old, new = (counted(len(p.outputs), "output") for p in (saved, again))
        yield Check("Outputs", old, new, saved.outputs == again.outputs)
    if saved.drift or again.drift:
        old, new = (f"{p.drift:+.2f} points" for p in (saved, again))
        yield Check("Drift allowed for", old, new, saved.drift == again.drift)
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
        old, new = (counted(len(listed), "column") for listed in (found, entries))
        yield Check("Data dictionary", old, new, len(found) == len(entries))
