"""The columns that scoring adds to a table: by the rules, or without rules by the model."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Mask
from rulegrove.models.dataset import Dataset
from rulegrove.models.errors import InputError
from rulegrove.models.policy.cutoffs import NEEDS_BAD_AND_GOOD, Cutoffs
from rulegrove.models.project import Project
from rulegrove.models.rules import RuleSet
from rulegrove.models.teachers.teacher import Model, TrainedModel
from rulegrove.services.data.patterns import categoricals, names_met
from rulegrove.services.policy.deciding.blank_warnings import blank_remarks
from rulegrove.services.policy.deciding.decisions import APPROVE, DECLINE, REFER, decide
from rulegrove.services.policy.deciding.deployed import Deployed, deployable, deployed, obstacle
from rulegrove.services.policy.deciding.knock_outs import fires, forced_decisions
from rulegrove.services.policy.deciding.model_reasons import (
    ModelReasons,
    are_opposed,
    model_decisions,
)
from rulegrove.services.policy.deciding.outputs import output_values
from rulegrove.services.policy.deciding.range_warnings import joined, range_warnings
from rulegrove.services.policy.deciding.reasons import (
    CODE_COLUMNS,
    SENTENCE_COLUMNS,
    rank_reasons,
)
from rulegrove.services.policy.deciding.results import RISK_GRADE
from rulegrove.services.rules.scoring import probability, rule_outputs, score_rows, verdicts
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.predicting import predict_outputs

DECIMALS = 12  # Of a probability. Further ones differ between Windows and Linux.
OF_CLASS = "rules_probability_"
UNSCORED = {True: "", False: "the model gives no probability"}
OPPOSED = ["", "the model would decline this row", "the model would approve this row"]
UNDECIDED = {"tied": "the votes are tied", "no rule applies": "no rule applies"}


def decided(policy: Deployed, frame: pd.DataFrame) -> pd.DataFrame:
    """All that the policy says of each row. Its warnings are those about the vote alone."""
    # A rule that is switched off must not make its column a required one.
    active, knock_outs = replace(policy.rule_set, rules=policy.rules), policy.knock_outs
    scores = score_rows(active, frame)
    frame = policy.for_knock_outs(frame[list(policy.all_columns)], scores.score)
    decisions = decide(scores.score, policy.cutoffs, forced_decisions(knock_outs, frame))
    reasons = rank_reasons(policy.letters, frame, decisions != APPROVE)
    added: dict[str, object] = {"score": scores.score}
    if policy.is_points:
        added["probability"] = probability(scores.score).round(DECIMALS)
    added["decision"] = decisions
    added["rules"] = names_met([rule.id for rule in active.rules], scores.matches)
    added["reasons"] = reasons.joined
    said = verdicts(active, scores)
    doubts = [UNDECIDED.get(verdict, "") for verdict in said.categories]
    added["warnings"] = categoricals(doubts, [said.codes])[0]
    if policy.scale:
        added["scaled_score"] = policy.scale.scaled(scores.score)
    added |= dict(zip(CODE_COLUMNS, reasons.codes, strict=True))
    added |= dict(zip(SENTENCE_COLUMNS, reasons.sentences, strict=True))
    if knock_outs:
        fired = np.array([fires(knock_out, frame) for knock_out in knock_outs])
        added["knock_outs"] = names_met([knock_out.id for knock_out in knock_outs], fired)
    if policy.grades:
        added[RISK_GRADE] = policy.grades.of(scores.score)
    added |= output_values(policy, frame, scores.score, decisions)
    return pd.DataFrame(added, copy=False)


def prediction_names(rule_set: RuleSet) -> list[str]:
    return ["rules_prediction", *(OF_CLASS + name for name in rule_set.classes)]


def predicted(rule_set: RuleSet, frame: pd.DataFrame) -> pd.DataFrame:
    """All that rules for a number or many classes say of each row."""
    scores, classes = score_rows(rule_set, frame), rule_set.classes
    values: list[object] = [scores.score]
    if classes:
        likeliest = pd.Categorical.from_codes(scores.score.astype(int), classes)
        values = [likeliest, *rule_outputs(rule_set, scores).round(DECIMALS).T]
    added = dict(zip(prediction_names(rule_set), values, strict=True))
    return pd.DataFrame(
        added | {"rules": names_met([r.id for r in rule_set.rules], scores.matches)}
    )


def term_names(policy: Deployed) -> list[str]:
    """The result columns that come after all others."""
    return [*[RISK_GRADE] * bool(policy.grades), *(output.name for output in policy.outputs)]


def by_the_model(
    reasons: ModelReasons,
    frame: pd.DataFrame,
    decisions: pd.Categorical,
    wanted: Mask,
    progress: Progress,
) -> dict[str, pd.Categorical]:
    ranked = reasons.rank(frame, wanted, progress)
    names = ("verdict", *CODE_COLUMNS, *SENTENCE_COLUMNS)
    values = (decisions, *ranked.codes, *ranked.sentences)
    return {f"model_{name}": column for name, column in zip(names, values, strict=True)}


class RuleScorer:
    def __init__(self, policy: Deployed, with_forest: bool, with_model_reasons: bool) -> None:
        model = policy.context.model
        self.policy, self.dataset = policy, policy.context.dataset
        self._model = model if with_forest or with_model_reasons else None
        self._reasons = (
            ModelReasons.of(policy.project, model, policy) if with_model_reasons else None
        )
        self._is_forest = policy.context.forest is not None or model is None
        self.optional = self._model.columns if self._model else ()
        self.required = tuple(
            dict.fromkeys(policy.all_columns + self.optional * with_model_reasons)
        )

    def score(self, frame: pd.DataFrame, progress: Progress) -> pd.DataFrame:
        added, risks = decided(self.policy, frame), np.full(len(frame), np.nan)
        terms = {name: added.pop(name) for name in term_names(self.policy)}
        decisions, first = added["decision"].array, []
        if self._model and set(self.optional) <= set(frame):
            risks = predict_outputs(self._model, frame, progress)[:, 1]
            theirs = model_decisions(self._model, risks, self.policy)
            if self.policy.imitates:
                first.append((OPPOSED, are_opposed(decisions, theirs) * (1 + (theirs == APPROVE))))
        by_forest = risks if self._is_forest else np.nan
        added.insert(list(added).index("warnings"), "forest_probability", by_forest)
        blanks = blank_remarks(self.policy, frame, decisions == APPROVE)
        warnings = range_warnings(frame, self.dataset.bins, first, blanks)
        added["warnings"] = joined(warnings, added["warnings"])
        if not self._is_forest:
            added["model_probability"] = risks.round(DECIMALS)
        if self._reasons:
            wanted = ((decisions != APPROVE) | (theirs != APPROVE)) & ~np.isnan(risks)
            added = added.assign(**by_the_model(self._reasons, frame, theirs, wanted, progress))
        return pd.concat([added, pd.DataFrame(terms)], axis=1) if terms else added


@dataclass(frozen=True, eq=False)
class ForestScorer:
    forest: Model
    reasons: ModelReasons | None = None
    optional: tuple[str, ...] = ()
    rule_set: RuleSet | None = None  # For a number or many classes, it predicts beside the model.

    @property
    def dataset(self) -> Dataset:
        return self.forest.dataset

    @property
    def required(self) -> tuple[str, ...]:
        tested = self.rule_set.columns if self.rule_set else ()
        return tuple(dict.fromkeys(self.forest.columns + tested))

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
        if self.rule_set:
            return scored.join(predicted(self.rule_set, frame))
        if isinstance(forest, TrainedModel) and forest.has_two_classes:
            is_scored = scored["score"].notna()
            scored["decision"] = scored["decision"].where(is_scored, REFER)
            scored["warnings"] = joined(scored["warnings"], is_scored.map(UNSCORED))
            scored = scored.assign(forest_probability=np.nan, model_probability=scored["score"])
        if self.reasons:
            decisions, wanted = scored["decision"].array, (scored["decision"] == DECLINE).to_numpy()
            return scored.assign(**by_the_model(self.reasons, frame, decisions, wanted, progress))
        return scored


def scoring_obstacle(project: Project) -> str:
    """Why this project cannot score a file, or "" if it can."""
    if project.working_rules is not None or project.model is None:
        return obstacle(project)
    if not project.model.is_current(project.settings):
        return "The model is out of date: the settings have changed. Train it again."
    return ""


def scorer_for(
    project: Project, with_forest: bool = True, with_model_reasons: bool = False
) -> RuleScorer | ForestScorer:
    if reason := scoring_obstacle(project):
        raise InputError(reason)
    if with_model_reasons and project.model and not project.model.has_two_classes:
        raise InputError(NEEDS_BAD_AND_GOOD)
    if project.only_predicts:
        assert project.front is not None
        return ForestScorer(project.front.model, rule_set=deployable(project).rule_set)
    if project.working_rules is None and project.model is not None:
        reasons = ModelReasons.of(project, project.model, None) if with_model_reasons else None
        return ForestScorer(project.model, reasons)
    return RuleScorer(deployed(project), with_forest, with_model_reasons)
