"""Approve, refer or decline."""

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Codes, Mask, Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.project import Project

APPROVE, REFER, DECLINE = DECISIONS = ("approve", "refer", "decline")
NO_RULES = "This project has no rules yet. Build rules first."


def decide(scores: Numbers, cutoffs: Cutoffs, forced: Codes | None = None) -> pd.Categorical:
    """`forced` holds what the knock-outs decide, as positions in DECISIONS. The severer wins."""
    codes = (scores > cutoffs.refer_above).astype(np.int8) + (scores > cutoffs.decline_above)
    if forced is not None:
        codes = np.maximum(codes, forced)
    return pd.Categorical.from_codes(codes, DECISIONS)


def are_knocked_out(scores: Numbers, cutoffs: Cutoffs, forced: Codes) -> Mask:
    """Those whom a knock-out decides, also if the score agrees. A referral loses to a decline."""
    return (forced > 0) & (forced >= decide(scores, cutoffs).codes)


def working_cutoffs(project: Project) -> Cutoffs:
    """The cut-offs that go with `project.working_rules`."""
    working = project.working_rules
    if working is None:
        raise InputError(NO_RULES)
    return project.policy.cutoffs if project.policy else Cutoffs.of(working.rule_set)
