"""The German credit sample, with its outcome chosen and its data dictionary."""

from rulegrove.models.dictionary import RAW_NAMES
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.services.data.dictionary import read_dictionary
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.runtime.embedded import RESOURCES


def sample_project() -> Project:
    settings = Settings(data=DataSettings(target="creditability", bad=("bad",)))
    table = read_table(RESOURCES / "german_credit.csv")
    sheet = read_dictionary(RESOURCES / "german_credit_dictionary.csv", table, RAW_NAMES)
    return Project(table, settings, dictionary_entries=sheet.entries)
