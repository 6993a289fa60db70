"""Give edited imitating rules their points again, from the teacher alone."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.teachers.teacher import Teacher
from rulegrove.services.methods.points.scorecard import POINTS_PER_LOG_ODDS, Scorecard
from rulegrove.services.rules.fidelity import log_odds


def imitating_scorecard(
    matches: Sequence[Mask], signs: Numbers, teacher: Teacher, ridge: float
) -> Scorecard:
    """Least squares on the teacher's log-odds, in which no rule changes its sign."""
    rows = teacher.dataset.development_rows
    target = log_odds(teacher.held_out[rows]) * POINTS_PER_LOG_ODDS
    given = teacher.dataset.weights_of(rows)
    weights = np.ones(len(rows)) if given is None else given
    design = np.column_stack(matches) * signs
    centred = design - np.average(design, axis=0, weights=weights)
    root = np.linalg.cholesky((centred.T * weights) @ centred + ridge * np.eye(len(signs)))
    sizes = np.round(nnls(root.T, np.linalg.solve(root, (centred.T * weights) @ target))[0])
    base = float(round(np.average(target - design @ sizes, weights=weights)))
    return Scorecard(sizes * signs + 0.0, base, design @ sizes + base)
