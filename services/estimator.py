"""RuleGrove as a scikit-learn classifier and regressor. docs/python.md describes the parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets

from rulegrove.models.arrays import Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS, Combination, RuleSet
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.models.table import Table
from rulegrove.services.cli.data_options import require_number_column
from rulegrove.services.data.preparing.marking import with_target
from rulegrove.services.data.preparing.outcome import read_outcome
from rulegrove.services.estimator_base import RuleGroveEstimator, warn
from rulegrove.services.policy.deciding.deployed import deployed
from rulegrove.services.policy.deciding.readiness import describe_estimates
from rulegrove.services.policy.deciding.scorers import RuleScorer
from rulegrove.services.rules.scoring import class_totals
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.choosing import with_model_file, with_teacher
from rulegrove.services.teachers.importing.model_files import read_model_file

LOG_ODDS_PER_POINT = np.log(2) / POINTS_TO_DOUBLE_ODDS


class RuleGroveClassifier(ClassifierMixin, RuleGroveEstimator):
    """A short set of IF-THEN rules for bad and good, or for many classes."""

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
        super().__init__(
            style=style,
            teacher=teacher,
            imitate=imitate,
            max_rules=max_rules,
            max_conditions=max_conditions,
            max_rule_length=max_rule_length,
            min_coverage=min_coverage,
            directions=directions,
            n_trees=n_trees,
            holdout=holdout,
            settings=settings,
            random_state=random_state,
            use=use,
            drop=drop,
            protected=protected,
            drop_leaks=drop_leaks,
        )
        self.bad = bad
        self.method = method
        self.model = model
        self.scores = scores
        self.existing_score = existing_score
        self.blank_means_never = blank_means_never

    @classmethod
    def from_project(cls, project: Project) -> Self:
        """A fitted classifier with the project's policy, or its chosen rules. Class 1 is bad."""
        rules = project.in_use.working_rules
        if rules is None or rules.rule_set.combination is Combination.AMOUNTS:
            raise ValueError("This project has no rules for classes.")
        fitted, classes = cls(), rules.rule_set.classes
        fitted.classes_, fitted.bad_ = np.array(classes or [0, 1]), None if classes else 1
        fitted._places = np.arange(len(classes))
        fitted._keep(project.in_use, rules.rule_set)
        return fitted

    def decision_function(self, X: Any) -> Numbers:
        """The log-odds of `classes_[1]`, or of many classes each one's total as a logit.

        For Vote, the logit of its share of the votes.
        """
        scores = self._scores(X)
        if self.rule_set_.classes:
            totals = class_totals(self.rule_set_, scores.matches)[:, self._places]
            totals = totals[:, 1] - totals[:, 0] if len(self.classes_) == 2 else totals
            return np.asarray(totals * LOG_ODDS_PER_POINT)
        is_points = self.rule_set_.combination is Combination.POINTS
        of_bad = scores.score * LOG_ODDS_PER_POINT if is_points else logit(scores.score)
        return of_bad if self.bad_ == self.classes_[1] else -of_bad

    def predict_proba(self, X: Any) -> Numbers:
        log_odds = self.decision_function(X)
        if log_odds.ndim == 2:
            return np.asarray(softmax(log_odds, axis=1))
        return np.column_stack([expit(-log_odds), expit(log_odds)])

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class. `decide` applies the policy's cut-offs instead."""
        log_odds = self.decision_function(X)
        return self.classes_[log_odds.argmax(axis=1) if log_odds.ndim == 2 else 1 * (log_odds > 0)]

    def decide(self, X: Any, model_reasons: bool = False) -> pd.DataFrame:
        """The columns that `rulegrove score` adds with `--no-forest`, or with `--model-reasons`."""
        try:
            scorer = RuleScorer(deployed(self._project_with_rules()), False, model_reasons)
        except InputError as error:
            raise ValueError(str(error)) from error
        warn(filter(None, [describe_estimates(scorer.policy)]))
        results = scorer.score(self._later_frame(X, scorer.required), Progress())
        return results.set_axis(X.index) if isinstance(X, pd.DataFrame) else results

    def _outcome_column(self, y: np.ndarray) -> Any:
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class; rules need two.")
        return pd.Categorical(y.astype(str))

    def _with_outcome(self, data: DataSettings, table: Table, y: np.ndarray) -> DataSettings:
        if len(self.classes_) == 2:
            self.bad_ = self._bad_class(table, str(data.target), y)
            return data.changed(bad=(str(self.bad_),))
        if self.bad is not None:
            raise ValueError("bad needs a y of two classes. Pass y == bad instead.")
        data, self.bad_ = data.changed(target_as_classes=True), None
        # A project orders its classes in another way, and reads "A" and "a" as one.
        outcome = read_outcome(table, data)
        places = outcome.values[np.unique(y, return_index=True)[1]]
        if sorted(places.tolist()) != list(range(len(self.classes_))):
            raise ValueError(
                "Some classes of y differ only in spelling, or read as missing values."
            )
        self._places, self._names = places.astype(np.intp), outcome.classes
        return data

    def _average(self, y: np.ndarray, weights: Numbers | None) -> RuleSet:
        if self.bad_ is not None:
            base = float(logit(np.average(y == self.bad_, weights=weights)) / LOG_ODDS_PER_POINT)
            return RuleSet((), Combination.POINTS, base)
        sizes = np.bincount(self._places[np.searchsorted(self.classes_, y)], weights)
        bases = tuple(
            (np.log(np.maximum(sizes / sizes.sum(), 1e-12)) / LOG_ODDS_PER_POINT).tolist()
        )
        return RuleSet((), Combination.CLASS_POINTS, classes=self._names, class_bases=bases)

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


class RuleGroveRegressor(RegressorMixin, RuleGroveEstimator):
    """A base, plus the amounts of the IF-THEN rules that apply."""

    @classmethod
    def from_project(cls, project: Project) -> Self:
        """A fitted regressor with the project's chosen rules."""
        rules = project.chosen_rules
        if rules is None or rules.rule_set.combination is not Combination.AMOUNTS:
            raise ValueError("This project has no rules for a number.")
        fitted = cls()
        fitted._keep(project.in_use, rules.rule_set)
        return fitted

    def predict(self, X: Any) -> Numbers:
        return self._scores(X).score

    def _outcome_column(self, y: np.ndarray) -> Any:
        if len(np.unique(y)) < 2:
            raise ValueError(
                f"y holds only one value (n_samples = {len(y)}), so no rule is needed."
            )
        return y.astype(float)

    def _average(self, y: np.ndarray, weights: Numbers | None) -> RuleSet:
        return RuleSet((), Combination.AMOUNTS, float(np.average(y.astype(float), weights=weights)))
