"""RuleGrove and its peers behind one call. The peers are untuned."""

import operator
import time
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import Settings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.table import describe_columns
from rulegrove.services.pipeline import build_rules
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress

SIRUS_TESTS = {"<": operator.lt, ">=": operator.ge, "in": pd.Series.isin}


@dataclass
class Fitted:
    scores: np.ndarray  # For every row of the table.
    rules: int = 0
    conditions: int = 0
    matches: Callable[[], list[np.ndarray]] = list  # Per rule, the rows that it matches.


class Trial:
    """One fit on the training rows of a table. Only the fit itself is timed."""

    def __init__(self, table, data, bad, training, seed=0):
        self.table, self.data, self.bad, self.training, self.seed = table, data, bad, training, seed
        self.seconds = self.cpu_seconds = 0.0

    @contextmanager
    def timed(self):
        wall, cpu = time.perf_counter(), time.process_time()
        yield
        self.seconds, self.cpu_seconds = time.perf_counter() - wall, time.process_time() - cpu

    def fit(self, model, inputs):
        with self.timed():
            model.fit(inputs.iloc[self.training], self.bad[self.training].astype(int))
        return model.predict_proba(inputs)[:, 1]

    def filled(self):
        """Gaps as the training median plus a flag, or as a label of their own."""
        columns = {}
        for name, values in self.table.frame.drop(columns=self.data.target).items():
            if values.dtype != float:
                columns[name] = values.astype(object).fillna("missing")
                continue
            columns[name] = values.fillna(values.iloc[self.training].median())
            if values.isna().any():
                columns[f"{name} missing"] = values.isna().astype(float)
        return pd.DataFrame(columns)

    def one_hot(self):
        """With plain names, because RuleFit runs its rules as text."""
        matrix = pd.get_dummies(self.filled(), dtype=float)
        return matrix.set_axis([f"x{j}" for j in range(matrix.shape[1])], axis=1)


def forest(trial, budget):
    model = RandomForestClassifier(
        100, max_depth=10, min_samples_leaf=5, n_jobs=-1, random_state=trial.seed
    )
    return Fitted(trial.fit(model, trial.one_hot()))


def sirus(trial, budget):
    from sirus import SirusClassifier

    model, inputs = SirusClassifier(budget, num_trees=2000, random_state=trial.seed), trial.filled()
    scores = trial.fit(model, inputs)

    def covers(rule):
        tests = [SIRUS_TESTS[c.op](inputs.iloc[:, c.feature], c.value) for c in rule.conditions]
        return np.all(tests, axis=0)

    conditions = sum(len({c.feature for c in rule.conditions}) for rule in model.rules_)
    return Fitted(scores, len(model.rules_), conditions, lambda: list(map(covers, model.rules_)))


def rulefit(trial, budget):
    from imodels import RuleFitClassifier

    model = RuleFitClassifier(max_rules=budget, include_linear=False, random_state=trial.seed)
    inputs = trial.one_hot()
    scores = trial.fit(model, inputs)
    texts = [rule.rule for rule in model.rules_]
    conditions = sum(len({term.split()[0] for term in text.split(" and ")}) for text in texts)
    return Fitted(
        scores, len(texts), conditions, lambda: [inputs.eval(text).to_numpy() for text in texts]
    )


def figs(trial, budget):
    """Its budget counts splits, so each is shown as one rule of one condition."""
    from imodels import FIGSClassifier

    model = FIGSClassifier(max_rules=budget, random_state=trial.seed)
    scores = trial.fit(model, trial.one_hot())
    return Fitted(scores, model.complexity_, model.complexity_)


def fast_risk_score(trial, budget):
    from imodels import FastRiskScoreClassifier

    inputs = trial.one_hot()
    some = trial.training[:: max(len(trial.training) // 200, 1)]
    FastRiskScoreClassifier(2).fit(inputs.iloc[some], trial.bad[some])  # Compiles the solver.
    model = FastRiskScoreClassifier(budget)
    scores = trial.fit(model, inputs)
    return Fitted(scores, len(model.points_), len(model.points_))


def rulegrove(trial, budget, limit="max_rules"):
    """As `fit --style compact --holdout 0 --max-rules N --pick best` on the training rows."""
    frame = trial.table.frame.iloc[trial.training].reset_index(drop=True)
    table = replace(trial.table, frame=frame, columns=describe_columns(frame))
    rules = RuleSettings(pick="best", points={"style": "compact"}, **{limit: budget})
    settings = Settings(data=trial.data.changed(seed=trial.seed), rules=rules)
    with trial.timed():
        rule_set = build_rules(Project(table, settings), Progress()).chosen_rules.rule_set
    scores = score_rows(rule_set, trial.table.frame)
    return Fitted(
        scores.score, len(rule_set.rules), rule_set.n_conditions, lambda: list(scores.matches)
    )


PEERS = {"SIRUS": sirus, "RuleFit": rulefit, "FIGS": figs, "FastRiskScore": fast_risk_score}
METHODS = {
    "Forest": forest,
    **PEERS,
    "RuleGrove": rulegrove,
    "RuleGrove, by conditions": lambda trial, budget: rulegrove(trial, budget, "max_conditions"),
}
