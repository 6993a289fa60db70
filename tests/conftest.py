import os
from dataclasses import replace

import pytest
from hypothesis import settings

from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.vote import VoteSettings
from rulegrove.services.data.sample import sample_project
from rulegrove.services.pipeline import build_rules
from rulegrove.services.projects.stripping import rewording_note
from rulegrove.services.runtime.progress import Progress
from tests.other_outcomes import OUTCOMES, built

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def german():
    """The sample project, with its outcome chosen and nothing built."""
    return sample_project()


@pytest.fixture(scope="session")
def german_points(german):
    return build_rules(german, Progress())


@pytest.fixture(scope="session")
def german_without_rare(german_points):
    """The largest rule set that names no category of fewer than ten customers."""
    choices = (replace(german_points, chosen=n) for n in range(len(german_points.front.members)))
    return [project for project in choices if not rewording_note(project)][-1]


@pytest.fixture(scope="session")
def german_vote(german_points):
    rules = RuleSettings(method="vote", vote=VoteSettings(population=30, generations=20))
    settings = german_points.settings.changed(rules=rules)
    return build_rules(replace(german_points, settings=settings), Progress())


@pytest.fixture(scope="session")
def predicting():
    """By outcome: projects with rules for a price, for a share and for many classes."""
    return {target: built(target) for target in OUTCOMES}
