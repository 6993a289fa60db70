"""Scorecards and boosted trees behind the call of peers_methods.py. The peers are untuned."""

from dataclasses import replace

from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split

from rulegrove.models.settings.rules import Method, RuleSettings
from rulegrove.models.table import describe_columns
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.methods.scorecard.search import fit_scorecards
from rulegrove.services.methods.scorecard.table import columns_in_use
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from tests.benchmarks.peers_methods import Fitted


def optbinning(trial, budget):
    """Columns with an IV of 0.02 or more. Each bin that holds rows counts as one rule."""
    from optbinning import BinningProcess, Scorecard

    inputs = trial.table.frame.drop(columns=trial.data.target)
    categories = [name for name in inputs if inputs[name].dtype != float]
    inputs = inputs.astype(dict.fromkeys(categories, object))
    binning = BinningProcess(
        list(inputs), categorical_variables=categories, selection_criteria={"iv": {"min": 0.02}}
    )
    model = Scorecard(binning, LogisticRegression(max_iter=1000))
    rows = trial.training
    with trial.timed():
        model.fit(inputs.iloc[rows], trial.bad[rows].astype(int), metric_missing="empirical")
    n_bins = int((model.table(style="detailed")["Count"] > 0).sum())
    return Fitted(model.predict_proba(inputs)[:, 1], n_bins, n_bins)


def lightgbm(trial, budget):
    """Stopped early on a fifth of the training rows."""
    from lightgbm import LGBMClassifier, early_stopping

    inputs = trial.table.frame.drop(columns=trial.data.target)
    inputs = inputs.set_axis([f"x{j}" for j in range(inputs.shape[1])], axis=1)
    rows, watched = train_test_split(
        trial.training, test_size=0.2, stratify=trial.bad[trial.training], random_state=trial.seed
    )
    model = LGBMClassifier(
        n_estimators=2000, learning_rate=0.05, random_state=trial.seed, verbose=-1
    )
    with trial.timed():
        model.fit(
            inputs.iloc[rows],
            trial.bad[rows],
            eval_set=[(inputs.iloc[watched], trial.bad[watched])],
            callbacks=[early_stopping(50, verbose=False)],
        )
    return Fitted(model.predict_proba(inputs)[:, 1])


def rulegrove_scorecard(trial, budget):
    """As `fit --holdout 0 --method scorecard`, less the forest, which changes no point."""
    frame = trial.table.frame.iloc[trial.training].reset_index(drop=True)
    table = replace(trial.table, frame=frame, columns=describe_columns(frame))
    with trial.timed():
        dataset = prepare(table, trial.data, Progress())
        settings = RuleSettings(method=Method.SCORECARD)
        members, scorecard = fit_scorecards(table, dataset, settings, Progress())
    rule_set = members[-1].rule_set
    n_bins = sum(len(column.bins) for column in columns_in_use(scorecard, rule_set))
    return Fitted(score_rows(rule_set, trial.table.frame).score, n_bins, n_bins)


SCORECARD_METHODS = {
    "RuleGrove scorecard": rulegrove_scorecard,
    "optbinning": optbinning,
    "LightGBM": lightgbm,
}
