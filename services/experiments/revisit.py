"""Other files for an experiment, and a finished experiment's rule sets back among their rows."""

from pathlib import Path

from models.errors import InputError
from models.experiments import ExperimentResult, FileResult, MethodResult
from models.project import RulesInContext
from models.settings import DataSettings, Settings
from models.table import ReadOptions, Table
from services.experiments.fold import Fold
from services.experiments.plan import Source, with_bad_value
from services.progress import Progress
from services.projects.grove import SUFFIX, open_project
from services.reading.tables import read_table


def read_source(path: Path, options: ReadOptions, progress: Progress) -> Source:
    """A project brings its outcome, columns and sealed rows. Of a plain file every row is used."""
    if path.suffix.lower() != SUFFIX:
        return Source(read_table(path, options, progress), Settings(data=DataSettings(holdout=0)))
    project = open_project(path, progress)
    if not len(project.table):
        raise InputError(f"{path.name} was saved without customer data, so it has no rows to use.")
    return Source(project.table, project.settings)


def rules_in_context(
    result: ExperimentResult,
    file: FileResult,
    method: MethodResult,
    table: Table,
    progress: Progress,
) -> RulesInContext:
    """The first fold is prepared again, which gives the very split and forest of the run."""
    assert method.rule_set is not None
    if not file.is_of(table):
        raise InputError(
            f"These rules were learnt on {file.name} as it was then, not on this file."
        )
    if not len(table) or not len(file.training_rows):
        raise InputError("This result was saved without customer data, so it has no rows to show.")
    settings = with_bad_value(table, file.settings, [])
    fold = Fold(table, settings, result.options, (file.training_rows, file.test_rows), 0, progress)
    pruned = fold.pruned if "forest" in result.depends_on else None
    title = f"{method.method}, from fold 1 of the {result.experiment} experiment"
    return RulesInContext(title, method.rule_set, fold.dataset, pruned)
