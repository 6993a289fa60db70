import numpy as np

from rulegrove.services.data.preparing.binning import round_cuts


def test_a_common_value_with_many_digits_does_not_become_a_threshold():
    rng = np.random.default_rng(0)
    numbers = np.concatenate([rng.random(9000), np.full(900, 0.9999999), 1 + rng.random(300), [1]])
    assert all(round(cut, 2) == cut for cut in round_cuts(numbers, 20))
