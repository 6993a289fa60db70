"""Rules for a number and for many classes, with 30 conditions, beside FIGS and the forest.

python -m tests.benchmarks.other_outcomes [--teacher boosted] [--figs]
"""

import argparse
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score

from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Role, Settings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.models.settings.teacher import TeacherSettings
from rulegrove.services.data.reading.frames import table_of_frame
from rulegrove.services.pipeline import build_rules
from rulegrove.services.rules.scoring import rule_outputs, score_rows
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.predicting import predict_outputs
from tests.benchmarks.peers_runs import print_markdown
from tests.data_files import DATA

SETS = {
    "regression": ("abalone", "bike", "california"),
    "classes": ("fetal", "segment", "wine"),
}
MAX_ROWS = 12_000


def timed_fit(table, teacher, **outcome):
    roles = {name: Role.FEATURE for name in table.frame if name != "outcome"}
    settings = Settings(
        data=DataSettings(target="outcome", holdout=0, roles=roles, **outcome),
        teacher=TeacherSettings(kind=teacher),
        rules=RuleSettings(max_conditions=30, pick="best"),
    )
    start = time.process_time()
    return build_rules(Project(table, settings), Progress()), time.process_time() - start


def figs(frame, is_test, has_classes):
    from imodels import FIGSClassifier, FIGSRegressor

    inputs = pd.get_dummies(frame.drop(columns="outcome"), dtype=float)
    inputs = inputs.fillna(inputs[~is_test].median()).to_numpy()
    model = (FIGSClassifier if has_classes else FIGSRegressor)(max_rules=20)
    model.fit(inputs[~is_test], frame.outcome.to_numpy()[~is_test])
    return (model.predict_proba if has_classes else model.predict)(inputs[is_test])


def figures(folder, name, options):
    """Each method's test figure, the conditions, and the time over that for two classes."""
    frame = pd.read_csv(DATA / folder / f"{name}.csv.gz")
    frame = frame.iloc[np.random.default_rng(0).permutation(len(frame))[:MAX_ROWS]]
    whole, is_test = (
        table_of_frame(frame.reset_index(drop=True), name),
        np.arange(len(frame)) % 4 == 0,
    )
    table = replace(whole, frame=whole.frame[~is_test].reset_index(drop=True))
    project, seconds = timed_fit(table, options.teacher)
    rule_set, test = project.chosen_rules.rule_set, whole.frame[is_test]
    outputs = [
        predict_outputs(project.model, test),
        rule_outputs(rule_set, score_rows(rule_set, test)),
    ]
    outputs += [figs(frame, is_test, bool(rule_set.classes))] if options.figs else []
    truth, known = frame.outcome[is_test], frame.outcome[~is_test]
    if rule_set.classes:
        found = [roc_auc_score(truth, shares, multi_class="ovr") for shares in outputs]
    else:
        found = [r2_score(truth, predicted) for predicted in outputs]
    bad = known.mode()[0] if rule_set.classes else f"> {known.median()}"
    _, for_two = timed_fit(table, options.teacher, bad=(bad,))
    return [*found, rule_set.n_conditions, seconds / for_two]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teacher", default="forest")
    parser.add_argument("--figs", action="store_true", help="needs imodels")
    options = parser.parse_args()
    titles = ["Model", "Rules", *["FIGS"] * options.figs, "Conditions", "Time over two classes"]
    for folder, names in SETS.items():
        found = np.array([figures(folder, name, options) for name in names]).T
        rows = [
            [title, *(f"{value:.3f}" for value in (*values, values.mean()))]
            for title, values in zip(titles, found, strict=True)
        ]
        print_markdown(["R²" if folder == "regression" else "Macro AUC", *names, "Mean"], rows)


if __name__ == "__main__":
    main()
