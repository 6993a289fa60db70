"""The fuzzy forest paper's weather example, under either importance formula."""

from PySide6.QtWidgets import QDialog, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.form import OptionsForm
from rulegrove.gui.widgets.fuzzy_tree import FuzzyTreePanel
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.table import Table
from rulegrove.gui.widgets.text import button, label
from rulegrove.models.options import Options
from rulegrove.models.settings.fuzzy import Formula, FuzzySettings
from rulegrove.services.presenting.fields import Field
from rulegrove.services.research.fuzzy.weather import CLASSES, COLUMNS, weather_example

STORY = (
    "One tree on 14 days of weather (Quinlan 1986). In the paper, outlook leaves the root and "
    "splits below -0.5 are cut. Entropy per branch moves outlook too, but cuts nothing at -0.5; "
    "gain per branch only narrows outlook's lead. Neither is the authors' own formula. Fix the "
    "threshold and raise it, to see mixed leaves appear."
)
NOT_SHOWN = ("n_trees", "voting", "columns_tried", "max_rows")


class WeatherDialog(QDialog):
    def __init__(self, session: Session, formula: Formula, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("The fuzzy forest's weather example")
        self.form = OptionsForm(FuzzySettings(formula=formula), without=NOT_SHOWN)
        self.form.edited.connect(self._show)
        self.columns = Table(session, "Importance at the root")
        self.columns.fit_height(160)
        self.panel = FuzzyTreePanel(session, box_width=126)
        top = row((self.form, 3), (self.columns, 4), (label(STORY), 4))
        lay_out(self, top, (self.panel, 1), row(None, button("Close", self.accept)), margin=12)
        self.resize(1180, 660)
        self._show(self.form.options)

    def _show(self, settings: Options) -> None:
        assert isinstance(settings, FuzzySettings)
        example = weather_example(settings.formula, settings.fixed_threshold)
        decimals = "{:.3f}".format
        self.columns.show_fields(
            [
                Field("At the root", COLUMNS),
                Field("Branches", example.branches),
                Field("Information gain", example.gains, decimals),
                Field("Importance", example.importances, decimals),
            ]
        )
        title = f"Splits below importance {example.tree.threshold:.3f} are cut"
        self.panel.show_tree(example.tree, CLASSES, title, [], len(COLUMNS))
