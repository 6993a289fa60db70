"""The German credit sample, with its outcome chosen."""

from rulegrove.models.project import Project
from rulegrove.models.settings import DataSettings, Settings
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.runtime.embedded import RESOURCES


def sample_project() -> Project:
    settings = Settings(data=DataSettings(target="creditability", bad=("bad",)))
    return Project(read_table(RESOURCES / "german_credit.csv"), settings)
