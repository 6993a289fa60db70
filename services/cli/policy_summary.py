"""A policy as text for the terminal, and as JSON."""

import math
from dataclasses import asdict

from rulegrove.models.metrics import Rows
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.services.cli.output import print_table
from rulegrove.services.policy.adjusting.curves import (
    Group,
    amount_column,
    approval_curve,
    decision_groups,
    policy_counts,
)
from rulegrove.services.policy.adjusting.editing import policy_of
from rulegrove.services.policy.adjusting.samples import Sample, project_samples
from rulegrove.services.policy.adjusting.suggestions import Suggestion
from rulegrove.services.policy.adjusting.summary import (
    describe_profit,
    policy_outcome,
    policy_summary,
)
from rulegrove.services.policy.adjusting.waterfall import WaterfallStep, knock_out_waterfall
from rulegrove.services.policy.deciding.knock_outs import describe_knock_out
from rulegrove.services.policy.deciding.score_units import ScoreUnits, describe_economics
from rulegrove.services.rules.wording import describe_rule
from rulegrove.services.runtime.phrases import percent, whole

PROFIT_SHARES = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)


def print_policy(project: Project, suggestions: list[Suggestion] | None = None) -> None:
    policy, samples = policy_of(project), _samples(project)
    for sample in samples:
        print(policy_outcome(policy, sample))
    print(*[""] * bool(samples), *policy_summary(project), "", sep="\n")
    units = ScoreUnits.of(policy)
    for rule in policy.rule_set.active:
        effect = units.describe_effect(rule)
        print(f"{rule.id:<5} IF {describe_rule(rule, project.dictionary)} THEN {effect}")
    for sample in samples:
        print()
        print_table(
            [f"On {sample.part.phrase}", "Decision", "Rows", "Share", "Bad rate"],
            [_step_cells(step) for step in knock_out_waterfall(policy, sample)],
        )
    if policy.economics and samples:
        _print_profit(project, policy, samples[0])
    if suggestions is not None:
        _print_suggestions(suggestions)


def policy_document(project: Project, suggestions: list[Suggestion] | None = None) -> object:
    policy = policy_of(project)
    units, cutoffs = ScoreUnits.of(policy), policy.cutoffs
    document: dict[str, object] = {
        "knock_outs": [
            {
                **asdict(knock_out),
                "columns": [column.name for column in knock_out.columns],
                "text": describe_knock_out(knock_out, project.dictionary),
            }
            for knock_out in policy.knock_outs
        ],
        "cutoffs": cutoffs,
        "scale": units.scale,
        "scaled_cutoffs": units.scale
        and {
            "approve_from": units.cutoff_value(cutoffs.refer_above),
            "decline_below": units.cutoff_value(cutoffs.decline_above),
        },
        "economics": policy.economics,
        "dictionary": project.dictionary.entries,
        "training": None,
        "test": None,
    }
    for sample in _samples(project):
        counts = policy_counts(policy, sample, amount_column(project))
        profit = policy.economics and approval_curve(counts).profit_at(cutoffs, policy.economics)
        document[sample.part] = {
            **{group.name: _metrics(group) for group in decision_groups(counts, cutoffs)},
            "profit": profit,
            "waterfall": [
                {"knock_out": step.knock_out and step.knock_out.id, "decision": step.decision}
                | _metrics(step.stopped)
                for step in knock_out_waterfall(policy, sample)
            ],
        }
    if suggestions is not None:
        document["suggestions"] = [
            {"formula": one.knock_out.formula, "decision": one.knock_out.decision}
            | _metrics(one.matched)
            for one in suggestions
        ]
    return document


def _samples(project: Project) -> list[Sample]:
    if not len(project.table):
        return []
    samples = project_samples(project.table, policy_of(project).front.dataset)
    return [samples[name] for name in (Rows.TRAINING, Rows.TEST) if name in samples]


def _metrics(group: Group) -> dict[str, object]:
    return {"rows": group.rows, "share": group.share, "bad_rate": group.bad_rate}


def _cells(group: Group) -> list[str]:
    return [whole(group.rows), percent(group.share), percent(group.bad_rate)]


def _step_cells(step: WaterfallStep) -> list[str]:
    name = "All others" if step.decision == "approve" else "Cut-off"
    if step.knock_out:
        name = step.knock_out.id if step.knock_out.enabled else f"{step.knock_out.id} (off)"
    return [name, step.decision, *_cells(step.stopped)]


def _print_profit(project: Project, policy: Policy, sample: Sample) -> None:
    assert policy.economics is not None
    curve = approval_curve(policy_counts(policy, sample, amount_column(project)))
    units, profits = ScoreUnits.of(policy), curve.profit(policy.economics)
    now, best = curve.place_of(policy.cutoffs.refer_above), int(profits.argmax())
    places = {curve.place_of(curve.cutoff_near(share)) for share in PROFIT_SHARES}
    print(f"\n{describe_economics(policy.economics)} On {sample.part.phrase}:")
    print_table(
        ["Cut-off", "Approved", "Bad rate", "Expected profit", ""],
        [
            [
                units.text(curve.scores[place]),
                percent(curve.approval_rate[place]),
                percent(curve.bad_rate[place]),
                describe_profit(profits[place], not math.isnan(curve.loss_rate[-1])),
                ", ".join(["now"] * (place == now) + ["highest"] * (place == best)),
            ]
            for place in sorted({*places, now, best} - {-1})
        ],
    )


def _print_suggestions(suggestions: list[Suggestion]) -> None:
    if not suggestions:
        print("\nNo short condition has a bad rate high enough for a further knock-out.")
        return
    print()
    print_table(
        ["Suggested, on training rows", "Rows", "Share", "Bad rate", "Approved now"],
        [
            [
                f"{one.knock_out.decision} if {one.knock_out.formula}",
                *_cells(one.matched),
                whole(one.approved_now.rows),
            ]
            for one in suggestions
        ],
    )
