import numpy as np
import pytest

from rulegrove.services.teachers import bit_routing
from rulegrove.services.teachers.forest.routing import BULK_ROWS, mean_outputs


@pytest.mark.parametrize("trees", [None, [7, 2]])
def test_many_rows_get_exactly_the_outputs_of_few(german_points, monkeypatch, trees):
    monkeypatch.setattr(bit_routing, "MAX_ROWS_PER_RUN", 2_999)
    forest = german_points.forest
    codes, copies = forest.dataset.codes, BULK_ROWS // 1000 + 1
    outputs = mean_outputs(forest.trees, np.tile(codes, (copies, 1)), trees)
    assert np.array_equal(outputs, np.tile(mean_outputs(forest.trees, codes, trees), (copies, 1)))
    if trees is None:
        assert outputs[:1000] == pytest.approx(forest.outputs)  # Those came from scikit-learn.
