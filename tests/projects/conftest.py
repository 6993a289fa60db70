import pytest

from rulegrove.services.projects.grove import save_project
from tests.projects.full_project import full_project
from tests.projects.tampering import members_of


@pytest.fixture(scope="session")
def full(tmp_path_factory):
    return full_project(tmp_path_factory.mktemp("outcomes"), ["pruners"])


@pytest.fixture(scope="session")
def members(full, tmp_path_factory):
    """The members of its file, by name. Tests must not change them in place."""
    path = tmp_path_factory.mktemp("project") / "full.grove"
    save_project(full, path)
    return members_of(path)
