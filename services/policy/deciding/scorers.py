"""The columns that scoring adds to a table: by the rules, or without rules by the model."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulegrove.models.cutoffs import Cutoffs
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.teacher import Model, TrainedModel
from rulegrove.services.policy.deciding.decisions import APPROVE, REFER, decide
from rulegrove.services.policy.deciding.deployed import Deployed, deployed, obstacle
from rulegrove.services.policy.deciding.range_warnings import joined, range_warnings
from rulegrove.services.policy.deciding.reasons import Reasons
from rulegrove.services.rules.scoring import probability, score_rows, verdicts
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.predicting import predict_outputs

DECIMALS = 12  # Of a probability. Further ones differ between Windows and Linux.
UNSCORED = {True: "", False: "the model gives no probability"}
UNDECIDED = {"tied": "the votes are tied", "no rule applies": "no rule applies"}


class RuleScorer:
    def __init__(self, policy: Deployed, with_forest: bool) -> None:
        self._policy = policy
        # A rule that is switched off must not make its column a required one.
        self._active = replace(policy.rule_set, rules=policy.rules)
        self._reasons = Reasons(self._active)
        self._model = policy.context.model if with_forest else None
        self._is_forest = policy.context.forest is not None or policy.context.model is None
        self.dataset = policy.context.dataset
        self.required = tuple(policy.conditions)
        self.optional = self._model.columns if self._model else ()

    def score(self, frame: pd.DataFrame, progress: Progress) -> pd.DataFrame:
        policy, scores = self._policy, score_rows(self._active, frame)
        decisions = decide(scores.score, policy.cutoffs)
        added = pd.DataFrame({"score": scores.score})
        if policy.is_points:
            added["probability"] = probability(scores.score).round(DECIMALS)
        added["decision"] = decisions
        added["rules"] = self._reasons.rules_met(scores.matches)
        undecided = (
            pd.Series(verdicts(self._active, scores)).map(UNDECIDED).astype("str").fillna("")
        )
        added["reasons"] = self._reasons.ranked(scores.matches).where(decisions != APPROVE, "")
        by_model = np.full(len(frame), np.nan)
        if self._model and set(self.optional) <= set(frame):
            by_model = predict_outputs(self._model, frame, progress)[:, 1]
        added["forest_probability"] = by_model if self._is_forest else np.nan
        added["warnings"] = joined(undecided, range_warnings(frame, policy.context.dataset.bins))
        if not self._is_forest:
            added["model_probability"] = by_model.round(DECIMALS)
        return added


@dataclass(frozen=True, eq=False)
class ForestScorer:
    forest: Model
    optional: tuple[str, ...] = ()

    @property
    def dataset(self) -> Dataset:
        return self.forest.dataset

    @property
    def required(self) -> tuple[str, ...]:
        return self.forest.columns

    def score(self, frame: pd.DataFrame, progress: Progress) -> pd.DataFrame:
        forest, classes = self.forest, self.forest.dataset.classes
        outputs = predict_outputs(forest, frame, progress)
        added: dict[str, object] = {"prediction": outputs[:, 0]}
        if forest.has_two_classes:
            risk = outputs[:, 1]
            decisions = decide(risk, Cutoffs(forest.cutoff, forest.cutoff))
            added = {"score": risk, "decision": decisions, "forest_probability": risk}
        elif classes:
            added["prediction"] = pd.Categorical.from_codes(outputs.argmax(axis=1), classes)
            added |= {f"probability_{name}": outputs[:, i] for i, name in enumerate(classes)}
        scored = pd.DataFrame(added | {"warnings": range_warnings(frame, forest.dataset.bins)})
        if isinstance(forest, TrainedModel):
            is_scored = scored["score"].notna()
            scored["decision"] = scored["decision"].where(is_scored, REFER)
            scored["warnings"] = joined(scored["warnings"], is_scored.map(UNSCORED))
            scored = scored.assign(forest_probability=np.nan, model_probability=scored["score"])
        return scored


def scoring_obstacle(project: Project) -> str:
    """Why this project cannot score a file, or "" if it can."""
    if project.working_rules is not None or project.model is None:
        return obstacle(project)
    if not project.model.is_current(project.settings):
        return "The model is out of date: the settings have changed. Train it again."
    return ""


def scorer_for(project: Project, with_forest: bool = True) -> RuleScorer | ForestScorer:
    if reason := scoring_obstacle(project):
        raise InputError(reason)
    if project.working_rules is None and project.model is not None:
        return ForestScorer(project.model)
    return RuleScorer(deployed(project), with_forest)
