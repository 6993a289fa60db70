"""The sections on how the rules came about: data, settings, pruning and front."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy as np

from rulegrove.models.bins import NumberBins
from rulegrove.models.dataset import Part
from rulegrove.models.options import Options
from rulegrove.models.settings.pipeline import PRUNER_NAMES
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.models.table import number_label
from rulegrove.models.teachers.forest import PrunedForest
from rulegrove.services.data.metrics import share
from rulegrove.services.data.preparing.weights import weight_column
from rulegrove.services.policy.monitoring.periods import date_column
from rulegrove.services.presenting.fields import Field, Fields, row_fields
from rulegrove.services.presenting.model_part import describe_search
from rulegrove.services.presenting.report.blocks import (
    Block,
    Bullets,
    Charts,
    Facts,
    Text,
    small,
    subheading,
)
from rulegrove.services.presenting.report.charts import (
    BLUE,
    FULL_WIDTH,
    GREY,
    ORANGE,
    TEAL,
    Axis,
    Series,
    plot,
)
from rulegrove.services.presenting.report.evidence import Evidence
from rulegrove.services.presenting.report.vintages import (
    describe_dates,
    describe_split,
)
from rulegrove.services.rules.front_view import MEASURE_NAMES, front_view, is_estimated
from rulegrove.services.rules.wording import describe_size
from rulegrove.services.runtime.libraries import library_versions
from rulegrove.services.runtime.phrases import counted, figure, listing, percent, quoted, whole

PART_TITLES = {
    Part.TRAINING: "Training",
    Part.UNDERSAMPLED: "Training, unused after balancing",
    Part.TEST: "Test (held out)",
}


def data(evidence: Evidence) -> Iterator[Block]:
    table, dataset = evidence.project.table, evidence.front.dataset
    settings, rows = dataset.settings, len(table) + table.rows_removed
    n_columns = len(table.columns) - len(table.derived)
    codes = [
        f"{bins.column}: {', '.join(map(number_label, bins.special_codes))}"
        for bins in dataset.bins
        if isinstance(bins, NumberBins) and bins.special_codes
    ]
    outcomes = {"Classes": listing([*map(quoted, dataset.classes)])} if dataset.classes else {}
    if dataset.has_two_classes:
        outcomes = {
            "Bad": listing([*map(quoted, settings.bad)], "or"),
            "Good": listing([*map(quoted, settings.good)], "or") or "every other value",
        }
    optional = {
        "Special codes": "; ".join(codes),
        "Derived columns": "; ".join(map(str, settings.derived)),
        "Row filter": settings.where,
        "Weight": weight_column(settings),
    }
    yield Facts(
        [
            (
                "File",
                f"{table.name}: {counted(rows, 'row')}, {counted(n_columns, 'column')}",
            ),
            ("SHA-256", table.checksum or "not recorded"),
            ("Outcome", str(settings.target)),
            *outcomes.items(),
            ("Test rows", describe_split(evidence)),
            (f"Columns offered ({len(dataset.columns)})", ", ".join(dataset.columns)),
            *((title, text) for title, text in optional.items() if text),
        ]
    )
    if len(table):
        yield _parts(evidence)
    yield subheading("Exclusions")
    by_reason: dict[str, list[str]] = {}
    for left_out in dataset.columns_left_out:
        leak = evidence.leaks.get(left_out.column)
        reason = f"Suspected leak: {leak}" if leak else left_out.reason
        by_reason.setdefault(reason, []).append(left_out.column)
    excluded = [(counted(gone.rows, "row"), gone.reason) for gone in dataset.rows_left_out]
    excluded += [(", ".join(names), reason) for reason, names in sorted(by_reason.items())]
    if excluded:
        yield row_fields(["Rows or columns left out", "Why"], excluded)
    else:
        yield Text("No row or column was left out.")
    if table.notes:
        yield subheading("Noted when the file was read")
        yield Bullets(table.notes)


def settings(evidence: Evidence) -> Iterator[Block]:
    used = evidence.project.settings
    of_model: dict[TeacherKind, dict[str, Options]] = {
        TeacherKind.FOREST: {"Forest": used.forest, "Pruning": used.pruning},
        TeacherKind.BOOSTED: {"Boosting": used.teacher.boosting},
        TeacherKind.FUZZY: {"Fuzzy forest": used.teacher.fuzzy},
    }
    moved = "risk" if used.data.bad else "prediction"
    if not used.data.bad:
        del of_model[TeacherKind.FOREST]["Pruning"]
    steps = {"Data": used.data, **of_model.get(used.teacher.kind, {}), "Rules": used.rules}
    rows = [row for name, options in steps.items() for row in _settings(name, options)]
    rows += _settings("Search", getattr(used.rules, used.rules.method))
    half = (len(rows) + 1) // 2
    pairs = zip_longest(rows[:half], rows[half:], fillvalue=("", ""))
    yield row_fields(["Setting", "Value"] * 2, [[*left, *right] for left, right in pairs])
    if directions := used.rules.directions:
        held = [f"a higher {name} only {way} the {moved}" for name, way in directions.items()]
        yield Text(f"The search was told that {listing(held)}.")
    for name in used.rules.may_turn:
        yield Text(f"The search was told that the {moved} may turn once along {name}.")
    for name, cuts in used.data.cuts.items():
        yield Text(
            f"The thresholds of {name} were fixed at {listing(list(map(number_label, cuts)))}."
        )
    for name, step in used.data.rounding.items():
        yield Text(f"The thresholds of {name} were held to multiples of {number_label(step)}.")
    for name, order in used.data.category_orders.items():
        if order:
            yield Text(f"The categories of {name} were given the order {listing(order)}.")
    libraries = ", ".join(f"{name} {version}" for name, version in library_versions().items())
    yield small(f"* Not the default. This report was made with {libraries}.")


def pruning(evidence: Evidence) -> Iterator[Block]:
    pruned = evidence.front.teacher
    if not isinstance(pruned, PrunedForest):
        return
    kept, sizes = pruned.n_kept, np.arange(1, len(pruned.order) + 1)
    reached = f"{figure(pruned.training_auc[kept - 1])} on training rows"
    if pruned.test_auc:
        reached += f" and {figure(pruned.test_auc[kept - 1])} on test rows"
    yield Text(
        f"The {PRUNER_NAMES[pruned.settings.pruner]} pruner kept {kept:,} of "
        f"{counted(pruned.forest.trees.n_trees, 'tree')}, using training rows only. "
        f"Together they reach an AUC of {reached}."
    )
    series = [Series("Training rows", sizes, pruned.training_auc, GREY)]
    if pruned.test_auc:
        series.append(Series("Test rows", sizes, pruned.test_auc, BLUE))
    series.append(Series("Kept", [kept], [pruned.training_auc[kept - 1]], TEAL, "ring"))
    trees = Axis("Trees, in the pruner's order", is_whole=True)
    yield Charts([plot("AUC as trees are added", trees, Axis("AUC"), series, FULL_WIDTH)])


def front(evidence: Evidence) -> Iterator[Block]:
    found, taken = evidence.front, evidence.project.adopted_rules
    chosen = next((member for member in found.members if member.rule_set == taken), None)
    text = describe_search(found)
    view = front_view(found)
    sizes, aucs = view.sizes, view.measures
    series = [Series("Rule sets on the front", sizes, aucs, BLUE, "dots")]
    if chosen is not None:
        size = describe_size(taken)
        if chosen is found.members[found.default]:
            text += f" The one taken has {size}; it is the default, picked on training rows."
        else:
            text += f" The one taken has {size}; it is the user's own choice."
        place = found.members.index(chosen)
        series.append(Series("Taken", [sizes[place]], [aucs[place]], ORANGE, "ring"))
    if is_estimated(found):
        measure = MEASURE_NAMES[found.dataset.task]
        text += f" The {measure} is estimated by cross-validation within the training rows."
    yield Text(text)
    axes = Axis(view.size_title, is_whole=True), Axis(view.measure_title)
    yield Charts([plot("Size against accuracy", *axes, series, FULL_WIDTH)])
    yield from map(small, found.notes)


def _parts(evidence: Evidence) -> Fields:
    dataset, dates = (
        evidence.front.dataset,
        date_column(evidence.project),
    )
    present = [part for part in PART_TITLES if (dataset.parts == part).any()]
    masks, bad = [dataset.parts == part for part in present], dataset.outcome == 1
    fields = [Field("Part", [PART_TITLES[part] for part in present])]
    if dates:
        values = evidence.project.table.frame[dates]
        fields.append(Field("Dates", [describe_dates(values[rows]) for rows in masks]))
    fields.append(Field("Rows", [rows.sum() for rows in masks], whole))
    if not dataset.has_two_classes:
        return fields
    rate = "Bad rate" if dataset.weights is None else "Bad rate, weighted"
    return [
        *fields,
        Field("Bad", [bad[rows].sum() for rows in masks], whole),
        Field(rate, [share(bad, dataset.weights, rows) for rows in masks], percent),
    ]


def _settings(step: str, options: Options) -> Iterator[tuple[str, str]]:
    """Those that the window's forms show, worded as there."""
    for name, field in type(options).model_fields.items():
        extra: Any = field.json_schema_extra
        if field.title and extra:
            value = getattr(options, name)
            plain = ("no", "yes")[value] if isinstance(value, bool) else str(value)
            mark = "" if value == field.default else " *"
            yield f"{step}: {field.title}", extra["labels"].get(value, plain) + mark
