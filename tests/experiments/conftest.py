import pytest

from rulegrove.services.research.experiments.plan import Source


@pytest.fixture(scope="session")
def small(german):
    """The sample, with its test rows held out and everything small."""
    tiny = {"population": 12, "generations": 4}
    rules = german.settings.rules.changed(vote=tiny, points=tiny)
    settings = german.settings.changed(forest={"n_trees": 15}, rules=rules)
    return Source(german.table, settings, is_project=True)
