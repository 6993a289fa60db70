import pytest

from tests.exporting.awkward import CASES, awkward_project, trial


@pytest.fixture(scope="session", params=["german_points", "german_vote", *CASES])
def policy_and_rows(request, german_points):
    if request.param in CASES:
        return trial(awkward_project(german_points, request.param))
    return trial(request.getfixturevalue(request.param))
