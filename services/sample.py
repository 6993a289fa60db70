"""The German credit sample, with its outcome chosen."""

from models.project import Project
from models.settings import DataSettings, Settings
from services.embedded import RESOURCES
from services.reading.tables import read_table


def sample_project() -> Project:
    settings = Settings(data=DataSettings(target="creditability", bad=("bad",)))
    return Project(read_table(RESOURCES / "german_credit.csv"), settings)
