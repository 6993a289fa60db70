"""A policy as text for the terminal, and as JSON."""

from dataclasses import asdict

from rulegrove.models.metrics import Rows
from rulegrove.models.project import Project
from rulegrove.services.cli.mining_summary import print_mining
from rulegrove.services.cli.output import print_fields
from rulegrove.services.cli.policy_views import plain_grade, plain_group, print_terms
from rulegrove.services.cli.sheet import print_sheet
from rulegrove.services.policy.adjusting.curves import (
    amount_column,
    approval_curve,
    decision_groups,
    policy_counts,
)
from rulegrove.services.policy.adjusting.editing import policy_of
from rulegrove.services.policy.adjusting.grading import grade_records
from rulegrove.services.policy.adjusting.samples import Sample, project_samples
from rulegrove.services.policy.adjusting.waterfall import knock_out_waterfall
from rulegrove.services.policy.deciding.deployed import working_policy
from rulegrove.services.policy.deciding.knock_outs import describe_knock_out
from rulegrove.services.policy.deciding.readiness import (
    estimated_columns,
    reason_cautions,
    unworded_reasons,
)
from rulegrove.services.policy.deciding.score_units import ScoreUnits, describe_economics
from rulegrove.services.policy.mining.mine import Mining
from rulegrove.services.presenting.decisions import (
    profit_fields,
    waterfall_fields,
)
from rulegrove.services.presenting.mining import MinedView
from rulegrove.services.presenting.policy import policy_outcome


def print_policy(project: Project, suggestions: Mining | None = None) -> None:
    policy, samples = policy_of(project), _samples(project)
    for sample in samples:
        print(policy_outcome(policy, sample))
    units = ScoreUnits.of(policy)
    if samples:
        print()
    print_sheet(project)
    print(f"\nReasons are measured against {policy.reference.phrase}.")
    for caution in reason_cautions(working_policy(project)):
        print(caution)
    for sample in samples:
        print(f"\nOn {sample.part.phrase}:")
        print_fields(waterfall_fields(knock_out_waterfall(policy, sample)))
    if policy.economics and samples:
        curve = approval_curve(policy_counts(policy, samples[0], amount_column(project)))
        print(f"\n{describe_economics(policy.economics)} On {samples[0].part.phrase}:")
        print_fields(profit_fields(curve, policy.cutoffs, policy.economics, units))
    print_terms(project, samples)
    if suggestions:
        print("\nSuggested knock-outs:")
        print_mining(project, suggestions)


def policy_document(project: Project, suggestions: Mining | None = None) -> dict[str, object]:
    policy, working = policy_of(project), working_policy(project)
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
        "reasons_against": policy.reference,
        "unworded_reasons": unworded_reasons(working),
        "approximate_reasons": estimated_columns(working),
        "grades": working.grades,
        "outputs": [{"name": output.name, "formula": output.formula} for output in policy.outputs],
    }
    for sample in _samples(project):
        counts = policy_counts(policy, sample, amount_column(project))
        profit = policy.economics and approval_curve(counts).profit_at(cutoffs, policy.economics)
        document[sample.part] = {
            **{group.name: plain_group(group) for group in decision_groups(counts, cutoffs)},
            "profit": profit,
            "grades": list(map(plain_grade, grade_records(policy, sample))),
            "waterfall": [
                {"knock_out": step.knock_out and step.knock_out.id, "decision": step.decision}
                | plain_group(step.stopped)
                for step in knock_out_waterfall(policy, sample)
            ],
        }
    if suggestions:
        document["suggestions"] = _suggested(project, suggestions) if suggestions.sets else []
    return document


def _suggested(project: Project, mining: Mining) -> list[dict[str, object]]:
    view = MinedView.of(project, mining, -1)
    return [
        {"formula": knock_out.formula, "decision": knock_out.decision} | plain_group(group)
        for knock_out, group in zip(view.knock_outs, view.records[Rows.TRAINING].rules, strict=True)
    ]


def _samples(project: Project) -> list[Sample]:
    if not len(project.table):
        return []
    samples = project_samples(project.table, policy_of(project).front.dataset)
    return [samples[name] for name in (Rows.TRAINING, Rows.TEST) if name in samples]
