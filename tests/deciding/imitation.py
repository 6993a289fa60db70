"""An imported model whose columns add up, and a few rules that imitate it."""

from dataclasses import replace

from rulegrove.services.pipeline import build_rules
from rulegrove.services.runtime.progress import Progress
from tests.teachers.makers import imported, loans, one_hot, write_loans, xgboost_model

FRAME, BAD = loans()


def stumps(folder):
    """XGBoost's model, and a project with it but without rules."""
    maker = xgboost_model(one_hot(FRAME), BAD, folder / "m.json", max_depth=1, n_estimators=30)
    return maker, imported(write_loans(folder, FRAME, BAD), folder / "m.json")


def imitating(project):
    rules = project.settings.rules.changed(imitate=True, max_conditions=3)
    return build_rules(replace(project, settings=project.settings.changed(rules=rules)), Progress())
