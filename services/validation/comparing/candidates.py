"""Keep, build, rename and remove named candidates, and make one the policy."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.search.comparison import Candidate, EntrantKey, Recipe, Source
from rulegrove.models.settings.pipeline import Role
from rulegrove.models.settings.rules import Method, RuleSettings
from rulegrove.models.table import category_key
from rulegrove.models.teachers.forest import PrunedForest
from rulegrove.services.data.preparing.lender_opinion import is_instalment, opinions_in_use
from rulegrove.services.pipeline import build_forest, build_rules, search_rules
from rulegrove.services.policy.adjusting.editing import adopt_choice, policy_of
from rulegrove.services.policy.adjusting.existing_scores import existing_scores
from rulegrove.services.runtime.phrases import listing, quoted
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.validation.comparing.entrants import (
    NO_RULES,
    plan_of,
    possible_scores,
)

MAX_CANDIDATES = 20
MAX_NAME_LENGTH = 60


RECIPE_NAMES = {
    Recipe.CLEAR: "Clear",
    Recipe.COMPACT: "Compact",
    Recipe.VOTE: "Vote",
    Recipe.SCORECARD: "Scorecard",
}


def recipe_of(settings: RuleSettings) -> Recipe:
    return Recipe(settings.points.style if settings.method is Method.POINTS else settings.method)


def _settings_for(recipe: Recipe, settings: RuleSettings) -> RuleSettings:
    """The user's settings with another method. A limit meant for rules would starve a scorecard."""
    settings = settings.changed(imitate=False)
    if recipe is recipe_of(settings):
        return settings
    if recipe is Recipe.SCORECARD:
        return settings.changed(method=Method.SCORECARD, max_rules=0, max_conditions=0)
    if recipe is Recipe.VOTE:
        return settings.changed(method=Method.VOTE)
    return settings.changed(
        method=Method.POINTS, points=settings.points.changed(style=recipe.value)
    )


def with_plan(project: Project, **changes: Any) -> Project:
    return replace(project, comparison=replace(plan_of(project), **changes))


def find_candidate(project: Project, name: str) -> Candidate:
    candidates = plan_of(project).candidates
    for candidate in candidates:
        if category_key(candidate.name) == category_key(name):
            return candidate
    known = listing([quoted(own.name) for own in candidates]) or "none"
    raise InputError(f"There is no candidate {quoted(name)}. The project keeps: {known}.")


def suggested_name(project: Project, recipe: Recipe) -> str:
    taken = {category_key(own.name) for own in plan_of(project).candidates}
    stem = RECIPE_NAMES[recipe]
    names = (stem, *(f"{stem} {number}" for number in range(2, len(taken) + 2)))
    return next(name for name in names if category_key(name) not in taken)


def keep_chosen(project: Project, name: str) -> Project:
    """Keep the rule set that is chosen on the Rules page."""
    if project.front is None:
        raise InputError(NO_RULES)
    return _with_candidate(project, Candidate(name.strip(), project.front, project.chosen))


def build_candidates(project: Project, recipes: Iterable[Recipe], progress: Progress) -> Project:
    """Each from the project's teacher. One that is kept and up to date is not built twice."""
    project = build_forest(project, progress) if project.front else build_rules(project, progress)
    for recipe in recipes:
        settings = _settings_for(recipe, project.settings.rules)
        wanted = project.settings.changed(rules=settings)
        if not any(own.front.is_current(wanted) for own in plan_of(project).candidates):
            name = suggested_name(project, recipe)
            project = _with_candidate(project, _built(project, name, settings, progress))
    return project


def is_out_of_date(candidate: Candidate, project: Project) -> bool:
    return candidate.front.dataset.settings != project.settings.data


def rebuild_candidates(project: Project, progress: Progress) -> Project:
    """The rules, and every candidate that was built with other data settings."""
    project = build_rules(project, progress)
    candidates = tuple(
        _built(project, own.name, own.front.settings, progress)
        if is_out_of_date(own, project)
        else own
        for own in plan_of(project).candidates
    )
    return with_plan(project, candidates=candidates)


def rename_candidate(project: Project, name: str, new_name: str) -> Project:
    plan, old = plan_of(project), find_candidate(project, name)
    new = replace(old, name=new_name.strip())
    _check_name(new.name, [own for own in plan.candidates if own is not old])
    keys = {EntrantKey(Source.CANDIDATE, old.name): EntrantKey(Source.CANDIDATE, new.name)}
    return with_plan(
        project,
        candidates=tuple(new if own is old else own for own in plan.candidates),
        challenger=plan.challenger and keys.get(plan.challenger, plan.challenger),
        reference=plan.reference and keys.get(plan.reference, plan.reference),
    )


def remove_entrant(project: Project, key: EntrantKey) -> Project:
    plan = plan_of(project)
    if key.source is Source.CANDIDATE:
        gone = find_candidate(project, key.name)
        return with_plan(project, candidates=tuple(c for c in plan.candidates if c is not gone))
    if key.source is Source.EXISTING_SCORE and key.name in plan.columns:
        return with_plan(project, columns=tuple(c for c in plan.columns if c != key.name))
    raise InputError("Only a kept candidate, or a column that was added here, can be removed.")


def with_side(project: Project, side: str, key: EntrantKey) -> Project:
    """Choose the "challenger" or the "reference". A column that is new joins the comparison."""
    if key.source is Source.EXISTING_SCORE and key.name not in existing_scores(project):
        if key.name not in possible_scores(project):
            raise InputError(
                f"{quoted(key.name)} cannot be a score. It must hold numbers or grades, and not be "
                "the outcome."
            )
        project = with_plan(project, columns=(*plan_of(project).columns, key.name))
    return with_plan(project, **{side: key})


def with_opinions_set_aside(project: Project) -> Project:
    """Grades and prices become existing scores. An instalment ranks nobody, so it is ignored."""
    data = project.settings.data
    roles = {
        name: Role.IGNORED if is_instalment(name) else Role.EXISTING_SCORE
        for name in opinions_in_use(project.table, data)
    }
    settings = project.settings.changed(data=data.changed(roles=data.roles | roles))
    return replace(project, settings=settings)


def make_policy(project: Project, key: EntrantKey) -> Project:
    """The Rules page and its settings follow the candidate; what it showed stays as a candidate."""
    if key.source is Source.CANDIDATE:
        project = _shown_as_rules(project, find_candidate(project, key.name))
    elif key.source is not Source.CHOSEN:
        raise InputError("Only a rule set or a scorecard that is not the policy can become it.")
    if project.policy is None:
        return replace(project, policy=policy_of(project))
    return adopt_choice(project, test_visible=True)


def _shown_as_rules(project: Project, candidate: Candidate) -> Project:
    if is_out_of_date(candidate, project):
        raise InputError(
            f"{quoted(candidate.name)} was built with other data settings. Build it again "
            "before making it the policy."
        )
    chosen, kept = project.chosen_rules, [own.rule_set for own in plan_of(project).candidates]
    if project.front and chosen and chosen.rule_set not in kept:
        project = keep_chosen(project, suggested_name(project, recipe_of(project.front.settings)))
    front, teacher = candidate.front, candidate.front.teacher
    return replace(
        project,
        settings=front.all_settings,
        forest=front.forest,
        pruned=teacher if isinstance(teacher, PrunedForest) else None,
        trained=None if isinstance(teacher, PrunedForest) else teacher,
        front=front,
        chosen=candidate.member,
        stability=None,
    )


def _built(project: Project, name: str, settings: RuleSettings, progress: Progress) -> Candidate:
    front = project.front
    if front and front.is_current(project.settings.changed(rules=settings)):
        return Candidate(name, front, project.chosen)
    assert project.teacher is not None
    front = search_rules(project.table, project.teacher, settings, progress)
    return Candidate(name, front, front.default)


def _with_candidate(project: Project, candidate: Candidate) -> Project:
    others = plan_of(project).candidates
    _check_name(candidate.name, others)
    if len(others) >= MAX_CANDIDATES:
        raise InputError(f"A project keeps at most {MAX_CANDIDATES} candidates. Remove one first.")
    return with_plan(project, candidates=(*others, candidate))


def _check_name(name: str, others: Iterable[Candidate]) -> None:
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise InputError(f"Give the candidate a name of 1 to {MAX_NAME_LENGTH} characters.")
    if any(category_key(own.name) == category_key(name) for own in others):
        raise InputError(f"There is a candidate {quoted(name)} already. Choose another name.")
