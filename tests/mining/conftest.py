import numpy as np
import pandas as pd
import pytest

from rulegrove.models.policy.mining import MiningRequest
from rulegrove.models.settings.pipeline import ForestSettings, Settings
from rulegrove.services.policy.mining.mine import mine
from rulegrove.services.runtime.progress import Progress
from tests.mining.pockets import pocket_book
from tests.simulated_books import built

FEW_TREES = Settings(forest=ForestSettings(n_trees=20))


@pytest.fixture(scope="session")
def pockets():
    return built(pocket_book(), FEW_TREES)


@pytest.fixture(scope="session")
def mined(pockets):
    return mine(pockets, MiningRequest(0.06, among="all"), Progress())


@pytest.fixture(scope="session")
def noise():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(2000, 8)).round(2)).add_prefix("x")
    return built(rows.assign(bad=1.0 * (rng.random(2000) < 0.2)), FEW_TREES)
