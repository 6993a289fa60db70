import pytest

from tests.exporting.awkward import awkward_project, full_project, trial


@pytest.fixture(
    scope="session",
    params=["german_points", "german_vote", "fractions", "points", "vote", "loss", "grade"],
)
def policy_and_rows(request, german_points):
    if request.param in ("loss", "grade"):
        return trial(request.getfixturevalue("predicting")[request.param])
    if request.param.startswith("german"):
        return trial(request.getfixturevalue(request.param))
    build = awkward_project if request.param == "fractions" else full_project
    return trial(build(german_points, request.param))
