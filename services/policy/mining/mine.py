"""Run the search for a policy, and make its rules knock-outs."""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from rulegrove.models.errors import InputError
from rulegrove.models.metrics import Rows
from rulegrove.models.policy import edits
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.mining import APPROVED, DECLINED, POPULATIONS, Aim, MiningRequest
from rulegrove.models.project import Project
from rulegrove.models.rules import Rule
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.methods.mining.problem import MiningProblem
from rulegrove.services.methods.mining.search import search_within
from rulegrove.services.policy.adjusting.conditions import offered_columns
from rulegrove.services.policy.adjusting.curves import amount_column
from rulegrove.services.policy.adjusting.editing import edit_project, policy_of
from rulegrove.services.policy.adjusting.knock_out_checks import knock_out_for
from rulegrove.services.policy.adjusting.knock_out_codes import bound_in
from rulegrove.services.policy.adjusting.samples import project_samples
from rulegrove.services.policy.mining.formulas import formula_for
from rulegrove.services.policy.mining.population import amounts_of, rows_among, scope_of
from rulegrove.services.runtime.phrases import percent
from rulegrove.services.runtime.progress import Progress

MIN_OF_A_CLASS = 10
MIN_BUDGET_ROWS = 10


@dataclass(frozen=True, slots=True)
class MinedRule:
    knock_out: KnockOut
    source_tree: int | None = None


@dataclass(frozen=True, slots=True)
class Mining:
    request: MiningRequest
    sets: tuple[tuple[MinedRule, ...], ...] = ()  # By rising share; the last is the default.
    retained: float = 0.0  # How much of the rules' lead over the average holds on other rows.
    n_candidates: int = 0
    generations: int = 0


def request_for(
    project: Project,
    budget: float = MiningRequest().budget,
    max_rules: int = MiningRequest().max_rules,
    max_rule_length: int = MiningRequest().max_rule_length,
    among: str = APPROVED,
    aim: Aim | None = None,
) -> MiningRequest:
    """Left open, the aim is the loss wherever there are amounts."""
    among = among.strip().lower() if among.strip().lower() in POPULATIONS else among.strip()
    has_amounts = amount_column(project) is not None
    if aim == "loss" and not has_amounts:
        raise InputError(
            "To mine for loss, give the column of loan amounts the role amount, on the Data page.",
            "See fit --amount.",
        )
    if among == DECLINED or not has_amounts:
        aim = "bad"
    return MiningRequest(budget, max_rules, max_rule_length, among, aim or "loss")


def mine(project: Project, request: MiningRequest, progress: Progress) -> Mining:
    """On the training rows alone."""
    policy = policy_of(project)
    front, everyone = policy.front, project_samples(project.table, policy.front.dataset)[Rows.ALL]
    among = rows_among(request, project, policy, everyone)
    rows = front.dataset.development_rows[among[front.dataset.development_rows]]
    counts, outcome = front.dataset.counts_of(rows), front.dataset.outcome[rows]
    _check_size(request, float(counts @ outcome), float(counts @ (1 - outcome)))
    settings = RuleSettings(
        max_rules=request.max_rules,
        max_rule_length=request.max_rule_length,
        directions=front.settings.directions,
        may_turn=front.settings.may_turn,
    )
    amounts = amounts_of(project) if request.aim == "loss" else None
    if amounts is not None and not amounts[rows] @ outcome:
        raise InputError("The bad loans among these rows have no amounts. Mine for bad loans.")
    allowed, safest = offered_columns(project, policy), request.seeks_safest
    with threadpool_limits(1, "blas"):  # Sums that are split over threads round differently.
        progress.report("Collecting candidate rules")
        problem = MiningProblem(
            project.table, front.teacher, settings, progress, among, allowed, safest
        )
        found = search_within(problem, request.budget, amounts, progress)
    scope = scope_of(request, project, policy)
    sets = tuple(
        tuple(MinedRule(_knock_out(r, scope, project), r.source_tree) for r in rules)
        for rules in found.sets
    )
    return Mining(request, sets, found.retained, found.n_candidates, found.generations)


def _knock_out(rule: Rule, scope: str, project: Project) -> KnockOut:
    unbound = KnockOut(rule.id, formula_for(rule, scope), "decline")
    knock_out = bound_in(unbound, project, policy_of(project))
    tested = {condition.column for condition in rule.conditions}
    segment = tuple(column.name for column in knock_out.columns if column.name not in tested)
    return replace(knock_out, segment_columns=segment)


def _check_size(request: MiningRequest, bad: float, good: float) -> None:
    if min(bad, good) < MIN_OF_A_CLASS:
        raise InputError(
            f"These training rows hold {bad:,.0f} bad and {good:,.0f} good loans. Mining needs at "
            f"least {MIN_OF_A_CLASS} of each."
        )
    if (rows := np.floor(request.budget * (bad + good))) < MIN_BUDGET_ROWS:
        raise InputError(
            f"{percent(request.budget)} of these {bad + good:,.0f} training rows is {rows:.0f}, "
            "too few to judge a rule by. Raise the budget."
        )


def adopt_mined(
    project: Project, mining: Mining, chosen: int, reason: str = "", test_visible: bool = False
) -> Project:
    """Test figures count as a guide only if the user took another set than the search's own."""
    if mining.request.seeks_safest:
        raise InputError("The safest of the declined are a list to review, and no knock-outs.")
    formulas = tuple(rule.knock_out.formula for rule in mining.sets[chosen])
    record = edits.Mine(
        mining.request,
        project.settings.data,
        formulas,
        mining.retained,
        mining.n_candidates,
        mining.generations,
    )
    project = edit_project(project, record, reason)
    is_guided = test_visible and mining.sets[chosen] is not mining.sets[-1]
    for mined in (rule.knock_out for rule in mining.sets[chosen]):
        knock_out = knock_out_for(mined.formula, "decline", project, policy_of(project))
        knock_out = replace(knock_out, segment_columns=mined.segment_columns)
        if knock_out not in policy_of(project).knock_outs:
            project = edit_project(project, edits.SetKnockOut(knock_out), reason, is_guided)
    return project
