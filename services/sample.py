"""The embedded files: the German credit sample, and whatever else ships with the program."""

from pathlib import Path

from models.project import Project
from models.settings import DataSettings, Settings
from services.reading.tables import read_table

RESOURCES = Path(__file__).resolve().parent.parent / "resources"


def sample_project() -> Project:
    settings = Settings(data=DataSettings(target="creditability", bad=("bad",)))
    return Project(read_table(RESOURCES / "german_credit.csv"), settings)
