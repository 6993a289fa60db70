"""Restore a fold of a finished experiment, to show its rule sets among their rows."""

from rulegrove.models.errors import InputError
from rulegrove.models.project import RulesInContext
from rulegrove.models.research.experiments import ExperimentResult, FileResult, MethodResult
from rulegrove.models.settings.pipeline import Role
from rulegrove.models.table import Table
from rulegrove.services.data.preparing.leakage import with_role
from rulegrove.services.research.experiments.catalogue import EXPERIMENTS
from rulegrove.services.research.experiments.fold import Fold
from rulegrove.services.research.experiments.plan import Source, settings_in_folds
from rulegrove.services.runtime.progress import Progress


def rules_in_context(
    result: ExperimentResult,
    file: FileResult,
    method: MethodResult,
    table: Table,
    progress: Progress,
) -> RulesInContext:
    """The first fold is prepared again, which gives the very split and forest of the run."""
    assert method.rule_set is not None
    if not file.is_of(table):
        raise InputError(
            f"These rules were learnt on {file.name} as it was then, not on this file."
        )
    if not len(table) or not len(file.training_rows):
        raise InputError("This result was saved without customer data, so it has no rows to show.")
    # An earlier release's rules may test what is set aside today.
    data = with_role(file.settings.data, list(method.rule_set.columns), Role.FEATURE)
    source = Source(table, file.settings.changed(data=data), file.of_project)
    settings = settings_in_folds(EXPERIMENTS[result.experiment], source, [])
    fold = Fold(table, settings, result.options, (file.training_rows, file.test_rows), 0, progress)
    pruned = fold.pruned if "forest" in result.depends_on else None
    title = f"{method.method}, from fold 1 of the {result.experiment} experiment"
    return RulesInContext(title, method.rule_set, fold.dataset, pruned)
