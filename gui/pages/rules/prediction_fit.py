"""How well rules predict a number or many classes: against what happened, and beside the model."""

from PySide6.QtWidgets import QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.theme import ACCENT, NEUTRAL
from rulegrove.gui.widgets.layouts import column, lay_out
from rulegrove.gui.widgets.plot import Plot
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import heading
from rulegrove.services.presenting.predictions import confusion_fields, prediction_metric_fields
from rulegrove.services.rules.predictions import predicted_against_actual
from rulegrove.services.rules.review import Review


class PredictionFitView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.measures = Table(session, "Metrics of the rules")
        self.plot = Plot("", "", "")
        self.confusion = Table(session, "Confusion matrix of the rules")
        self._title = heading()
        self._confusion_box = column(self._title, (self.confusion, 1))
        lay_out(self, self.measures, (self.plot, 1), (self._confusion_box, 1))

    def show_review(self, review: Review) -> None:
        rule_set, dataset = review.rules.rule_set, review.rules.dataset
        part, metrics = [*review.predictions.items()][-1]
        self.measures.show_fields(prediction_metric_fields(rule_set, review.predictions))
        self.measures.fit_height(200)
        self._confusion_box.setVisible(bool(rule_set.classes))
        self.plot.setVisible(not rule_set.classes and review.scores.score.size > 0)
        if rule_set.classes:
            self._title.setText(f"Confusion matrix, {part.phrase}")
            self.confusion.show_fields(confusion_fields(rule_set.classes, metrics.confusion))
        elif review.scores.score.size:
            actual, predicted = predicted_against_actual(dataset, review.scores)
            target, ends = dataset.settings.target, [actual.min(), actual.max()]
            self.plot.clear()
            self.plot.title.setText(f"Predicted against actual, {part.phrase}")
            self.plot.set_labels(f"Actual {target}", f"Predicted {target}")
            self.plot.points(actual, predicted, ACCENT, "Rules", size=5, opacity=0.6)
            self.plot.line(ends, ends, NEUTRAL, "Perfect", dashed=True, width=1)
