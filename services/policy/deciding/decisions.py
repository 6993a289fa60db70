"""Approve, refer or decline."""

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.cutoffs import Cutoffs
from rulegrove.models.errors import InputError
from rulegrove.models.project import Project

APPROVE, REFER, DECLINE = DECISIONS = ("approve", "refer", "decline")
NO_RULES = "This project has no rules yet. Build rules first."


def decide(scores: Numbers, cutoffs: Cutoffs) -> pd.Categorical:
    codes = (scores > cutoffs.refer_above).astype(np.int8) + (scores > cutoffs.decline_above)
    return pd.Categorical.from_codes(codes, DECISIONS)


def working_cutoffs(project: Project) -> Cutoffs:
    """The cut-offs that go with `project.working_rules`."""
    working = project.working_rules
    if working is None:
        raise InputError(NO_RULES)
    return project.policy.cutoffs if project.policy else Cutoffs.of(working.rule_set)
