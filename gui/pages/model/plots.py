"""The Model page's plots."""

from itertools import cycle

from rulegrove.gui.theme import ACCENT, BAD, GOOD, NEUTRAL, SERIES
from rulegrove.gui.widgets.plot import Plot
from rulegrove.models.dataset import Dataset
from rulegrove.models.settings.pipeline import PRUNER_NAMES, Task
from rulegrove.models.teachers.forest import PrunedForest
from rulegrove.services.presenting.model import linear_name
from rulegrove.services.runtime.phrases import figure
from rulegrove.services.teachers.forest.performance import ForestMetrics
from rulegrove.services.teachers.pruning.prune import MAX_ROWS


def draw_curves(plot: Plot, metrics: ForestMetrics, dataset: Dataset, own: str = "Forest") -> None:
    plot.clear()
    if dataset.task is Task.REGRESSION:
        target = dataset.settings.target
        plot.title.setText("Predicted against actual")
        plot.set_labels(f"Actual {target}", f"Predicted {target}")
        actual, predicted = metrics.forest.curves[""]
        plot.points(*metrics.linear.curves[""], BAD, "Linear regression", size=5, opacity=0.4)
        plot.points(actual, predicted, GOOD, own, size=5, opacity=0.6)
        ends = [actual.min(), actual.max()]
        plot.line(ends, ends, NEUTRAL, "Perfect", dashed=True, width=1)
        return
    plot.line([0, 100], [0, 100], NEUTRAL, "Guessing", dashed=True, width=1)
    if dataset.task is Task.MANY_CLASSES:
        plot.title.setText("ROC, each class against the rest")
        plot.set_labels("False positive rate (%)", "True positive rate (%)")
        for (name, (x, y)), colour in zip(metrics.forest.curves.items(), cycle(SERIES)):
            plot.line(100 * x, 100 * y, colour, name)
        return
    plot.title.setText("ROC")
    plot.set_labels("Good rows predicted bad (%)", "Bad rows predicted bad (%)")
    models = ((linear_name(dataset.task), metrics.linear, BAD), (own, metrics.forest, GOOD))
    for name, model, colour in models:
        x, y = model.curves["bad"]
        plot.line(100 * x, 100 * y, colour, f"{name}, AUC {figure(model.measures['auc'])}")


def draw_pruning(plot: Plot, pruned: PrunedForest) -> None:
    plot.clear()
    plot.title.setText(f"Pruning by {PRUNER_NAMES[pruned.settings.pruner]}")
    counts = range(1, len(pruned.order) + 1)
    is_sampled = pruned.forest.dataset.training_rows.size > MAX_ROWS
    plot.set_labels("Trees kept", f"AUC (on up to {MAX_ROWS:,} rows)" if is_sampled else "AUC")
    plot.line(counts, pruned.training_auc, NEUTRAL, "Training rows (seen by the trees)")
    if pruned.test_auc:
        plot.line(counts, pruned.test_auc, GOOD, "Test rows")
    plot.level(pruned.n_kept, ACCENT, f"{pruned.n_kept} kept for rules", upright=True)
