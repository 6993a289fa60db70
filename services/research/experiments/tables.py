"""An experiment's result as records, tables and files."""

import math
from pathlib import Path

import pandas as pd

from rulegrove.models.errors import InputError
from rulegrove.models.experiments import ExperimentResult, FileResult, MethodResult
from rulegrove.services.data.tables_out import write_table, write_workbook
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.metrics import METRICS
from rulegrove.services.research.experiments.summary import failure_text, mean_and_spread, rankings
from rulegrove.services.runtime.files import require_folder
from rulegrove.services.runtime.phrases import counted, listing, quoted
from rulegrove.services.runtime.progress import Progress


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


def file_caption(result: ExperimentResult, file: FileResult) -> str:
    share, data = EXPERIMENTS[result.experiment].test_share, file.settings.data
    noun = f"random {100 - 100 * share:.0f}:{100 * share:.0f} split" if share else "fold"
    done = "" if file.finished_folds == file.n_folds else f"{file.finished_folds} of "
    named = {"bad": data.bad, "good": data.good}
    said = [f"{k}: {listing(list(map(quoted, own)), 'or')}" for k, own in named.items() if own]
    bad = f" ({'; '.join(said)})" if said else ""
    return (
        f"{file.name}, outcome {quoted(str(data.target))}{bad}, {counted(file.rows, 'row')}. "
        f"Mean ± standard deviation on the held-out rows of {done}{counted(file.n_folds, noun)}."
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
            records.append({**record, "folds": folds, "failure": failure_text(method) or None})
    return records


def fold_records(result: ExperimentResult) -> list[dict[str, object]]:
    names = metric_names(result)
    return [
        {
            "file": file.name,
            "method": method.method,
            "fold": fold + 1,
            **{name: metrics.get(name, math.nan) for name in names},
            "failure": method.failures[fold] or None,
        }
        for file in result.files
        for method in file.methods
        for fold, metrics in enumerate(method.metrics)
    ]


def check_export_path(path: Path) -> None:
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise InputError(f"Results are written as .xlsx or .csv, and {path.name} is neither.")
    require_folder(path)


def export_result(result: ExperimentResult, path: Path, progress: Progress) -> None:
    """A CSV file holds the summary; a workbook also the folds, ranks, notes and settings."""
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
    notes = [("", note) for note in EXPERIMENTS[result.experiment].notes]
    notes += [(f.name, note) for f in result.files for note in (file_caption(result, f), *f.notes)]
    sheets = {
        "Summary": summary,
        "Folds": pd.DataFrame(fold_records(result)),
        "Ranks": pd.DataFrame(ranks, columns=["figure", "method", "mean_rank", "test"]),
        "Notes": pd.DataFrame(notes, columns=["file", "note"]),
        "Settings": pd.DataFrame(_settings(result), columns=["file", "setting", "value"]),
    }
    write_workbook(sheets, path, progress)


def _settings(result: ExperimentResult) -> list[tuple[str, str, str]]:
    described = [("", {"started": f"{result.started:%Y-%m-%d %H:%M %z}"})]
    described.append(("", result.options.model_dump(mode="json")))
    for file in result.files:
        parts = file.settings.model_dump(mode="json", include={"data", *result.depends_on})
        described.append((file.name, {"sha256": file.checksum, **parts}))
    return [
        (name, setting, str(value))
        for name, values in described
        for setting, value in pd.json_normalize(values).iloc[0].items()
    ]
