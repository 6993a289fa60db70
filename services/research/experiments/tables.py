"""An experiment's result as records, tables and files."""

import math
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from rulegrove.models.errors import InputError
from rulegrove.models.research.experiments import ExperimentResult, FileResult, MethodResult
from rulegrove.services.data.tables_out import write_table, write_workbook
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.comparisons import Difference, differences_from_leader
from rulegrove.services.research.experiments.conclusions import conclusion, leak_warning
from rulegrove.services.research.experiments.metrics import METRICS
from rulegrove.services.research.experiments.names import method_titles
from rulegrove.services.research.experiments.summary import failure_text, mean_and_spread, rankings
from rulegrove.services.rules.wording import describe_effect, describe_rule
from rulegrove.services.runtime.files import require_folder
from rulegrove.services.runtime.phrases import counted, listing, quoted
from rulegrove.services.runtime.progress import Progress

COMPARED_METRICS = ("auc", "comparable_accuracy")
HOW_COMPARED = (  # For one file, and for several.
    "Differences are paired fold by fold. Their intervals are widened because the folds share "
    "training rows. Each holds alone: among many, one in twenty is beyond chance by luck.",
    "Differences are paired file by file. Each interval holds alone: among many, one in twenty is "
    "beyond chance by luck.",
)
# In exports these follow "failure", so that the columns of earlier releases keep their places.
LATER_METRICS = ("comparable_accuracy", "declined", "conditions")


def metric_names(result: ExperimentResult) -> list[str]:
    """The experiment's own columns, then whatever else was measured."""
    measured = (
        name
        for file in result.files
        for method in file.methods
        for metrics in method.metrics
        for name in metrics
    )
    return list(dict.fromkeys([*EXPERIMENTS[result.experiment].metrics, *measured]))


def worded(value: float, figure: str) -> str:
    return "" if math.isnan(value) else f"{value:,.{METRICS[figure].decimals}f}"


def mean_with_spread(method: MethodResult, figure: str) -> str:
    return " ± ".join(filter(None, (worded(v, figure) for v in mean_and_spread(method, figure))))


def interval_text(gap: Difference) -> str:
    return "" if math.isnan(gap.low) else f"{gap.low:+.3f} to {gap.high:+.3f}"


def file_caption(result: ExperimentResult, file: FileResult) -> str:
    share, data = EXPERIMENTS[result.experiment].test_share, file.settings.data
    noun = f"random {100 - 100 * share:.0f}:{100 * share:.0f} split" if share else "fold"
    folds, repeats = counted(file.n_folds, noun), result.options.repeats
    if file.finished_folds < file.n_folds:
        folds = f"{file.finished_folds} of {folds}"
    named = {"bad": data.bad, "good": data.good}
    said = [f"{k}: {listing(list(map(quoted, own)), 'or')}" for k, own in named.items() if own]
    bad = f" ({'; '.join(said)})" if said else ""
    folds += f", from {repeats} repeats" * (repeats > 1)
    return (
        f"{file.name}, outcome {quoted(str(data.target))}{bad}, {counted(file.rows, 'row')}. "
        f"Mean ± standard deviation on the held-out rows of {folds}."
    )


def summary_records(result: ExperimentResult) -> list[dict[str, object]]:
    records, names = [], metric_names(result)
    for file in result.files:
        for method in file.methods:
            record: dict[str, object] = {"file": file.name, "method": method.method}
            if method.parameter is not None:
                record[EXPERIMENTS[result.experiment].parameter] = method.parameter
            for name in names:
                record[name], record[f"{name}_sd"] = mean_and_spread(method, name)
            folds = sum(map(bool, method.metrics))
            record |= {"folds": folds, "failure": failure_text(method) or None}
            records.append({**_later_last(record), "variant": method.variant or None})
    return records


def fold_records(result: ExperimentResult) -> list[dict[str, object]]:
    names = metric_names(result)
    return [
        _later_last(
            {
                "file": file.name,
                "method": method.method,
                "fold": fold + 1,
                **{name: metrics.get(name, math.nan) for name in names},
                "failure": method.failures[fold] or None,
            }
        )
        for file in result.files
        for method in file.methods
        for fold, metrics in enumerate(method.metrics)
    ]


def _later_last(record: dict[str, object]) -> dict[str, object]:
    return dict(
        sorted(record.items(), key=lambda item: item[0].removesuffix("_sd") in LATER_METRICS)
    )


def by_data_set(result: ExperimentResult, metric: str) -> pd.DataFrame:
    """Files x methods, as the papers print it, with the mean over the files last."""
    files = [file for file in result.files if file.finished_folds]
    means = [[mean_and_spread(method, metric)[0] for method in file.methods] for file in files]
    titles = list(method_titles(result).values())
    table = pd.DataFrame(means, [file.name for file in files], titles, dtype=float)
    return pd.concat([table, table.mean(skipna=False).to_frame("Mean").T]).dropna(axis=1, how="all")


def difference_records(result: ExperimentResult) -> list[dict[str, object]]:
    return [
        {**asdict(difference), "beyond_chance": difference.is_beyond_chance}
        for metric in COMPARED_METRICS
        for difference in differences_from_leader(result, metric)
    ]


def rule_records(result: ExperimentResult) -> list[dict[str, object]]:
    """The rules of the first fold, each with its held-out hits and precision."""
    return [
        {
            "file": file.name,
            "method": method.method,
            "rule": rule.id,
            "if": describe_rule(rule),
            "then": describe_effect(rule, method.rule_set.combination),
            "hits": record.matched,
            "correct": record.correct,
            "precision": record.precision,
        }
        for file in result.files
        for method in file.methods
        if method.rule_set
        for rule, record in zip(method.rule_set.rules, method.records, strict=False)
    ]


def check_export_path(path: Path) -> None:
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"Results are written as .xlsx or .csv, and {path.name} is neither.")
    require_folder(path)


def export_result(result: ExperimentResult, path: Path, progress: Progress) -> None:
    """A CSV file holds the summary; a workbook also everything else."""
    check_export_path(path)
    summary = pd.DataFrame(summary_records(result))
    if path.suffix.lower() == ".csv":
        write_table(summary, path, progress)
        return
    ranks = [
        (ranking.figure, method, rank, ranking.caption)
        for ranking in rankings(result)
        for method, rank in ranking.mean_ranks.items()
    ]
    experiment = EXPERIMENTS[result.experiment]
    notes = [("", note) for note in (conclusion(experiment, result), *experiment.notes)]
    notes += [(file.name, leak_warning(file)) for file in result.files if file.leaks]
    notes += [(f.name, note) for f in result.files for note in (file_caption(result, f), *f.notes)]
    sheets = {
        "Summary": summary,
        "Folds": pd.DataFrame(fold_records(result)),
        "Ranks": pd.DataFrame(ranks, columns=["figure", "method", "mean_rank", "test"]),
        "Notes": pd.DataFrame(notes, columns=["file", "note"]),
        "Settings": pd.DataFrame(_settings(result), columns=["file", "setting", "value"]),
        "Differences": pd.DataFrame(difference_records(result)),
        "AUC by data set": by_data_set(result, "auc").reset_index(names="file"),
        "Accuracy by data set": by_data_set(result, "accuracy").reset_index(names="file"),
        "Rules": pd.DataFrame(rule_records(result)),
    }
    sheets = {name: sheet for name, sheet in sheets.items() if len(sheet.columns)}
    write_workbook(sheets, path, progress)


def _settings(result: ExperimentResult) -> list[tuple[str, str, str]]:
    described = [("", {"started": f"{result.started:%Y-%m-%d %H:%M %z}", "name": result.name})]
    described.append(("", result.options.model_dump(mode="json")))
    for file in result.files:
        parts = file.settings.model_dump(mode="json", include={"data", *result.depends_on})
        described.append((file.name, {"sha256": file.checksum, **parts}))
    return [
        (name, setting, str(value))
        for name, values in described
        for setting, value in pd.json_normalize(values).iloc[0].items()
    ]
