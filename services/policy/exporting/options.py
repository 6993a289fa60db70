"""What the user chooses for an export. Light, so that the command line can list it."""

from dataclasses import dataclass

from rulegrove.models.errors import InputError
from rulegrove.services.runtime.phrases import listing, quoted

DIALECTS = {
    "sqlite": "SQLite",
    "duckdb": "DuckDB",
    "postgres": "PostgreSQL",
    "tsql": "SQL Server",
    "oracle": "Oracle",
    "spark": "Spark",
    "mysql": "MySQL",
    "hive": "Hive",
    "snowflake": "Snowflake",
    "teradata": "Teradata",
}
OTHER_NAMES = {"mssql": "tsql", "sparksql": "spark", "pyspark": "spark", "mariadb": "mysql"}
EXECUTED = ("sqlite", "duckdb", "postgres", "spark", "mysql")  # By the tests; the rest are parsed.


@dataclass(frozen=True, slots=True)
class ExportOptions:
    """SQL takes all, and SAS the table."""

    dialect: str = "sqlite"
    table: str = "applications"
    working_columns: bool = False  # Also return the cleaned inputs and each step.


USUAL = ExportOptions()


def find_dialect(name: str) -> str:
    """By its key or its title, however that is spaced or capitalised."""
    titles = {_letters(title): key for key, title in DIALECTS.items()}
    dialect = {**titles, **OTHER_NAMES}.get(_letters(name), _letters(name))
    if dialect not in DIALECTS:
        raise InputError(f"{quoted(name)} is no SQL dialect. Choose {listing([*DIALECTS], 'or')}.")
    return dialect


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name.lower()))
