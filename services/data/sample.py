"""The German credit sample, with its outcome chosen and its data dictionary."""

from hashlib import sha256

from rulegrove.models.dictionary import RAW_NAMES
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.models.table import Table
from rulegrove.services.data.dictionary import read_dictionary
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.runtime.embedded import RESOURCES

SAMPLE = RESOURCES / "german_credit.csv"


def is_sample(table: Table) -> bool:
    return table.checksum == sha256(SAMPLE.read_bytes()).hexdigest()


def sample_project() -> Project:
    settings = Settings(data=DataSettings(target="creditability", bad=("bad",)))
    table = read_table(SAMPLE)
    sheet = read_dictionary(RESOURCES / "german_credit_dictionary.csv", table, RAW_NAMES)
    return Project(table, settings, dictionary_entries=sheet.entries)
