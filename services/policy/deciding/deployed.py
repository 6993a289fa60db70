"""What leaves the project to decide real cases, and the check that it is up to date."""

from dataclasses import dataclass

from rulegrove.models.cutoffs import Cutoffs
from rulegrove.models.errors import InputError
from rulegrove.models.project import Project, RulesInContext
from rulegrove.models.rules import Combination, Condition, Rule, RuleSet
from rulegrove.services.policy.deciding.decisions import NO_RULES, working_cutoffs


@dataclass(frozen=True, eq=False)
class Deployed:
    """The working rules of a project with their cut-offs."""

    project: Project
    context: RulesInContext
    cutoffs: Cutoffs

    @property
    def rule_set(self) -> RuleSet:
        return self.context.rule_set

    @property
    def rules(self) -> tuple[Rule, ...]:
        return self.rule_set.active

    @property
    def is_points(self) -> bool:
        return self.rule_set.combination is Combination.POINTS

    @property
    def conditions(self) -> dict[str, list[Condition]]:
        """By column, for the rules that are switched on."""
        by_column: dict[str, list[Condition]] = {}
        for rule in self.rules:
            for condition in rule.conditions:
                by_column.setdefault(condition.column, []).append(condition)
        return by_column


def obstacle(project: Project) -> str:
    """Why the working rules cannot be used outside the project, or "" if they can."""
    if project.policy is not None:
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
    assert project.working_rules is not None
    return Deployed(project, project.working_rules, working_cutoffs(project))
