import numpy as np
import pytest

from rulegrove.models.policy.monitoring import State
from rulegrove.services.policy.monitoring.drift import describe_psi, psi, psi_state


@pytest.mark.parametrize(
    ("low_scores", "expected", "state", "word"),
    [
        (3500, 0.093, State.OK, "stable"),
        (3400, 0.106, State.WATCH, "watch"),
        (2650, 0.240, State.WATCH, "watch"),
        (2550, 0.263, State.ACT, "shifted"),
    ],
)
def test_psi_is_watched_above_a_tenth_and_acted_on_above_a_quarter(
    low_scores, expected, state, word
):
    """Half the training rows had the low score: (a - 0.5) ln(a / (1 - a)) for a live share a."""
    live = np.repeat([0.0, 1.0], [low_scores, 10_000 - low_scores])
    value = psi(np.array([0.0, 1.0]), np.array([5000.0, 5000.0]), live)
    assert value == pytest.approx(expected, abs=1e-3)
    assert (psi_state(value, 10_000, 10_000), describe_psi(value, 10_000)) == (state, word)
