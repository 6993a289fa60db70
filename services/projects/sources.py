"""A project or a data file as the source of an experiment."""

from pathlib import Path

from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.models.table import ReadOptions
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.projects.grove import SUFFIX, open_project
from rulegrove.services.research.experiments.plan import Source
from rulegrove.services.runtime.progress import Progress


def read_source(path: Path, options: ReadOptions, progress: Progress) -> Source:
    """A project brings its outcome, columns and held-out rows. A plain file gives every row."""
    if path.suffix.lower() != SUFFIX:
        return Source(read_table(path, options, progress), Settings(data=DataSettings(holdout=0)))
    project = open_project(path, progress)
    if not len(project.table):
        raise InputError(f"{path.name} was saved without customer data, so it has no rows to use.")
    return Source(project.table, project.settings)
