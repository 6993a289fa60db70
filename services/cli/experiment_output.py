"""An experiment's result, printed for people or for programs."""

from rulegrove.models.research.experiments import ExperimentResult
from rulegrove.services.cli.output import print_fields, print_json, warn
from rulegrove.services.presenting.experiments import data_set_fields, gap_fields, method_fields
from rulegrove.services.presenting.fields import Fields, changed
from rulegrove.services.presenting.text import markdown_table
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.comparisons import differences_from_leader
from rulegrove.services.research.experiments.conclusions import conclusion, leak_warning
from rulegrove.services.research.experiments.metrics import METRICS
from rulegrove.services.research.experiments.names import method_titles
from rulegrove.services.research.experiments.summary import failure_text, rankings
from rulegrove.services.research.experiments.tables import (
    HOW_COMPARED,
    difference_records,
    file_caption,
    fold_records,
    rule_records,
    summary_records,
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

    def show(fields: Fields) -> None:
        if as_markdown:
            print(markdown_table(fields))
        else:
            print_fields(fields)
        print()

    opening = (result.name, *map(leak_warning, result.files), conclusion(experiment, result))
    print(*filter(None, opening), "", sep="\n")
    for file in result.files:
        print(file_caption(result, file), *file.notes, "", sep="\n")
        in_full = [", ".join(filter(None, (m.method, m.variant))) for m in file.methods]
        show(
            changed(method_fields(file.methods, experiment.table_metrics), "method", values=in_full)
        )
        for method in file.methods:
            if any(method.failures):
                print(f"{method.method}: {failure_text(method)}", end="\n\n")
    for name in ("auc", "accuracy") if len(result.files) > 1 else ():
        show(changed(data_set_fields(result, name), "file", title=METRICS[name].title))
    if gaps := differences_from_leader(result, "auc"):
        print(HOW_COMPARED[sum(bool(file.finished_folds) for file in result.files) > 1], end="\n\n")
        show(gap_fields(gaps, titles))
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
