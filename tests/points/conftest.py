import pytest

from tests.points.loans import loans, with_forest


@pytest.fixture(scope="session")
def lending():
    return with_forest(loans(), special_codes={"months": (-7,)})
