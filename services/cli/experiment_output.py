"""An experiment's result, printed for people or for programs."""

from collections.abc import Sequence

from rulegrove.models.research.experiments import ExperimentResult
from rulegrove.services.cli.output import print_json, print_table, warn
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.comparisons import differences_from_leader
from rulegrove.services.research.experiments.conclusions import conclusion, leak_warning
from rulegrove.services.research.experiments.metrics import METRICS
from rulegrove.services.research.experiments.names import method_titles
from rulegrove.services.research.experiments.summary import failure_text, rankings
from rulegrove.services.research.experiments.tables import (
    HOW_COMPARED,
    by_data_set,
    difference_records,
    file_caption,
    fold_records,
    interval_text,
    mean_with_spread,
    rule_records,
    summary_records,
    worded,
)


def print_as_json(result: ExperimentResult) -> None:
    experiment = EXPERIMENTS[result.experiment]
    shown = ("name", "rows", "n_folds", "finished_folds", "notes", "detail", "leaks")
    print_json(
        {
            "experiment": result.experiment,
            "results": summary_records(result),
            "ranks": rankings(result),
            "folds": fold_records(result),
            "files": [{name: getattr(file, name) for name in shown} for file in result.files],
            "notes": experiment.notes,
            "name": result.name,
            "conclusion": conclusion(experiment, result),
            "differences": difference_records(result),
            "rules": rule_records(result),
        }
    )


def print_as_text(result: ExperimentResult, as_markdown: bool) -> None:
    experiment, titles = EXPERIMENTS[result.experiment], method_titles(result)

    def show(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        (_markdown if as_markdown else print_table)(headers, rows)
        print()

    opening = (result.name, *map(leak_warning, result.files), conclusion(experiment, result))
    print(*filter(None, opening), "", sep="\n")
    names = experiment.table_metrics
    for file in result.files:
        print(file_caption(result, file), *file.notes, "", sep="\n")
        show(
            ["Method", *(METRICS[name].title for name in names)],
            [
                [
                    ", ".join(filter(None, (m.method, m.variant))),
                    *(mean_with_spread(m, name) for name in names),
                ]
                for m in file.methods
            ],
        )
        for method in file.methods:
            if any(method.failures):
                print(f"{method.method}: {failure_text(method)}", end="\n\n")
    for name in ("auc", "accuracy") if len(result.files) > 1 else ():
        table = by_data_set(result, name)
        rows = [
            [file, *(worded(value, name) for value in means)] for file, *means in table.itertuples()
        ]
        show([METRICS[name].title, *table.columns], rows)
    if gaps := differences_from_leader(result, "auc"):
        print(HOW_COMPARED[sum(bool(file.finished_folds) for file in result.files) > 1], end="\n\n")
        show(
            [
                "Method",
                f"AUC less that of {titles[gaps[0].other]}",
                "95% interval",
                "Beyond chance",
            ],
            [
                [
                    titles[g.method],
                    f"{g.difference:+.3f}",
                    interval_text(g),
                    "yes" if g.is_beyond_chance else "no",
                ]
                for g in gaps
            ],
        )
    for ranking in rankings(result):
        ranks = sorted(ranking.mean_ranks.items(), key=lambda pair: pair[1])
        print(ranking.caption)
        print("  " + "; ".join(f"{titles[name]}: {rank:.2f}" for name, rank in ranks), end="\n\n")
    for note in experiment.notes:
        print(note)


def warn_of_leaks(result: ExperimentResult) -> None:
    for file in result.files:
        for name, reason in file.leaks.items():
            warn(
                f'{file.name}: "{name}" may leak the outcome: {reason}. '
                "See --drop, --drop-leaks and --use."
            )


def _markdown(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (headers, ["---"] * len(headers), *rows):
        print(f"| {' | '.join(row)} |")
