"""Search a front of rule sets."""

from collections.abc import Sequence

from models.forest import PrunedForest
from models.front import Front
from models.rule_settings import RuleSettings
from models.rules import RuleSet
from models.table import Table
from services.progress import Progress


def search_vote(
    table: Table,
    pruned: PrunedForest,
    settings: RuleSettings,
    progress: Progress,
    start_from: Sequence[RuleSet] = (),
) -> Front:
    raise NotImplementedError
