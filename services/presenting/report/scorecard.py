"""The report's table of bins, for rules that came from a scorecard."""

from collections.abc import Iterator

from rulegrove.services.methods.scorecard.table import bin_rows, columns_in_use
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.report.blocks import Block, Text, small, subheading
from rulegrove.services.presenting.report.evidence import Evidence
from rulegrove.services.presenting.scorecard import bin_fields, column_fields, describe_scorecard
from rulegrove.services.runtime.phrases import figure

METHOD = (
    "Counts are of training rows. The weight of evidence (WoE) is ln(share of goods / share of "
    "bads), and a bin's points follow from its WoE times the column's coefficient in a logistic "
    "regression, scaled and rounded. A category never seen in training gets 0 points."
)


def scorecard(evidence: Evidence) -> Iterator[Block]:
    front, project = evidence.front, evidence.project
    if front.scorecard is None:
        return
    adopted = project.policy.adopted if project.policy else None
    member = min(adopted.search.member if adopted else project.chosen, len(front.members) - 1)
    rule_set, coefficients = front.members[member].rule_set, front.scorecard.coefficients[member]
    units = ScoreUnits.in_project(rule_set, project)
    yield Text(describe_scorecard(front.scorecard, units))
    if rule_set != evidence.policy.rule_set:
        yield Text("This is the scorecard as fitted. The policy has changed since: see its rules.")
    used = columns_in_use(front.scorecard, rule_set)
    for column in used:
        yield subheading(
            f"{project.dictionary.name(column.column)}: IV {figure(column.information_value)}, "
            f"coefficient {figure(coefficients[column.column], 2)}"
        )
        yield bin_fields(bin_rows(column, rule_set, project.dictionary), units)
    if left_out := [column for column in front.scorecard.columns if column not in used]:
        yield subheading("Columns left out")
        yield column_fields(left_out, rule_set, project.dictionary)
    if by_hand := [c.column for c in used if c.column in front.settings.scorecard.bins]:
        yield Text(f"Bins set by hand: {', '.join(map(project.dictionary.name, by_hand))}.")
    yield small(METHOD)
