"""The experiment command: compare methods on shared folds."""

import signal
import threading
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rulegrove.models.errors import InputError
from rulegrove.services.cli.data_options import add_data_options
from rulegrove.services.cli.read_options import add_read_options
from rulegrove.services.runtime.files import refuse_overwriting
from rulegrove.services.runtime.progress import Progress

NAMES = ("pruners", "baselines", "phi", "fuzzy", "svm", "vote-pruning", "published")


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
    parser.add_argument("data", type=Path, nargs="*", metavar="DATA")
    add_data_options(parser)
    parser.add_argument(
        "--target", action="append", default=[], metavar="COL", help="the outcome column"
    )
    parser.add_argument(
        "--public-sets", action="store_true", help="fuzzy and svm: also the built-in UCI sets"
    )
    parser.add_argument("--name", dest="run_name", default="", metavar="TEXT", help="name this run")
    parser.add_argument("--repeats", type=int, metavar="N", help="draw the folds N times")
    parser.add_argument("--balance-first", action="store_true", help="balance before splitting")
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
    from rulegrove.services.cli.experiment_output import print_as_json, print_as_text, warn_of_leaks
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
        result = run_experiment(experiment, sources, settings, progress, options.run_name)
    if options.json:
        print_as_json(result)
    else:
        print_as_text(result, options.markdown)
    if options.out:
        export_result(result, options.out, Progress())
    methods = [method for file in result.files for method in file.methods]
    if not any(any(method.metrics) for method in methods):
        reasons = (reason for method in methods for reason in method.failures)
        raise InputError(f"No method finished a fold. {next(reasons, 'The run was interrupted.')}")
    warn_of_leaks(result)


@contextmanager
def _interruptible() -> Iterator[Progress]:
    """Ctrl+C cancels the run as the window's button does."""
    progress = Progress()
    is_main = threading.current_thread() is threading.main_thread()
    earlier = signal.signal(signal.SIGINT, lambda *_: progress.cancel()) if is_main else None
    try:
        yield progress
    finally:
        if earlier is not None:
            signal.signal(signal.SIGINT, earlier)
