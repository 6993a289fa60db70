"""A model in words, and how it does beside a plain regression."""

import math

from rulegrove.models.metrics import Rows, RuleSetMetrics
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.settings.teacher import TEACHER_NAMES, TeacherKind
from rulegrove.models.teachers.forest import LEAF, TrainedForest
from rulegrove.models.teachers.raw_trees import FuzzyModel
from rulegrove.models.teachers.teacher import Model, ScoreColumn, TrainedModel
from rulegrove.models.teachers.tree_ensemble import MappedEnsemble
from rulegrove.services.presenting.fields import Field, Fields, row_fields
from rulegrove.services.runtime.phrases import counted, figure, percent, quoted
from rulegrove.services.teachers.ensembles.matching import describe_source
from rulegrove.services.teachers.forest.performance import ForestMetrics

MAY_FLATTER = "The model may have been trained on the test rows, so its test AUC may flatter it."
NO_OUTCOME = (
    'There is no outcome, so the model\'s own decisions stand in for one: "bad" means declined '
    "by the model, and no bad rate or AUC says anything about real defaults."
)
HELD_OUT_BY = {
    TeacherKind.FOREST: "out of bag",
    TeacherKind.BOOSTED: "cross-fitted",
    TeacherKind.FUZZY: "out of bag",
}
MEASURES = {  # Title and meaning.
    "auc": (
        "AUC",
        "The chance that a row of a class scores higher for it than a row of another. "
        "0.5 is guessing, 1 is perfect.",
    ),
    "gini": ("Gini", "2 × AUC − 1."),
    "ks": ("KS", "The widest gap between the shares of bad and of good rows above any cut-off."),
    "accuracy": ("Accuracy", "The share of rows put in the right class."),
    "precision": (
        "Precision",
        "Of the rows predicted bad, the share that is; or the classes' mean.",
    ),
    "recall": ("Recall", "Of the bad rows, the share predicted bad; or the classes' mean."),
    "f1": ("F1", "The harmonic mean of precision and recall."),
    "r2": ("R²", "The share of the target's variance that is explained. 1 is perfect."),
    "rmse": ("RMSE", "The root of the mean squared error, in the target's units."),
    "mae": ("MAE", "The mean size of an error, in the target's units."),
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


def count_leaves(model: Model) -> int:
    """0 for a model without trees."""
    if isinstance(model, TrainedForest):
        return model.trees.n_leaves
    if isinstance(model.predictor, FuzzyModel):
        return int((model.predictor.trees.column == LEAF).sum())
    return model.predictor.ensemble.n_leaves if isinstance(model.predictor, MappedEnsemble) else 0


def renamed_inputs(model: Model) -> Fields:
    """The inputs that are not simply the column of the same name."""
    lines = []
    if isinstance(model, TrainedModel) and isinstance(model.predictor, MappedEnsemble):
        pairs = zip(model.predictor.ensemble.inputs, model.predictor.sources, strict=True)
        lines = [(one.name, describe_source(source)) for one, source in pairs if source]
    different = [line for line in dict.fromkeys(lines) if line[0] != line[1]]
    return row_fields(["Model input", "Read from"], different) if different else []


def linear_name(task: Task) -> str:
    return "Linear regression" if task is Task.REGRESSION else "Logistic regression"


def measure_fields(model: Model, metrics: ForestMetrics, part: Rows | None = None) -> Fields:
    """A line for each measure. With `part`, the headings say which rows were measured."""
    titles, tips = zip(*(MEASURES[measure] for measure in metrics.forest.measures), strict=True)
    rows = part or ""
    model_rows = HELD_OUT_BY.get(model.kind, rows) if part is Rows.TRAINING else rows
    rival_rows = "in sample" if model_rows != rows else rows
    by_model, by_rival = (list(one.measures.values()) for one in (metrics.forest, metrics.linear))
    return [
        Field("Metric", titles, id="metric", wraps=True, cell_tips=tips),
        Field(TEACHER_NAMES[model.kind], by_model, _measure, part=model_rows),
        Field(linear_name(model.dataset.task), by_rival, _measure, part=rival_rows),
    ]


def _measure(value: float) -> str:
    return figure(value, 3 if abs(value) < 100 else 0)


def conclude_on_model(metrics: ForestMetrics, task: Task, on_test: bool) -> str:
    measure = {Task.REGRESSION: "r2", Task.MANY_CLASSES: "accuracy"}.get(task, "auc")
    reached, rival = (figure(one.measures[measure]) for one in (metrics.forest, metrics.linear))
    rows = counted(metrics.rows, "test row" if on_test else "training row")
    return (
        f"{MEASURES[measure][0]} on {rows}: the model reaches {reached}, and a plain "
        f"{linear_name(task).lower()} {rival}{'' if on_test else ', though it was fitted to them'}."
    )


def describe_fidelity(metrics: RuleSetMetrics, part: Rows) -> str:
    fit = f"R² of its log-odds: {figure(metrics.log_odds_r2)}." * (
        not math.isnan(metrics.log_odds_r2)
    )
    if math.isnan(metrics.agreement):
        return fit
    decisions = (
        f"On {part.phrase} the rules decide as the model does in {percent(metrics.agreement)} of "
        f"cases, and decline {percent(metrics.declines_recovered)} of those that it declines."
    )
    return f"{decisions} Each decides at its own cut-off. {fit}".strip()
