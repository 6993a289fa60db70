from dataclasses import replace

import pandas as pd
import pytest

from rulegrove.models.errors import InputError
from rulegrove.models.rules import Combination, Interval, Rule, RuleSet
from rulegrove.services.deploying.formats import FORMATS, export_policy
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from tests.exporting.awkward import with_rules

RULES = RuleSet(
    (
        Rule("R1", (Interval("credit_amount", low=10),), True, 3),
        Rule("R2", (Interval("credit_amount", low=5),), False, 1),
    ),
    Combination.FIRST_MATCH,
)
SCORES = {"points": [4, 1, 0], "vote": [0.7, 0.25, 0.5], "first_match": [1, 0, 0]}
SCORES["amounts"] = SCORES["points"]
AMOUNTS = pd.DataFrame({"credit_amount": [20.0, 7.0, 1.0]})


@pytest.mark.parametrize("combination", [*map(Combination, SCORES)])
def test_each_combination_has_its_own_score(combination):
    scores = score_rows(replace(RULES, combination=combination), AMOUNTS)
    assert scores.score.tolist() == SCORES[combination]


def test_an_unknown_combination_is_not_scored_as_another():
    with pytest.raises(AssertionError):
        score_rows(replace(RULES, combination="last_match"), AMOUNTS)


@pytest.mark.parametrize("key", FORMATS)
def test_first_match_is_not_exported_as_a_vote(german_points, tmp_path, key):
    with pytest.raises(InputError, match="first match"):
        export_policy(with_rules(german_points, RULES), key, tmp_path / "rules", Progress())
