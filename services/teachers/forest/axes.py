"""The matrix that scikit-learn sees, and its trees read back as tests on bin codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulegrove.models.arrays import Codes, Integers
from rulegrove.models.bins import Bins
from rulegrove.models.teachers.forest import LEAF, Forest


@dataclass(frozen=True, eq=False)
class Axes:
    """Axis j shows column columns[j], with code c at positions[j, c].

    Missing sits at NaN, which each split sends to its better side. So does a special code, which
    also has an axis to itself so that a tree can single it out.
    """

    columns: Integers
    positions: NDArray[np.float32]

    def matrix(self, codes: Codes) -> NDArray[np.float32]:
        matrix = np.empty((len(codes), len(self.columns)), dtype=np.float32)
        for axis, column in enumerate(self.columns):
            matrix[:, axis] = self.positions[axis].take(codes[:, column])
        return matrix


def axes_of(bins: Sequence[Bins], by_name: bool = False) -> Axes:
    codes = np.arange(max(column.n_codes for column in bins))
    axes: list[tuple[int, Any]] = []
    for position, column in enumerate(bins):
        if column.n_ordered:
            axes.append((position, np.where(codes < column.n_ordered, codes, np.nan)))
            apart = range(column.n_ordered, column.n_codes)
            specials = [code for code in apart if code != column.missing_code]
            axes.extend((position, codes == special) for special in specials)
        else:
            axes.append((position, codes))
    if by_name:
        axes.sort(key=lambda axis: bins[axis[0]].column)
    columns, positions = zip(*axes, strict=True)
    return Axes(np.array(columns, dtype=np.int64), np.array(positions, dtype=np.float32))


def to_forest(estimators: Sequence[Any], axes: Axes, classes: Integers, n_outputs: int) -> Forest:
    """`classes` places the estimators' outputs, as a rare class may be absent from training."""
    trees = [estimator.tree_ for estimator in estimators]

    def joined(attribute: str) -> Any:
        return np.concatenate([getattr(tree, attribute) for tree in trees])

    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]], dtype=np.int64)
    offsets = np.repeat(roots, sizes)
    inner = joined("children_left") != LEAF
    n_codes = axes.positions.shape[1]
    # Positions are whole, so only a threshold's floor matters; infinity splits off missing values.
    cut = np.floor(np.minimum(joined("threshold")[inner], n_codes)).astype(np.int64)
    shape = (len(axes.columns), n_codes + 1, 2)
    splits = (joined("feature")[inner], cut, joined("missing_go_to_left")[inner])
    distinct, which = np.unique(np.ravel_multi_index(splits, shape), return_inverse=True)
    axis, highest_left, missing_goes_left = np.unravel_index(distinct, shape)
    positions = axes.positions[axis]

    test = np.full(len(inner), LEAF, dtype=np.int64)
    test[inner] = which
    value = np.zeros((len(inner), n_outputs))
    value[:, classes] = joined("value")[:, 0, :]
    return Forest(
        roots=roots,
        left=np.where(inner, joined("children_left") + offsets, LEAF),
        right=np.where(inner, joined("children_right") + offsets, LEAF),
        test=test,
        value=value,
        n_rows=joined("weighted_n_node_samples"),
        test_column=axes.columns[axis],
        goes_left=np.where(
            np.isnan(positions), missing_goes_left[:, None] == 1, positions <= highest_left[:, None]
        ),
    )
