import pytest

from tests.explaining.forests import TARGETS, trained


@pytest.fixture(scope="session")
def forests():
    """A table and its forest for each kind of outcome."""
    return {task: trained(task) for task in TARGETS}
