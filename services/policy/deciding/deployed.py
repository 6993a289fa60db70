"""What leaves the project to decide real cases, and the check that it is up to date."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.dictionary import Dictionary
from rulegrove.models.errors import InputError
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.grades import Grades
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.outputs import Output
from rulegrove.models.policy.reasons import Reference
from rulegrove.models.policy.scale import Scale
from rulegrove.models.project import Project, RulesInContext
from rulegrove.models.rules import Combination, Condition, Rule, RuleSet
from rulegrove.services.policy.deciding.applicants import Applicants
from rulegrove.services.policy.deciding.decisions import NO_RULES, working_cutoffs
from rulegrove.services.policy.deciding.kept_applicants import RememberedApplicants
from rulegrove.services.policy.deciding.knock_outs import (
    in_force,
    knock_out_columns,
    results_read,
)
from rulegrove.services.policy.deciding.letters import Letters
from rulegrove.services.policy.deciding.population_rule import population_rule
from rulegrove.services.policy.deciding.reason_basis import (
    Group,
    all_applicants,
    column_sentences,
    kept_applicants,
)
from rulegrove.services.policy.deciding.reason_plan import ReasonPlan, reason_plan
from rulegrove.services.policy.deciding.results import grades_of, with_results
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.rules.scoring import score_rows


@dataclass(frozen=True, eq=False)
class Deployed:
    """The working rules of a project with their cut-offs."""

    project: Project
    context: RulesInContext
    cutoffs: Cutoffs

    @property
    def rule_set(self) -> RuleSet:
        return self.context.rule_set

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return self.rule_set.active

    @property
    def is_points(self) -> bool:
        return self.rule_set.combination is Combination.POINTS

    @cached_property
    def conditions(self) -> dict[str, list[Condition]]:
        """By column, for the rules that are switched on."""
        by_column: dict[str, list[Condition]] = {}
        for rule in self.rules:
            for condition in rule.conditions:
                by_column.setdefault(condition.column, []).append(condition)
        return by_column

    @cached_property
    def knock_outs(self) -> tuple[KnockOut, ...]:
        """Those that are switched on, the declining ones first."""
        if self.project.policy:
            return tuple(in_force(self.project.policy.knock_outs))
        if not self.rule_set.decides:
            return ()
        return population_rule(self.context.dataset, self.project.table)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """All that the rules and knock-outs which are switched on need."""
        return tuple(dict.fromkeys([*self.conditions, *knock_out_columns(self.knock_outs)]))

    @cached_property
    def all_columns(self) -> tuple[str, ...]:
        """Also those that only outputs need."""
        of_outputs = (column.name for output in self.outputs for column in output.columns)
        return tuple(dict.fromkeys([*self.columns, *of_outputs]))

    @property
    def grades(self) -> Grades | None:
        return grades_of(self.project.policy) if self.project.policy else None

    @property
    def outputs(self) -> tuple[Output, ...]:
        return self.project.policy.outputs if self.project.policy else ()

    def for_knock_outs(self, frame: pd.DataFrame, scores: Numbers) -> pd.DataFrame:
        """The frame with the results that they test."""
        return with_results(frame, results_read(self.knock_outs), self, scores)

    @property
    def units(self) -> ScoreUnits:
        policy = self.project.policy
        return ScoreUnits.of(policy) if policy else ScoreUnits(self.rule_set)

    @property
    def scale(self) -> Scale | None:
        return self.units.scale

    @property
    def dictionary(self) -> Dictionary:
        return self.project.dictionary

    @property
    def imitates(self) -> bool:
        """Whether the rules were built to stand in for the model."""
        front = self.project.working_front
        return front is not None and front.settings.imitate

    @property
    def reference(self) -> Reference:
        return self.project.policy.reference if self.project.policy else Reference.ALL

    @cached_property
    def everyone(self) -> Group:
        return all_applicants(self.project, self.context.dataset)

    @cached_property
    def near_cutoff(self) -> Group:
        project = self.project
        if isinstance(self.everyone, Applicants):
            scores = score_rows(replace(self.rule_set, rules=self.rules), project.table.frame).score
            return self.everyone.near(scores, self.cutoffs.refer_above)
        kept, bins = kept_applicants(project), self.context.dataset.bins
        return RememberedApplicants(kept, project.kept_metrics, bins, is_near_cutoff=True)

    @property
    def reference_group(self) -> Group:
        return self.everyone if self.reference is Reference.ALL else self.near_cutoff

    @cached_property
    def reasons(self) -> ReasonPlan:
        shares, cutoff = self.reference_group.share, self.cutoffs.refer_above
        return reason_plan(self.rule_set, shares, cutoff, self.knock_outs, self.dictionary)

    @cached_property
    def letters(self) -> Letters:
        known = (self.project, self.context.dataset, self.everyone, self.rules)
        return Letters(self.reasons, self.rule_set, partial(column_sentences, *known))


def obstacle(project: Project) -> str:
    """Why the working rules cannot be used outside the project, or "" if they can."""
    if project.policy is not None and not project.only_predicts:
        if project.policy.front.is_current(project.settings):
            return ""
        return (
            "The policy is out of date: the settings have changed since its rules were built. "
            "Put the settings back, or build rules and start the policy from them."
        )
    if project.front is None:
        return NO_RULES
    if not project.front.is_current(project.settings):
        return "The rules are out of date: the settings have changed. Build rules again."
    return ""


def deployed(project: Project) -> Deployed:
    if reason := obstacle(project):
        raise InputError(reason)
    return working_policy(project)


def deployable(project: Project) -> Deployed:
    """Also rules for a number or many classes, which have neither cut-offs nor reasons."""
    if not project.only_predicts or obstacle(project):
        return deployed(project)
    assert project.chosen_rules is not None
    return Deployed(project.in_use, project.chosen_rules, Cutoffs(0, 0))


def working_policy(project: Project) -> Deployed:
    """The same for showing in the window, where it may be out of date."""
    if project.working_rules is None:
        raise InputError(NO_RULES)
    return Deployed(project, project.working_rules, working_cutoffs(project))
