"""Keeps programs working that were written for release 1.0, under the names that it had.

They import `models`, `services` and `gui` from the top of a checkout. Each such module is answered
by a stand-in that hands out today's objects. RuleGrove's own code never uses these names.
"""

import inspect
import sys
from collections.abc import Callable
from functools import cache, wraps
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

# (From, to): the modules and packages that moved and kept their names.
MOVED = {
    ("services", "services.runtime"): "embedded failures files licences logs "
    "manual phrases progress user_folders version",
    ("services", "services.data"): "reading preparing tables_out result_names typed_values "
    "sample metrics",
    ("services", "services.teachers"): "forest pruning explaining",
    ("services", "services.methods"): "points vote",
    ("services", "services.policy"): "deciding monitoring exporting",
    ("services.policy", "services.policy.adjusting"): "conditions curves edit_wording editing "
    "refit samples swaps",
    ("services", "services.research"): "experiments baselines fuzzy svm c45",
    ("services.fuzzy", "services.teachers.raw_trees"): "grower splits entropy",
    ("services.fuzzy", "services.teachers.fuzzy"): "forests one_tree",
    ("services", "services.validation"): "replay reporting",
    ("services.rules", "services.validation"): "stability",
    ("services.forest", "services.rules"): "boxes",
    ("services.points", "services.rules"): "row_bits",
    ("gui.pages.policy", "gui.pages.deploy"): "deploy_panel",
    ("gui.pages.policy", "gui.pages.monitor"): "feedback_dialog monitor_tab trends",
    ("gui.dialogs", "gui"): "import_dialog",
}
MODULES = {
    **{
        f"{old}.{name}": f"{new}.{name}"
        for (old, new), names in MOVED.items()
        for name in names.split()
    },
    "services.policy.worth": "services.policy.adjusting.impact",
    "services.forest.yardstick": "services.teachers.forest.linear_baseline",
    "services.forest.figures": "services.teachers.forest.performance",
    "services.experiments.figures": "services.research.experiments.metrics",
    "services.experiments.revisit": "services.research.experiments.restoring",
    "services.deciding.surprises": "services.policy.deciding.range_warnings",
    "services.reading.against": "services.data.reading.with_schema",
    "services.reading.labels": "services.data.reading.categories",
    "services.exporting.labels": "services.policy.exporting.categories",
    "models.figures": "models.metrics",
    "gui.pages.forest": "gui.pages.model",
    "gui.pages.policy.desk": "gui.pages.policy.controller",
    "gui.pages.data.account": "gui.pages.data.exclusions",
}
# Objects that left their module, and where they are now.
OBJECTS = {
    "services.exporting.sql_inputs.as_double": "services.policy.exporting.expressions.as_double",
    "services.exporting.sql_inputs.number": "services.policy.exporting.expressions.number",
    "gui.pages.experiments.result_tabs.RanksTab": "gui.pages.experiments.comparison_tabs.RanksTab",
    **{
        f"services.deciding.reasons.{name}": f"old_reasons.{name}"
        for name in ("MOST_REASONS", "NO_POINTS_LOST", "NO_VOTE_FOR_BAD", "reason_text", "Reasons")
    },
    "services.reading.typed_files.Sas": "services.data.reading.statistical_files.StatisticalFile",
    "services.preparing.dataset.MAX_SPECIAL_CODES": (
        "services.data.preparing.special_codes.MAX_SPECIAL_CODES"
    ),
    **{
        f"services.preparing.roles.{name}": f"services.data.preparing.identifiers.{name}"
        for name in ("IDENTIFIER_WORDS", "SERIAL_WORDS", "ROWS_TO_SPOT_A_SERIAL")
    },
    "services.experiments.revisit.read_source": "services.projects.sources.read_source",
    "services.reporting.performance.record_cells": (
        "services.validation.reporting.cells.record_cells"
    ),
    "gui.pages.policy.result_dialogs.UpdateDialog": "gui.pages.monitor.update_dialog.UpdateDialog",
    "services.vote.rows.RowBits": "services.methods.vote.rows.SearchRows",
}
# Functions, classes, constants, members and keyword arguments, wherever they occur.
WORDS = {
    "unsealed_rows": "development_rows",
    "gap_code": "missing_code",
    "has_gaps": "has_missing",
    "gap_goes_left": "missing_goes_left",
    "GAPS": "MISSING_WORDS",
    "GAPS_AMONG_VALUES": "MISSING_AMONG_VALUES",
    "GAP_KEY": "MISSING_KEY",
    "label_gaps": "missing_categories",
    "gaps": "missing_values",
    "LabelBins": "CategoryBins",
    "LabelSet": "CategorySet",
    "label_key": "category_key",
    "as_labels": "as_categories",
    "to_labels": "to_categories",
    "known_labels": "known_categories",
    "FREE_LABELS": "FREE_CATEGORIES",
    "MOST_LABELS": "MAX_CATEGORIES",
    "MOST_LABEL_GROUPS": "MAX_CATEGORY_GROUPS",
    "UNSEEN_LABEL": "UNSEEN_CATEGORY",
    "label_charges": "category_penalties",
    "RuleSetFigures": "RuleSetMetrics",
    "KeptFigures": "KeptMetrics",
    "kept_figures": "kept_metrics",
    "ForestFigures": "ForestMetrics",
    "ForestPage": "ModelPage",
    "ModelFigures": "ModelMetrics",
    "forest_figures": "forest_metrics",
    "Figure": "Metric",
    "FIGURES": "METRICS",
    "ComparedFigure": "ComparedMetric",
    "RANKED_FIGURES": "RANKED_METRICS",
    "trial_figures": "trial_metrics",
    "mean_figures": "mean_metrics",
    "figure_names": "metric_names",
    "figures": "metrics",
    "FigureTab": "MetricTab",
    "MOST_EXPERIMENT_FIGURES": "MOST_EXPERIMENT_METRICS",
    "caught": "true_positives",
    "missed": "false_negatives",
    "false_alarms": "false_positives",
    "cleared": "true_negatives",
    "yardsticks": "baselines",
    "pulls": "gradient_sums",
    "masses": "weight_sums",
    "spreads": "gram_diagonal",
    "charge": "penalty",
    "NOISE_CHARGE": "NOISE_PENALTY",
    "SIGNAL_CHARGE": "SIGNAL_PENALTY",
    "CHARGE_STEP": "PENALTY_STEP",
    "RuleWorth": "RuleImpact",
    "rule_worths": "rule_impacts",
    "Standing": "PolicyMetrics",
    "standing": "policy_metrics",
    "surprises": "range_warnings",
    "read_against": "read_with_schema",
    "Desk": "PolicyController",
    "AccountView": "ExclusionsView",
}
# The classes that have a member or an argument among WORDS.
CLASSES = [
    "models.bins.CategoryBins",
    "models.bins.NumberBins",
    "models.dataset.Dataset",
    "models.experiments.MethodResult",
    "models.explanations.Reduction",
    "models.metrics.Confusion",
    "models.project.Project",
    "services.data.preparing.raw_inputs.RawColumn",
    "services.methods.points.growth.Growth",
    "services.methods.points.pool.Pool",
    "services.methods.points.space.RuleSpace",
    "services.methods.points.target.LeastSquares",
    "services.policy.exporting.categories.Spellings",
    "services.research.experiments.entry.Experiment",
    "services.research.experiments.entry.Trial",
    "services.rules.review.Review",
    "services.validation.reporting.blocks.Headlines",
    "services.validation.reporting.evidence.Evidence",
]


def install(root: str) -> None:
    """Answer imports of the old modules below this package."""
    if root.startswith("rulegrove."):  # Modules that still exist there come first.
        sys.meta_path.append(_Importer(root))
    else:
        sys.meta_path.insert(0, _Importer(root))


class _Importer:
    def __init__(self, root: str) -> None:
        self._root = root

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if not name.startswith(f"{self._root}."):
            return None
        new = _new_module(name.removeprefix("rulegrove."))
        if new == name or not (found := find_spec(new)):
            return None
        is_package = found.submodule_search_locations is not None
        return ModuleSpec(name, self, origin=new, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return ModuleType(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        _alias_members()
        import_module(_new_module(module.__name__.removeprefix("rulegrove.")))
        module.__class__ = _StandIn


class _StandIn(ModuleType):
    def __getattr__(self, name: str) -> Any:
        old = self.__name__.removeprefix("rulegrove.")
        if f"{old}.{name}" in OBJECTS:
            return _with_old_keywords(_located(OBJECTS[f"{old}.{name}"]))
        new = sys.modules[_new_module(old)]
        if name == "__all__":
            names = [*vars(new), *(word for word in WORDS if hasattr(new, WORDS[word]))]
            return [word for word in names if not word.startswith("_")]
        if "__path__" in vars(self) and find_spec(f"{self.__name__}.{name}"):
            return import_module(f"{self.__name__}.{name}")
        return _with_old_keywords(getattr(new, _spelling(new, name)))

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("__") or isinstance(value, _StandIn):
            return super().__setattr__(name, value)
        new = sys.modules[_new_module(self.__name__.removeprefix("rulegrove."))]
        setattr(new, _spelling(new, name), value)


def _new_module(old: str) -> str:
    package, _, name = old.rpartition(".")
    if old in MODULES or not package:
        return f"rulegrove.{MODULES.get(old, old)}"
    return f"{_new_module(package)}.{name}"


def _spelling(owner: object, name: str) -> str:
    return name if hasattr(owner, name) else WORDS.get(name, name)


def _located(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"rulegrove.{module}"), name)


def _with_old_keywords(found: Any) -> Any:
    return _translating(found) if inspect.isfunction(found) else found


@cache
def _translating(function: Callable[..., Any]) -> Callable[..., Any]:
    parameters = inspect.signature(function).parameters
    renamed = {old: new for old, new in WORDS.items() if new in parameters}

    @wraps(function)
    def translated(*values: Any, **keywords: Any) -> Any:
        # Old keywords go last: `dataclasses.replace` passes them beside the present fields.
        ordered = sorted(keywords, key=renamed.__contains__)
        return function(*values, **{renamed.get(key, key): keywords[key] for key in ordered})

    return translated if renamed else function


@cache
def _alias_members() -> None:
    def old_member(self: object, name: str) -> Any:
        return object.__getattribute__(self, WORDS.get(name, name))

    for owner in map(_located, CLASSES):
        owner.__getattr__ = old_member
        owner.__init__ = _with_old_keywords(owner.__init__)
