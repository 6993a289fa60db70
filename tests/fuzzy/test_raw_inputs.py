import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.data.preparing.raw_inputs import raw_values, sample_rows, short_cuts
from rulegrove.services.runtime.progress import Progress
from tests.small_tables import inputs_of, mixed_table
from tests.tables import table_of


@pytest.mark.parametrize(
    ("low", "high", "is_whole", "cut"),
    [
        (0.49, 0.5, False, 0.495),
        (3871.22, 3941.77, False, 3910),
        (3, 4, True, 3),
        (-0.31234, -0.29871, False, -0.306),
    ],
)
def test_a_cut_is_a_short_decimal_near_the_midpoint(low, high, is_whole, cut):
    assert short_cuts(np.array(low), np.array(high), np.array(is_whole)) == cut


@given(st.floats(-1e300, 1e300), st.floats(-1e300, 1e300), st.booleans())
def test_a_cut_always_separates_its_neighbours(one, other, is_whole):
    low = min(one, other)
    high = max(one, other, np.nextafter(low, np.inf))
    assert low <= short_cuts(np.array(low), np.array(high), np.array(is_whole)) < high


@pytest.mark.parametrize("cut", [-10, 5, 45])
def test_conditions_pass_gaps_and_special_codes_as_their_filling_does(cut):
    table = mixed_table()
    inputs = inputs_of(table, special_codes={"months": (-7,)})
    for column, filled in zip(inputs.columns, inputs.values.T, strict=True):
        cells = table.frame[column.name]
        if column.labels is None:
            assert np.array_equal(column.between(high=cut).covers(cells), filled <= cut)
            assert np.array_equal(column.between(low=cut).covers(cells), filled > cut)
        for position in range(len(column.labels or ())):
            assert np.array_equal(column.among([position]).covers(cells), filled == position)


def test_labels_are_found_in_any_letter_case_and_new_ones_stay_apart():
    inputs = inputs_of(table_of({"x": ["a", "b"] * 3, "y": [0, 1] * 3}))
    later = table_of({"x": ["B", "c", None]}).frame
    np.testing.assert_array_equal(raw_values(inputs.columns, later)[:, 0], [1, -1, np.nan])


@pytest.mark.parametrize(("least_share", "n_bad"), [(0, 10), (0.3, 60), (0.5, 75)])
def test_a_sample_holds_training_rows_only_and_can_favour_the_rare_class(least_share, n_bad):
    table = table_of({"x": np.arange(2000) % 7, "y": np.arange(2000) < 100})
    dataset = prepare(table, DataSettings(target="y", bad=("1",)), Progress())
    rows = sample_rows(dataset, 200, least_share)
    assert len(set(rows)) == 200 and set(rows) <= set(dataset.training_rows)
    assert dataset.outcome[rows].sum() == n_bad
