"""Fidelity of imitating rules of 20 conditions, beside a regression tree of 21 leaves.

Usage: python tests/benchmarks/imitation.py DATA_FOLDER MODEL_FOLDER
Each model was trained on the rows with i % 4 != 0, and the others are held out here too.
"""

import sys
import time
from pathlib import Path

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from rulegrove.models.project import Project
from rulegrove.models.settings.pipeline import DataSettings, Settings
from rulegrove.models.settings.rules import RuleSettings
from rulegrove.services.data.preparing.dataset import prepare
from rulegrove.services.data.reading.tables import read_table
from rulegrove.services.pipeline import search_rules
from rulegrove.services.rules.assessment import assess
from rulegrove.services.rules.fidelity import log_odds
from rulegrove.services.rules.scoring import score_rows
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.teachers.choosing import with_model_file
from rulegrove.services.teachers.ensembles.inputs import input_values
from rulegrove.services.teachers.importing.model_files import read_model_file
from rulegrove.services.teachers.teaching import teach

MODELS = {
    "xgboost_hmeq_onehot.json": ("hmeq.csv", "outcome"),
    "lightgbm_hmeq_categorical.txt": ("hmeq.csv", "outcome"),
    "lightgbm_german_onehot.txt": ("german_credit.csv", "creditability"),
}


def measure(data: Path, target: str, model: Path) -> str:
    table, progress = read_table(data), Progress()
    settings = Settings(data=DataSettings(target=target, bad=("bad",)))
    project = with_model_file(Project(table, settings), read_model_file(model))
    dataset = prepare(table, settings.data, progress, test_rows=np.arange(0, len(table), 4))
    teacher = teach(table, dataset, project.settings, progress, project.model_files)
    start = time.process_time()
    front = search_rules(table, teacher, RuleSettings(imitate=True, max_conditions=20), progress)
    seconds, rule_set = time.process_time() - start, front.members[front.default].rule_set
    found = assess(rule_set, score_rows(rule_set, table.frame), dataset, teacher)
    inputs, wanted = input_values(teacher.predictor, table.frame)[0].T, log_odds(teacher.held_out)
    training, test = dataset.development_rows, dataset.test_rows
    tree = DecisionTreeRegressor(max_leaf_nodes=21, random_state=0)
    by_tree = tree.fit(inputs[training], wanted[training]).score(inputs[test], wanted[test])
    return (
        f"{model.name}: {rule_set.n_conditions} conditions in {seconds:.1f} s, training R² "
        f"{found.training.log_odds_r2:.3f}; test R² {found.test.log_odds_r2:.3f} (tree "
        f"{by_tree:.3f}), agreement {found.test.agreement:.1%}, declines recovered "
        f"{found.test.declines_recovered:.1%}"
    )


if __name__ == "__main__":
    for name, (file, target) in MODELS.items():
        print(measure(Path(sys.argv[1], file), target, Path(sys.argv[2], name)))
