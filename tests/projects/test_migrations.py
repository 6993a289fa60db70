"""Files that earlier releases wrote. The fixtures of a released version are never written again."""

import pandas as pd
import pytest

from rulegrove.models.errors import InputError
from rulegrove.services.projects.grove import open_project
from rulegrove.services.projects.migrations import FORMAT_VERSION, migrated
from tests.projects.full_project import scores_of
from tests.projects.make_fixture import FIXTURES
from tests.projects.tampering import manifest_of, members_of, with_manifest, write_members


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_file_of_each_version_opens_whole_and_gives_the_same_scores(version, tmp_path):
    path = FIXTURES / f"version-{version}.grove"
    project = open_project(path)
    expected = pd.read_csv(path.with_suffix(".csv"))
    pd.testing.assert_frame_equal(scores_of(project, tmp_path), expected, rtol=1e-9)
    assert project.stability and project.policy.live.counted
    assert all(vars(project.explanations).values())
    assert project.policy.front.is_current(project.settings)
    assert project.explanations.importance.origin.is_current(project.settings)
    assert project.experiments and all(e.is_current(project.settings) for e in project.experiments)
    assert project.experiments[0].files[0].methods[0].metrics[0]["accuracy"] > 0.5


def test_a_released_project_without_rows_keeps_its_scores_and_metrics(tmp_path):
    project = open_project(FIXTURES / "version-1-without-rows.grove")
    expected = pd.read_csv(FIXTURES / "version-1.csv")
    pd.testing.assert_frame_equal(scores_of(project, tmp_path), expected, rtol=1e-9)
    counts = project.kept_metrics[0].assessment.test.classification.confusion
    assert counts.rows == 250 and counts.true_positives + counts.false_negatives == 75


def test_a_column_named_like_a_renamed_field_keeps_its_name():
    roles = {"has_gaps": "ignored", "figures": "ignored"}
    project = migrated({"settings": {"data": {"roles": dict(roles)}}}, 1)
    assert project["settings"]["data"]["roles"] == roles


def test_a_version_that_never_was_is_refused(tmp_path):
    members = members_of(FIXTURES / "version-1.grove")
    manifest = {**manifest_of(members), "format_version": 0}
    with pytest.raises(InputError, match="no format version 0"):
        open_project(write_members(tmp_path / "zero.grove", with_manifest(members, manifest)))


@pytest.mark.parametrize("name", ["version-3-number", "version-3-classes"])
def test_saved_rules_for_other_outcomes_predict_as_they_did(name, tmp_path):
    scores = scores_of(open_project(FIXTURES / f"{name}.grove"), tmp_path)
    assert scores["rules_prediction"].nunique() > 1
    pd.testing.assert_frame_equal(scores, pd.read_csv(FIXTURES / f"{name}.csv"))
