from dataclasses import replace

import pandas as pd
import pytest

from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Role, Settings
from rulegrove.models.settings.points import PointsSettings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.vote import VoteSettings
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.monitoring.feedback import feed_back, usual_choices
from rulegrove.services.policy.monitoring.outcome_file import read_outcome_file
from rulegrove.services.runtime.progress import Progress
from tests.data_files import GERMAN

QUICK = RuleSettings(
    points=PointsSettings(population=20, generations=12),
    vote=VoteSettings(population=20, generations=12),
)


@pytest.fixture(scope="session")
def loans():
    """The sample as text, with an identifier and a date."""
    rows = pd.read_csv(GERMAN, dtype=str, keep_default_na=False)
    rows.insert(0, "loan_id", [f"L{n:04d}" for n in range(len(rows))])
    rows.insert(1, "opened", [f"2020-{1 + n // 100:02d}-15" for n in range(len(rows))])
    return rows


@pytest.fixture(scope="session")
def later(loans):
    return loans.iloc[700:].reset_index(drop=True)


@pytest.fixture(scope="session")
def points(loans, tmp_path_factory):
    """Built on the first 700 loans, of which the last 50 are still running."""
    path = tmp_path_factory.mktemp("policy") / "loans.csv"
    early = loans.iloc[:700].copy()
    early.loc[650:, "creditability"] = ""
    early.to_csv(path, index=False)
    roles = {"credit_amount": Role.AMOUNT, "age_in_years": Role.PROTECTED}
    data = DataSettings(target="creditability", bad=("bad",), roles=roles)
    settings = Settings(data=data, forest=ForestSettings(n_trees=30), rules=QUICK)
    return build_rules(Project(read_table(path), settings), Progress())


@pytest.fixture(scope="session")
def vote(points):
    settings = points.settings.changed(rules=QUICK.changed(method="vote"))
    return build_rules(replace(points, settings=settings), Progress())


@pytest.fixture(params=["points", "vote"])
def project(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def feed(tmp_path):
    def read(project, rows, name):
        rows.to_csv(tmp_path / name, index=False)
        return read_outcome_file(tmp_path / name, project.table)

    def feed(project, rows, name="outcomes.csv", applications=None, **choices):
        file = read(project, rows, name)
        values = None if applications is None else read(project, applications, "scored.csv")
        chosen = replace(usual_choices(project, file), **choices)
        return feed_back(project, file, chosen, Progress(), values)

    return feed
