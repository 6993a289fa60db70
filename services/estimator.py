"""RuleGrove as a scikit-learn classifier."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.errors import InputError, NoRulesError
from rulegrove.models.project import Project
from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS, Combination, RuleSet
from rulegrove.models.settings.pipeline import MAX_FIXED_CUTS, DataSettings, Role, Settings
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.models.table import Table
from rulegrove.services.cli.data_options import require_number_column, with_setting
from rulegrove.services.data.derived import raw_columns, with_derived_values
from rulegrove.services.data.preparing.marking import with_target
from rulegrove.services.data.preparing.outcome import require_column
from rulegrove.services.data.preparing.unattended import screened
from rulegrove.services.data.reading.frames import frame_like, table_of_frame
from rulegrove.services.pipeline import build_rules
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.deciding.input_check import InputCheck
from rulegrove.services.policy.deciding.readiness import describe_estimates
from rulegrove.services.policy.deciding.reference import reference_table
from rulegrove.services.policy.deciding.scorers import RuleScorer
from rulegrove.services.projects.project_file import ProjectFile
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.rules.chance import NO_BETTER_THAN_CHANCE, is_no_better_than_chance
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.rules.wording import describe_rule
from rulegrove.services.runtime.phrases import listing, quoted
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.choosing import with_model_file, with_teacher
from rulegrove.services.teachers.importing.model_files import read_model_file

LOG_ODDS_PER_POINT = np.log(2) / POINTS_TO_DOUBLE_ODDS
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


class RuleGroveClassifier(ClassifierMixin, BaseEstimator):
    """A short set of IF-THEN rules for two classes. docs/python.md describes the parameters.

    A parameter that is None keeps the default of the window and the command line.
    """

    def __init__(
        self,
        *,
        bad: Any = None,
        method: str | None = None,
        style: str | None = None,
        teacher: str | None = None,
        model: str | PathLike[str] | None = None,
        scores: str | None = None,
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
        existing_score: Sequence[str] | None = None,
        drop_leaks: bool = False,
        blank_means_never: Sequence[str] | None = None,
    ) -> None:
        self.bad = bad
        self.method = method
        self.style = style
        self.teacher = teacher
        self.model = model
        self.scores = scores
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
        self.existing_score = existing_score
        self.drop_leaks = drop_leaks
        self.blank_means_never = blank_means_never

    @classmethod
    def from_project(cls, project: Project) -> Self:
        """A fitted classifier with the project's policy, or its chosen rules. Class 1 is bad."""
        if project.working_rules is None:
            raise ValueError("This project has no rules yet.")
        fitted = cls()
        fitted.classes_, fitted.bad_ = np.array([0, 1]), 1
        fitted._keep(project, project.working_rules.rule_set)
        return fitted

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        name = getattr(y, "name", None)
        frame = self._frame(X, reset=True)
        y = self._outcomes(y, frame)
        target = _unused_name(name if isinstance(name, str) else "outcome", frame)
        frame = frame.assign(**{target: pd.Categorical(y.astype(str))})
        roles, weights = {}, None
        if sample_weight is not None:
            weights = column_or_1d(sample_weight, dtype=np.float64)
            check_consistent_length(y, weights)
            if len(np.unique(y[weights != 0])) < 2:
                raise ValueError("All sample weights of a class are zero; rules need two classes.")
            roles[column := _unused_name("sample_weight", frame)] = Role.WEIGHT
            frame[column] = weights
        try:
            table = table_of_frame(frame, "Data from Python")
            _warn(table.notes)
            self.bad_ = self._bad_class(table, target, y)
            data = DataSettings(target=target, bad=(str(self.bad_),), roles=roles)
            data = self._with_columns(data, table, frame)
            project = self._with_teacher(Project(table, self._settings(data)))
            uses_all = not hasattr(self, "feature_names_in_")
            data, notes = screened(table, project.settings.data, uses_all, self.drop_leaks)
            _warn(notes)
            project = replace(project, settings=project.settings.changed(data=data))
            self._build(project, y == self.bad_, weights)
        except InputError as error:
            raise ValueError(str(error)) from error
        return self

    def decision_function(self, X: Any) -> Numbers:
        """The log-odds of `classes_[1]`. For Vote, the logit of its share of the votes."""
        check_is_fitted(self)
        frame = self._later_frame(X, self.rule_set_.columns)
        score = score_rows(self.rule_set_, frame).score
        is_points = self.rule_set_.combination is Combination.POINTS
        of_bad = score * LOG_ODDS_PER_POINT if is_points else logit(score)
        return of_bad if self.bad_ == self.classes_[1] else -of_bad

    def predict_proba(self, X: Any) -> Numbers:
        log_odds = self.decision_function(X)
        return np.column_stack([expit(-log_odds), expit(log_odds)])

    def predict(self, X: Any) -> np.ndarray:
        """The likelier class. `decide` applies the policy's cut-offs instead."""
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(int)]

    def decide(self, X: Any, model_reasons: bool = False) -> pd.DataFrame:
        """The columns that `rulegrove score` adds with `--no-forest`, or with `--model-reasons`."""
        try:
            scorer = RuleScorer(deployed(self._project_with_rules()), False, model_reasons)
        except InputError as error:
            raise ValueError(str(error)) from error
        _warn(filter(None, [describe_estimates(scorer.policy)]))
        results = scorer.score(self._later_frame(X, scorer.required), Progress())
        return results.set_axis(X.index) if isinstance(X, pd.DataFrame) else results

    def save(self, path: str | PathLike[str]) -> None:
        """Write a project that the window opens. It holds the training rows."""
        ProjectFile(Path(path)).save(self._project_with_rules())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _project_with_rules(self) -> Project:
        check_is_fitted(self)
        if self.project_.working_rules is None:
            raise ValueError("No rule was found, so there is no policy.")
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
        _warn(notes)
        return frame

    def _outcomes(self, y: Any, frame: pd.DataFrame) -> np.ndarray:
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(frame, y)
        check_classification_targets(y)
        if (kind := type_of_target(y)) != "binary":
            raise ValueError(f"Only binary classification is supported. The target is {kind}.")
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class; rules need two.")
        return np.asarray(y)

    def _bad_class(self, table: Table, target: str, y: np.ndarray) -> Any:
        """Of numbers the greater; of words the one that the Data page would take for bad."""
        if self.bad is not None:
            if self.bad not in self.classes_.tolist():
                raise ValueError(f"bad={self.bad!r} is not among {self.classes_.tolist()}.")
            return self.classes_[self.classes_.tolist().index(self.bad)]
        if y.dtype.kind in "biuf":
            return self.classes_[1]
        guess = with_target(table, DataSettings(), target).bad
        return y[table.frame[target].isin(guess).argmax()]

    def _with_columns(self, data: DataSettings, table: Table, frame: pd.DataFrame) -> DataSettings:
        """With the parameters that name columns, and the order of each ordered categorical."""

        def named(parameter: str) -> list[str]:
            given = getattr(self, parameter)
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
        named = {name: getattr(self, parameter) for parameter, name in SETTING_NAMES.items()}
        for name, value in {**named, **(self.settings or {})}.items():
            if value is not None:
                settings = with_setting(settings, name.split("."), value)
        # Roles among the settings must not displace the weights, or those of the parameters.
        return settings.changed(data=settings.data.changed(roles=settings.data.roles | data.roles))

    def _with_teacher(self, project: Project) -> Project:
        if sum(given is not None for given in (self.teacher, self.model, self.scores)) > 1:
            raise InputError("Give only one of teacher, model and scores.")
        if self.model is not None:
            project = with_model_file(project, read_model_file(Path(self.model)))
        teacher = project.settings.teacher
        if self.scores is not None:
            column = require_number_column(project.table, self.scores)
            teacher = teacher.changed(kind=TeacherKind.SCORES, score_column=column)
        return replace(project, settings=with_teacher(project.settings, teacher))

    def _build(self, project: Project, bad: Mask, weights: Numbers | None) -> None:
        try:
            project = build_rules(project, Progress())
        except NoRulesError as error:
            # Failing would end a whole cross-validation for one fold without signal.
            _warn([f"{error} Every row gets the overall bad rate."])
            base = float(logit(np.average(bad, weights=weights)) / LOG_ODDS_PER_POINT)
            self._keep(project, RuleSet((), Combination.POINTS, base))
        else:
            assert project.working_rules is not None
            assert project.front is not None
            _warn(project.front.notes)
            if is_no_better_than_chance(assess_in(project, project.working_rules)):
                _warn([NO_BETTER_THAN_CHANCE])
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


def _unused_name(name: str, frame: pd.DataFrame) -> str:
    taken = {column.lower() for column in frame.columns}
    while name.lower() in taken:
        name += "_"
    return name


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=4)
