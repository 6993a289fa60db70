import json
from dataclasses import replace

import numpy as np
import pytest

from rulegrove.models.errors import InputError
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.vote import VoteSettings
from rulegrove.services.cli.parser import run_command
from rulegrove.services.pipeline import build_rules
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.runtime.progress import Cancelled, Progress
from rulegrove.services.validation.stability import best_overlaps, measure_stability
from tests.points.loans import loans, search, with_forest


def with_rules(project):
    front = search(project, pick="best")
    return replace(project, front=front, chosen=front.default)


@pytest.fixture(scope="module")
def built(lending):
    return with_rules(lending)


def rows(*texts):
    return np.array([[mark == "x" for mark in text] for text in texts])


def test_overlap_by_hand():
    own, others = rows("xxxx......", "xxxxxxxxx."), rows("xxx.x.....", ".xxxxxxxxx", "....xxxxxx")
    classes = ([True, False], [True, False, False])
    plain = best_overlaps(own, classes[0], others, classes[1], with_opposites=False)
    assert plain == pytest.approx([3 / 5, 0])  # The broad rules miss different rows.
    assert best_overlaps(own, classes[0], others, classes[1], with_opposites=True)[0] == 1


def test_true_rules_come_back_and_chance_rules_seldom(built):
    stability = measure_stability(built, 4, Progress())
    assert stability.rule_set == built.chosen_rules.rule_set
    assert stability.n_resamples == 4
    rules = stability.rule_set.rules
    assert stability.shares[np.argmax([rule.weight for rule in rules])] >= 0.75
    assert min(stability.shares) <= 0.5


def test_test_rows_take_no_part():
    table = replace(loans(1200), second_file_rows=300)
    frame = table.frame.copy()
    frame.loc[900:, "y"] = 1 - frame.loc[900:, "y"]
    one, other = (
        measure_stability(with_rules(with_forest(t, split="file")), 1, Progress())
        for t in (table, replace(table, frame=frame))
    )
    assert one.overlaps == other.overlaps


def test_vote_rules_are_measured_too(lending):
    rules = RuleSettings(method="vote", vote=VoteSettings(population=20, generations=5))
    project = build_rules(
        replace(lending, settings=lending.settings.changed(rules=rules)), Progress()
    )
    stability = measure_stability(project, 2, Progress())
    assert len(stability.shares) == len(project.chosen_rules.rule_set.rules)
    assert max(stability.mean_overlaps) > 0.3


def test_stop_keeps_finished_refits_and_cancel_keeps_nothing(built):
    stopping = Progress(lambda *_: stopping.stop())
    assert measure_stability(built, 5, stopping).n_resamples == 1
    cancelling = Progress(lambda *_: cancelling.cancel())
    with pytest.raises(Cancelled):
        measure_stability(built, 5, cancelling)


def test_what_cannot_be_measured_is_refused(lending, built):
    with pytest.raises(InputError, match="no rules yet"):
        measure_stability(lending, 5, Progress())
    with pytest.raises(InputError, match="from 1 to"):
        measure_stability(built, 0, Progress())


def test_the_command_prints_what_it_stores(built, tmp_path, capsys):
    path = tmp_path / "loans.grove"
    save_project(built, path)
    assert run_command(["stability", str(path), "--resamples", "2", "--json"]) == 0
    printed, stored = json.loads(capsys.readouterr().out), open_project(path).stability
    assert tuple(rule["stability"] for rule in printed["rules"]) == stored.shares
    assert stored.rule_set == built.chosen_rules.rule_set
