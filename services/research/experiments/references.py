"""The two rows that put any method in proportion: a logistic regression, and no model at all."""

from functools import partial

import numpy as np

from rulegrove.services.research.experiments.entry import Contender, Trial
from rulegrove.services.research.experiments.fold import Fold
from rulegrove.services.research.experiments.trials import bad_rate
from rulegrove.services.teachers.forest.linear_baseline import linear_outputs
from rulegrove.services.teachers.forest.routing import corrected

LOGISTIC = "Logistic regression"
APPROVE_ALL = "Approve everyone"
COMMONEST_CLASS = 'With more than two classes, "Approve everyone" predicts the commonest one.'


def references(at_bad_rate: bool = True) -> list[Contender]:
    """The regression declines above the bad rate, or else takes the likeliest class."""
    return [
        Contender(LOGISTIC, partial(_logistic, at_bad_rate), is_reference=True),
        Contender(APPROVE_ALL, _approve_all, is_reference=True, is_trivial=True),
    ]


def _logistic(at_bad_rate: bool, fold: Fold) -> Trial:
    dataset = fold.dataset
    outputs = corrected(linear_outputs(fold.table, dataset, fold.progress), dataset)[fold.test_rows]
    predicted = outputs[:, 1] > bad_rate(dataset) if at_bad_rate else outputs.argmax(axis=1)
    return Trial(predicted.astype(np.int64), outputs)


def _approve_all(fold: Fold) -> Trial:
    dataset, zeros = fold.dataset, np.zeros(len(fold.test_rows), dtype=np.int64)
    if len(dataset.classes) == 2:
        return Trial(zeros, np.zeros(len(zeros)))
    commonest = np.bincount(dataset.outcome[dataset.development_rows].astype(np.int64)).argmax()
    return Trial(zeros + commonest, np.zeros(len(zeros)), notes=(COMMONEST_CLASS,))
