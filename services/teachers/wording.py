"""A model in words, for the window, the command line and the report."""

import pandas as pd

from rulegrove.models.settings.pipeline import Task
from rulegrove.models.settings.teacher import TeacherKind
from rulegrove.models.teachers.forest import LEAF, TrainedForest
from rulegrove.models.teachers.raw_trees import FuzzyModel
from rulegrove.models.teachers.teacher import Model, ScoreColumn, TrainedModel
from rulegrove.models.teachers.tree_ensemble import MappedEnsemble
from rulegrove.services.runtime.phrases import counted, figure, quoted
from rulegrove.services.teachers.ensembles.matching import describe_source
from rulegrove.services.teachers.forest.performance import ForestMetrics

MAY_FLATTER = "The model may have been trained on the test rows, so its test AUC may flatter it."
NO_OUTCOME = (
    'There is no outcome, so the model\'s own decisions stand in for one: "bad" means declined '
    "by the model, and no bad rate or AUC says anything about real defaults."
)
TRAINING_ROWS = {
    TeacherKind.FOREST: "Training rows (out of bag)",
    TeacherKind.BOOSTED: "Training rows (cross-fitted)",
    TeacherKind.FUZZY: "Training rows (out of bag)",
}


def describe_model(model: Model) -> str:
    if isinstance(model, TrainedForest):
        trees = model.trees
        return (
            f"A random forest of {counted(trees.n_trees, 'tree')} with {trees.n_leaves:,} leaves."
        )
    if isinstance(model.predictor, ScoreColumn):
        return f"A model known by its column {quoted(model.predictor.column)}."
    if isinstance(model.predictor, FuzzyModel):
        n_trees = len(model.predictor.thresholds)
        return f"A fuzzy forest of {counted(n_trees, 'tree')} with {count_leaves(model):,} leaves."
    ensemble = model.predictor.ensemble
    trees_counted, leaves = counted(ensemble.n_trees, "tree"), f"{ensemble.n_leaves:,}"
    if model.kind is TeacherKind.BOOSTED:
        return (
            f"Boosted trees: {trees_counted} with {leaves} leaves, "
            "stopped where more no longer helped."
        )
    name = quoted(model.settings.model_file)
    return f"The {ensemble.maker} model {name}: {trees_counted} with {leaves} leaves."


def model_notes(model: Model) -> tuple[str, ...]:
    """What a reader of the model's figures has to know."""
    if not isinstance(model, TrainedModel):
        return ()
    if model.settings.without_outcome:
        return (NO_OUTCOME, *model.notes)
    return (MAY_FLATTER,) * model.may_have_seen_test_rows + model.notes


def training_rows_name(model: Model) -> str:
    return TRAINING_ROWS.get(model.kind, "Training rows")


def count_leaves(model: Model) -> int:
    """0 for a model without trees."""
    if isinstance(model, TrainedForest):
        return model.trees.n_leaves
    if isinstance(model.predictor, FuzzyModel):
        return int((model.predictor.trees.column == LEAF).sum())
    return model.predictor.ensemble.n_leaves if isinstance(model.predictor, MappedEnsemble) else 0


def renamed_inputs(model: Model) -> pd.DataFrame:
    """The inputs that are not simply the column of the same name."""
    lines = []
    if isinstance(model, TrainedModel) and isinstance(model.predictor, MappedEnsemble):
        pairs = zip(model.predictor.ensemble.inputs, model.predictor.sources, strict=True)
        lines = [(one.name, describe_source(source)) for one, source in pairs if source]
    different = [line for line in dict.fromkeys(lines) if line[0] != line[1]]
    return pd.DataFrame(different, columns=["Model input", "Read from"])


def conclude_on_model(metrics: ForestMetrics, task: Task, on_test: bool) -> str:
    measure = {Task.REGRESSION: "R²", Task.MANY_CLASSES: "Accuracy"}.get(task, "AUC")
    own, rival = (figure(one.measures[measure]) for one in (metrics.forest, metrics.linear))
    rows = counted(metrics.rows, "test row" if on_test else "training row")
    if task is Task.REGRESSION:
        return f"R² on {rows}: the model reaches {own}, and a plain linear regression {rival}."
    return f"{measure} on {rows}: the model reaches {own}, and a plain logistic regression {rival}."
