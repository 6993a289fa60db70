"""What the scikit-learn classifier and regressor share: from a frame to a project with rules."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from rulegrove.models.arrays import Numbers
from rulegrove.models.errors import InputError, NoRulesError
from rulegrove.models.project import Project
from rulegrove.models.rules import RuleSet
from rulegrove.models.settings.pipeline import MAX_FIXED_CUTS, DataSettings, Role, Settings
from rulegrove.models.table import Table
from rulegrove.services.cli.data_options import with_setting
from rulegrove.services.data.derived import raw_columns, with_derived_values
from rulegrove.services.data.preparing.outcome import require_column
from rulegrove.services.data.preparing.unattended import screened
from rulegrove.services.data.reading.frames import frame_like, table_of_frame
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.deciding.input_check import InputCheck
from rulegrove.services.policy.deciding.reference import reference_table
from rulegrove.services.projects.project_file import ProjectFile
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.rules.chance import NO_BETTER_THAN_CHANCE, is_no_better_than_chance
from rulegrove.services.rules.scoring import Scores, score_rows
from rulegrove.services.rules.wording import describe_rule
from rulegrove.services.runtime.phrases import listing, quoted
from rulegrove.services.runtime.progress import Progress

# The parameters that are settings, with their names as `--set` takes them.
SETTING_NAMES = {
    "method": "rules.method",
    "style": "rules.points.style",
    "teacher": "teacher.kind",
    "imitate": "rules.imitate",
    "max_rules": "rules.max_rules",
    "max_conditions": "rules.max_conditions",
    "max_rule_length": "rules.max_rule_length",
    "min_coverage": "rules.min_coverage",
    "directions": "rules.directions",
    "n_trees": "forest.n_trees",
    "holdout": "data.holdout",
}
ROLE_PARAMETERS = {
    "use": Role.FEATURE,
    "drop": Role.IGNORED,
    "protected": Role.PROTECTED,
    "existing_score": Role.EXISTING_SCORE,
}


class RuleGroveEstimator(BaseEstimator, ABC):
    """A parameter that is None keeps the default of the window and the command line."""

    def __init__(
        self,
        *,
        style: str | None = None,
        teacher: str | None = None,
        imitate: bool = False,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        max_rule_length: int | None = None,
        min_coverage: float | None = None,
        directions: Mapping[str, str] | None = None,
        n_trees: int | None = None,
        holdout: float = 0.0,
        settings: Mapping[str, Any] | None = None,
        random_state: Any = 0,
        use: Sequence[str] | None = None,
        drop: Sequence[str] | None = None,
        protected: Sequence[str] | None = None,
        drop_leaks: bool = False,
    ) -> None:
        self.style = style
        self.teacher = teacher
        self.imitate = imitate
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.max_rule_length = max_rule_length
        self.min_coverage = min_coverage
        self.directions = directions
        self.n_trees = n_trees
        self.holdout = holdout
        self.settings = settings
        self.random_state = random_state
        self.use = use
        self.drop = drop
        self.protected = protected
        self.drop_leaks = drop_leaks

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        name = getattr(y, "name", None)
        frame = self._frame(X, reset=True)
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(frame, y)
        target = _unused_name(name if isinstance(name, str) else "outcome", frame)
        frame = frame.assign(**{target: self._outcome_column(y)})
        roles, weights = {}, None
        if sample_weight is not None:
            weights = column_or_1d(sample_weight, dtype=np.float64)
            check_consistent_length(y, weights)
            if len(np.unique(y[weights != 0])) < 2:
                raise ValueError("The sample weights are zero for all but one class or value.")
            roles[column := _unused_name("sample_weight", frame)] = Role.WEIGHT
            frame[column] = weights
        try:
            table = table_of_frame(frame, "Data from Python")
            warn(table.notes)
            data = self._with_outcome(DataSettings(target=target, roles=roles), table, y)
            data = self._with_columns(data, table, frame)
            project = self._with_teacher(Project(table, self._settings(data)))
            uses_all = not hasattr(self, "feature_names_in_")
            data, notes = screened(table, project.settings.data, uses_all, self.drop_leaks)
            warn(notes)
            self._build(replace(project, settings=project.settings.changed(data=data)), y, weights)
        except InputError as error:
            raise ValueError(str(error)) from error
        return self

    def save(self, path: str | PathLike[str]) -> None:
        """Write a project that the window opens. It holds the training rows."""
        ProjectFile(Path(path)).save(self._project_with_rules())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    @abstractmethod
    def _outcome_column(self, y: np.ndarray) -> Any:
        """It also checks `y`."""

    @abstractmethod
    def _average(self, y: np.ndarray, weights: Numbers | None) -> RuleSet:
        """Without any rule."""

    def _with_outcome(self, data: DataSettings, table: Table, y: np.ndarray) -> DataSettings:
        return data

    def _with_teacher(self, project: Project) -> Project:
        return project

    def _scores(self, X: Any) -> Scores:
        check_is_fitted(self)
        return score_rows(self.rule_set_, self._later_frame(X, self.rule_set_.columns))

    def _project_with_rules(self) -> Project:
        check_is_fitted(self)
        if self.project_.working_rules is None:
            raise ValueError("No rule was found, so there is no project.")
        return self.project_

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            X = check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        if reset or hasattr(self, "n_features_in_"):
            validate_data(self, X, reset=reset, skip_check_array=True)
        frame = pd.DataFrame(X)
        if hasattr(self, "feature_names_in_"):
            return frame.set_axis(list(self.feature_names_in_), axis=1)
        if hasattr(self, "n_features_in_"):
            return frame.set_axis([f"x{n}" for n in range(self.n_features_in_)], axis=1)
        return frame

    def _later_frame(self, X: Any, needed: Sequence[str]) -> pd.DataFrame:
        table, rules = self.project_.table, self.project_.working_rules
        reference = reference_table(table, rules.dataset) if rules else table
        frame, notes = frame_like(self._frame(X, reset=False), reference)
        if absent := [name for name in raw_columns(table, needed) if name not in frame]:
            raise ValueError(f"X lacks {listing([*map(quoted, absent)])}, which the rules need.")
        frame = with_derived_values(table, frame)
        if rules:
            check = InputCheck(table, rules.dataset, needed)
            check.add(frame)
            notes += check.alarms()
        warn(notes)
        return frame

    def _with_columns(self, data: DataSettings, table: Table, frame: pd.DataFrame) -> DataSettings:
        """With the parameters that name columns, and the order of each ordered categorical."""

        def named(parameter: str) -> list[str]:
            given = getattr(self, parameter, None)
            names = [given] if isinstance(given, str) else [] if given is None else given
            return [require_column(table, name).name for name in names]

        roles: dict[str, Role] = {}
        for parameter, role in ROLE_PARAMETERS.items():
            for name in named(parameter):
                if roles.setdefault(name, role).is_input != role.is_input:
                    raise InputError(f"{quoted(name)} cannot be both used and left out.")
        orders = {
            name: tuple(map(str, values.cat.categories))
            for name, values in frame.items()
            if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered
        }
        return data.changed(
            roles=roles | data.roles,
            category_orders={n: o for n, o in orders.items() if 1 < len(o) <= MAX_FIXED_CUTS},
            blank_means_never=dict.fromkeys(named("blank_means_never"), True),
        )

    def _settings(self, data: DataSettings) -> Settings:
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        settings = Settings(data=data.changed(seed=int(seed)))
        named = {name: getattr(self, parameter, None) for parameter, name in SETTING_NAMES.items()}
        for name, value in {**named, **(self.settings or {})}.items():
            if value is not None:
                settings = with_setting(settings, name.split("."), value)
        # Roles among the settings must not displace the weights, or those of the parameters.
        return settings.changed(data=settings.data.changed(roles=settings.data.roles | data.roles))

    def _build(self, project: Project, y: np.ndarray, weights: Numbers | None) -> None:
        try:
            project = build_rules(project, Progress())
        except NoRulesError as error:
            # Failing would end a whole cross-validation for one fold without signal.
            average = "bad rate" if project.settings.data.bad else "average"
            warn([f"{error} Every row gets the overall {average}."])
            self._keep(project, self._average(y, weights))
        else:
            assert project.working_rules is not None
            assert project.front is not None
            warn(project.front.notes)
            if is_no_better_than_chance(assess_in(project, project.working_rules)):
                warn([NO_BETTER_THAN_CHANCE])
            self._keep(project, project.working_rules.rule_set)

    def _keep(self, project: Project, rule_set: RuleSet) -> None:
        self.project_, self.rule_set_ = project, rule_set
        words = partial(describe_rule, dictionary=project.dictionary, raw=True)
        self.rules_ = pd.DataFrame(
            [
                (rule.id, words(rule), rule.weight, rule.predicts_bad, len(rule.conditions))
                for rule in rule_set.active
            ],
            columns=["id", "rule", "weight", "predicts_bad", "conditions"],
        )
        if not rule_set.decides:
            self.rules_ = self.rules_.drop(columns="predicts_bad")
        for k, name in enumerate(rule_set.classes):
            self.rules_[f"points_{name}"] = [rule.class_points[k] for rule in rule_set.active]


def _unused_name(name: str, frame: pd.DataFrame) -> str:
    taken = {column.lower() for column in frame.columns}
    while name.lower() in taken:
        name += "_"
    return name


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=4)
