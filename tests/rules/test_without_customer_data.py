import zipfile

import numpy as np
import pytest

from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, ForestSettings, Settings
from rulegrove.services.pipeline import build_rules, grow
from rulegrove.services.projects.grove import open_project
from rulegrove.services.projects.stripping import save_without_customer_data
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.forest.routing import predict
from tests.tables import table_of


def test_the_copy_scores_and_shows_rules_but_holds_no_row(tmp_path):
    rng = np.random.default_rng(0)
    income = rng.lognormal(8, 1, 413)
    table = table_of(
        customer_id=[f"CUSTOMER-{number}" for number in range(413)],
        income=income,
        status=np.where(income * rng.random(413) < 900, "bad", "good"),
    )
    data = DataSettings(target="status", bad=("bad",))
    settings = Settings(data=data, forest=ForestSettings(n_trees=10))
    project = build_rules(Project(table, settings), Progress())
    save_without_customer_data(project, tmp_path / "bare.grove", Progress())

    with zipfile.ZipFile(tmp_path / "bare.grove") as archive:
        content = b"".join(archive.read(name) for name in archive.namelist())
    assert b"CUSTOMER-" not in content
    assert b"'shape': (413," not in content
    assert not any(value.tobytes() in content for value in income)
    bare = open_project(tmp_path / "bare.grove")
    assert len(bare.table) == 0
    assert bare.front.members == project.front.members
    assert np.allclose(predict(bare.forest, table.frame), project.forest.outputs)
    kept, measured = (assess_in(each, each.chosen_rules).test for each in (bare, project))
    assert (kept.records, kept.classification) == (measured.records, measured.classification)
    with pytest.raises(InputError, match="without customer data"):
        grow(bare.table, settings, Progress())
