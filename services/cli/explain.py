"""The explain command: one view of a saved project's model."""

from argparse import Namespace
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from rulegrove.models.errors import InputError
from rulegrove.services.cli.output import print_fields, print_json
from rulegrove.services.presenting.fields import Field, Fields, changed, count_rows

if TYPE_CHECKING:
    from rulegrove.models.project import Project
    from rulegrove.models.teachers.teacher import Model

# What --json prints, and for people a sentence and tables.
Answer = tuple[Mapping[str, object], str, list[Fields]]


def register(commands: Any) -> None:
    parser = commands.add_parser("explain", help="explain the model, or its output for one row")
    parser.add_argument("project", type=Path, metavar="P.grove")
    view = parser.add_argument_group("what to explain").add_mutually_exclusive_group(required=True)
    switch: dict[str, Any] = {"action": "store_const", "const": True}
    view.add_argument("--row", type=int, metavar="N", help="contributions for row N, from 0")
    view.add_argument("--importance", **switch, help="permutation importance")
    view.add_argument("--drop-useless", **switch, help="compare with a forest of fewer columns")
    view.add_argument("--confidence", **switch, help="the rows on which the trees differ most")
    view.add_argument("--dependence", metavar="COL", help="partial dependence on a column")
    view.add_argument("--disagreement", **switch, help="where rules and model differ")
    add = parser.add_argument
    add("--class", dest="label", metavar="LABEL", help="the class, for --row and --dependence")
    add("--repeats", type=int, metavar="N", help="shuffles per column (5)")
    add("--loss", choices=("mse", "rmse", "r2"), help="the importance's measure for a number (mse)")
    add("--threshold", type=float, metavar="X", help="the highest useless importance (0)")
    add("--level", type=float, metavar="PERCENT", help="of the trees between low and high (95)")
    add("--all-rows", action="store_true", help="confidence for all rows, not only test rows")
    add("--group-by", metavar="COL", help="also give the mean confidence by this column")
    add("--top", type=int, default=20, metavar="N", help="how many rows to list (20); 0 for all")
    add("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from rulegrove.services.projects.grove import open_project
    from rulegrove.services.teachers.explaining.scope import require_rows

    if options.top < 0:
        raise InputError("--top takes a number of rows, or 0 for all.")
    project = open_project(options.project)
    if project.model is None:
        raise InputError(f"{options.project.name} has no model yet. Train one first.")
    if not project.model.is_current(project.settings):
        raise InputError("The settings have changed since the model was trained. Train it again.")
    require_rows(project.model.dataset)
    view = next(view for name, view in VIEWS.items() if getattr(options, name) is not None)
    record, sentence, tables = view(project, project.model, options)
    if options.json:
        print_json(record)
        return
    print(sentence)
    for fields in filter(count_rows, tables):
        print()
        print_fields(fields)


def _contributions(project: "Project", forest: "Model", options: Namespace) -> Answer:
    from rulegrove.services.cli.fuzzy_case import explain_fuzzy_row
    from rulegrove.services.presenting.explanations import rounded
    from rulegrove.services.teachers.explaining.contributions import explain_case
    from rulegrove.services.teachers.explaining.scope import NOT_CAUSES
    from rulegrove.services.teachers.fuzzy.model import fuzzy_model_of

    row, last, classes = options.row, len(project.table) - 1, forest.dataset.classes
    if not 0 <= row <= last:
        raise InputError(f"There is no row {row}. Rows are counted from 0 to {last}.")
    if fuzzy := fuzzy_model_of(forest):
        return explain_fuzzy_row(fuzzy, project.table, row)
    case = explain_case(forest, project.table.frame.iloc[[row]], _output(forest, options))
    record = {
        "row": row,
        "class": classes[case.output] if classes else None,
        "bias": case.bias,
        "contributions": {term.column: term.amount for term in case.terms},
        "prediction": case.prediction,
        "values": {term.column: project.table.frame.at[row, term.column] for term in case.terms},
        "probabilities": dict(zip(classes, case.outputs, strict=True)) if classes else None,
        "unit": "log_odds" if case.is_log_odds else "probability" if classes else "target",
    }
    sentence = (
        f"Row {row}. {case.output_name}: {rounded(case.prediction)}, which is the bias of "
        f"{rounded(case.bias)} plus these contributions. {NOT_CAUSES}"
    )
    amounts = [term.amount for term in case.terms]
    text = partial(rounded, scale=max(map(abs, amounts), default=0))
    fields = [
        Field("Column", [term.column for term in case.terms]),
        Field("Value", [term.value for term in case.terms]),
        Field("Contribution", amounts, text),
    ]
    return record, sentence, [fields]


def _importance(project: "Project", forest: "Model", options: Namespace) -> Answer:
    from rulegrove.services.presenting.explanation_fields import importance_fields
    from rulegrove.services.presenting.explanations import describe_importance
    from rulegrove.services.runtime.progress import Progress
    from rulegrove.services.teachers.explaining.importance import permutation_importance

    found = permutation_importance(forest, Progress(), _importance_settings(options), project.table)
    record = {
        "rows_used": found.rows_used,
        "loss": found.loss,
        "benchmark": found.benchmark,
        "importance": found.columns,
    }
    return record, describe_importance(found), [importance_fields(found)]


def _drop_useless(project: "Project", forest: "Model", options: Namespace) -> Answer:
    from rulegrove.services.presenting.explanation_fields import reduction_fields
    from rulegrove.services.presenting.explanations import describe_reduction
    from rulegrove.services.runtime.progress import Progress
    from rulegrove.services.teachers.explaining.reduction import drop_useless_columns

    found = drop_useless_columns(project.table, forest, _importance_settings(options), Progress())
    record = {name: getattr(found, name) for name in ("rows_used", "dropped", "notes")}
    record["figures"] = found.metrics
    return record, describe_reduction(found), [reduction_fields(found)]


def _confidence(project: "Project", forest: "Model", options: Namespace) -> Answer:
    from rulegrove.models.teachers.explanations import ConfidenceSettings
    from rulegrove.services.data.preparing.outcome import require_column
    from rulegrove.services.presenting.explanation_fields import (
        confidence_fields,
        confidence_group_fields,
    )
    from rulegrove.services.presenting.explanations import describe_confidence
    from rulegrove.services.runtime.progress import Progress
    from rulegrove.services.teachers.explaining import confidence

    column = options.group_by and require_column(project.table, options.group_by).name
    settings = ConfidenceSettings(
        **_given(level=options.level, rows="all" if options.all_rows else None)
    )
    found = confidence.tree_spread(forest, settings, Progress())
    tables = [_top(confidence_fields(found, first_row=0), options)]
    record = {
        "rows_used": found.rows_used,
        "level": settings.level,
        "ranked_by": found.ranking,
        "share_inside": confidence.share_inside(found),
        "rows": _records(_top(confidence_fields(found, first_row=0, in_full=True), options)),
    }
    if column:
        groups = confidence.confidence_by_group(found, project.table.frame[column])
        tables.append(confidence_group_fields(found, groups))
        record["groups"] = _records(tables[1])
    return record, describe_confidence(found), tables


def _dependence(project: "Project", forest: "Model", options: Namespace) -> Answer:
    from rulegrove.services.presenting.explanation_fields import dependence_fields
    from rulegrove.services.presenting.explanations import describe_dependence
    from rulegrove.services.runtime.progress import Progress
    from rulegrove.services.teachers.explaining.dependence import partial_dependence
    from rulegrove.services.teachers.explaining.scope import rules_of

    output, rules = _output(forest, options), rules_of(project, forest)
    found = partial_dependence(project.table, forest, options.dependence, Progress(), output, rules)
    record = {
        "column": found.column,
        "class": forest.dataset.classes[found.output] if found.is_probability else None,
        "rows_used": found.rows_used,
        "points": found.points,
        "data": found.bands,
    }
    return record, f"{found.output_name}. {describe_dependence(found)}", [dependence_fields(found)]


def _disagreement(project: "Project", forest: "Model", options: Namespace) -> Answer:
    from rulegrove.services.presenting.explanation_fields import (
        differing_row_fields,
        segment_fields,
    )
    from rulegrove.services.presenting.explanations import describe_disagreement
    from rulegrove.services.runtime.progress import Progress
    from rulegrove.services.teachers.explaining import disagreement
    from rulegrove.services.teachers.explaining.scope import rules_of

    found = disagreement.find_disagreement(project.table, rules_of(project, forest), Progress())
    segments, rows = segment_fields(found), _top(differing_row_fields(found, first_row=0), options)
    decliners = ["forest only" if flags else "rules only" for flags in found.forest_flags]
    record = {
        "rows_used": found.rows_used,
        "agreement": found.decisions.accuracy,
        "flagged_by_forest_only": found.decisions.false_negatives,
        "flagged_by_rules_only": found.decisions.false_positives,
        "segments": [
            {"text": text, **asdict(segment)}
            for text, segment in zip(segments[0].values, found.segments, strict=True)
        ],
        "rows": _records(_top(changed(rows, "flagged_by", values=decliners), options)),
    }
    if not found.rule_set.decides:
        del record["flagged_by_forest_only"], record["flagged_by_rules_only"]
    return record, describe_disagreement(found), [segments, rows]


VIEWS: dict[str, Callable[["Project", "Model", Namespace], Answer]] = {
    "row": _contributions,
    "importance": _importance,
    "drop_useless": _drop_useless,
    "confidence": _confidence,
    "dependence": _dependence,
    "disagreement": _disagreement,
}


def _output(forest: "Model", options: Namespace) -> int | None:
    from rulegrove.services.teachers.explaining.scope import find_class

    return None if options.label is None else find_class(forest.dataset, options.label)


def _importance_settings(options: Namespace) -> Any:
    from rulegrove.models.teachers.explanations import ImportanceSettings

    return ImportanceSettings(
        **_given(
            repeats=options.repeats, number_loss=options.loss, drop_threshold=options.threshold
        )
    )


def _given(**flags: object) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def _top(fields: Fields, options: Namespace) -> Fields:
    return [replace(field, values=field.array[: options.top or None]) for field in fields]


def _records(fields: Fields) -> object:
    return pd.DataFrame({field.id: field.array for field in fields}).to_dict("records")
