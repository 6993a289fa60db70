"""The experiment command: compare methods on shared folds."""

import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rulegrove.models.errors import InputError
from rulegrove.models.experiments import ExperimentResult
from rulegrove.services.cli.data_options import add_data_options
from rulegrove.services.cli.output import print_json, print_table
from rulegrove.services.cli.read_options import add_read_options
from rulegrove.services.runtime.files import refuse_overwriting
from rulegrove.services.runtime.progress import Progress

NAMES = ("pruners", "baselines", "phi", "fuzzy", "svm")


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "experiment",
        help="compare methods on shared folds",
        description="Compare methods on shared folds of one or more files. Every row takes part, "
        "unless --holdout or --split-by holds some out. Ctrl+C keeps the finished folds.",
        epilog="With several files, a flag that names a column or a value applies to each file "
        "that has it, and FILE:VALUE confines it to one. Given once per file, --target (and then "
        "--bad) is taken in the files' order.",
        conflict_handler="resolve",
    )
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("data", type=Path, nargs="+", metavar="DATA")
    add_data_options(parser)
    parser.add_argument(
        "--target", action="append", required=True, metavar="COL", help="the outcome column"
    )
    parser.add_argument("--folds", type=int, metavar="N", help="default: as in the paper")
    parser.add_argument(
        "--method", action="append", default=[], metavar="NAME", help="run only this; repeatable"
    )
    parser.add_argument("--max-rows", type=int, metavar="N", help="draw so many rows of each file")
    parser.add_argument("--shuffle-labels", action="store_true", help="AUC should then be near 0.5")
    parser.add_argument("--quick", action="store_true", help="a small trial run, not a measurement")
    parser.add_argument("--out", type=Path, metavar="FILE", help="also write .xlsx or .csv")
    style = parser.add_mutually_exclusive_group()
    style.add_argument("--json", action="store_true", help="print JSON")
    style.add_argument("--markdown", action="store_true", help="print Markdown tables")
    add_read_options(parser)
    parser.set_defaults(run=run)


def run(options: Namespace) -> None:
    from rulegrove.services.cli.experiment_options import experiment_settings, read_sources
    from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
    from rulegrove.services.research.experiments.runner import run_experiment
    from rulegrove.services.research.experiments.tables import check_export_path, export_result

    experiment = EXPERIMENTS[options.name]
    settings = experiment_settings(experiment, options)
    if options.out:
        check_export_path(options.out)
        for path in options.data:
            refuse_overwriting(path, options.out)
    sources = read_sources(options)
    with _interruptible() as progress:
        result = run_experiment(experiment, sources, settings, progress)
    if options.json:
        _print_as_json(result)
    else:
        _print_as_text(result, options.markdown)
    if options.out:
        export_result(result, options.out, Progress())
    methods = [method for file in result.files for method in file.methods]
    if not any(any(method.metrics) for method in methods):
        reasons = (reason for method in methods for reason in method.failures)
        raise InputError(f"No method finished a fold. {next(reasons, 'The run was interrupted.')}")


@contextmanager
def _interruptible() -> Iterator[Progress]:
    """Ctrl+C cancels the run as the window's button does, and a terminal sees how far it is."""
    progress = Progress(_show_activity)
    is_main = threading.current_thread() is threading.main_thread()
    earlier = signal.signal(signal.SIGINT, lambda *_: progress.cancel()) if is_main else None
    try:
        yield progress
    finally:
        _show_activity("")
        if earlier is not None:
            signal.signal(signal.SIGINT, earlier)


def _show_activity(activity: str, *_: int) -> None:
    if sys.stderr and sys.stderr.isatty():
        print(f"{activity:79.79}", end="\r", file=sys.stderr, flush=True)


def _print_as_json(result: ExperimentResult) -> None:
    from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
    from rulegrove.services.research.experiments.summary import rankings
    from rulegrove.services.research.experiments.tables import fold_records, summary_records

    shown = ("name", "rows", "n_folds", "finished_folds", "notes", "detail")
    print_json(
        {
            "experiment": result.experiment,
            "results": summary_records(result),
            "ranks": rankings(result),
            "folds": fold_records(result),
            "files": [{name: getattr(file, name) for name in shown} for file in result.files],
            "notes": EXPERIMENTS[result.experiment].notes,
        }
    )


def _print_as_text(result: ExperimentResult, as_markdown: bool) -> None:
    from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
    from rulegrove.services.research.experiments.metrics import METRICS
    from rulegrove.services.research.experiments.summary import failure_text, rankings
    from rulegrove.services.research.experiments.tables import file_caption, mean_with_spread

    experiment, show = EXPERIMENTS[result.experiment], _markdown if as_markdown else print_table
    for file in result.files:
        print(file_caption(result, file), *file.notes, "", sep="\n")
        show(
            ["Method", *(METRICS[name].title for name in experiment.metrics)],
            [
                [method.method, *(mean_with_spread(method, name) for name in experiment.metrics)]
                for method in file.methods
            ],
        )
        failures = [f"{m.method}: {failure_text(m)}" for m in file.methods if any(m.failures)]
        print(*failures, "", sep="\n")
    for ranking in rankings(result):
        ranks = sorted(ranking.mean_ranks.items(), key=lambda pair: pair[1])
        print(ranking.caption)
        print("  " + "; ".join(f"{method}: {rank:.2f}" for method, rank in ranks), end="\n\n")
    for note in experiment.notes:
        print(note)


def _markdown(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (headers, ["---"] * len(headers), *rows):
        print(f"| {' | '.join(row)} |")
