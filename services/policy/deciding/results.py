"""What a policy has found out about an applicant, for its knock-outs and outputs to read."""

from collections.abc import Collection

import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.policy.grades import Grades
from rulegrove.models.policy.policy import Decider
from rulegrove.models.rules import Combination
from rulegrove.models.table import Kind, Table
from rulegrove.services.data.formulas.checking import RESULT_PREFIX
from rulegrove.services.data.formulas.meaning import snapped
from rulegrove.services.rules.scoring import probability

SCORE, SCALED_SCORE, PROBABILITY = "score", "scaled_score", "probability"
RISK_GRADE, DECISION = "risk_grade", "decision"
BEFORE_DECIDING = dict.fromkeys((SCORE, SCALED_SCORE, PROBABILITY), Kind.NUMBER)
BEFORE_DECIDING[RISK_GRADE] = Kind.CATEGORY
AFTER_DECIDING = BEFORE_DECIDING | {DECISION: Kind.CATEGORY}


def grades_of(policy: Decider) -> Grades | None:
    """Like a scale, grades lie idle while the rules give no probability."""
    return policy.grades if policy.rule_set.combination is Combination.POINTS else None


def results_of(policy: Decider) -> list[str]:
    """Those that its knock-outs can test."""
    if policy.rule_set.combination is not Combination.POINTS:
        return [SCORE]
    optional = {SCALED_SCORE: policy.scale, RISK_GRADE: policy.grades}
    return [SCORE, PROBABILITY, *(name for name, is_set in optional.items() if is_set)]


def result_name(name: str, table: Table) -> str:
    """How a formula on this table names the result."""
    return RESULT_PREFIX * bool(table.find_column(name)) + name


def with_results(
    frame: pd.DataFrame, names: Collection[str], policy: Decider, scores: Numbers
) -> pd.DataFrame:
    """The frame with these results, under the names by which formulas read them."""
    found: dict[str, object] = {SCORE: scores}
    if PROBABILITY in names:
        found[PROBABILITY] = snapped(probability(scores))
    if SCALED_SCORE in names and policy.scale:
        found[SCALED_SCORE] = policy.scale.scaled(scores)
    if RISK_GRADE in names and policy.grades:
        found[RISK_GRADE] = policy.grades.of(scores)
    wanted = {RESULT_PREFIX + name: values for name, values in found.items() if name in names}
    return frame.assign(**wanted) if wanted else frame
