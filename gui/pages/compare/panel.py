"""What is compared: the pair in the verdict, the share approved, and further entrants."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QComboBox, QWidget

from rulegrove.gui.session import Session
from rulegrove.gui.widgets.fields import DoubleSpinBox
from rulegrove.gui.widgets.layouts import lay_out, row
from rulegrove.gui.widgets.text import button, chooser, fill, heading, label
from rulegrove.models.search.comparison import Comparison, EntrantKey, Recipe
from rulegrove.services.validation.comparing.candidates import with_plan, with_side
from rulegrove.services.validation.comparing.entrants import plan_of, possible_scores

RECIPE_BUTTONS = {  # The text, and the tooltip.
    Recipe.CLEAR: ("Build rules in the Clear style", "Short, steady rules."),
    Recipe.COMPACT: ("Build rules in the Compact style", "The fewest rules."),
    Recipe.VOTE: ("Build voting rules", "By the published method."),
    Recipe.SCORECARD: ("Build a scorecard", "From weights of evidence."),
}


class ComparePanel(QWidget):
    def __init__(
        self, session: Session, build: Callable[[Recipe], None], keep: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session = session
        self._keys: list[EntrantKey] = []
        self.challenger = chooser("The model that the verdict is about.")
        self.reference = chooser("The model to beat.")
        self.share = DoubleSpinBox(minimum=1, maximum=99, decimals=0, singleStep=5, suffix="%")
        self.share.setKeyboardTracking(False)
        self.column = chooser("A column of scores or grades that the bank has already.")
        self.recipes = {
            recipe: button(text, partial(build, recipe), tip)
            for recipe, (text, tip) in RECIPE_BUTTONS.items()
        }
        self.keep_button = button(
            "Keep the current rules…", keep, "Keep the Rules page's choice under a name."
        )
        names = {
            self.challenger: "Compare",
            self.reference: "With",
            self.share: "When each approves",
            self.column: "Add an existing score",
        }
        for field, name in names.items():
            field.setAccessibleName(name)
        lay_out(
            self,
            *(heading("Compare"), self.challenger, label("with"), self.reference),
            row((label("when each approves"), 1), self.share),
            *(label(), heading("Add an existing score or grade"), self.column),
            *(label(), heading("Add a candidate"), *self.recipes.values()),
            self.keep_button,
            None,
        )
        self.challenger.activated.connect(partial(self._choose_pair, self.challenger))
        self.reference.activated.connect(partial(self._choose_pair, self.reference))
        self.share.valueChanged.connect(lambda value: self._change(approve_share=value / 100))
        self.column.activated.connect(self._add_column)
        self._pair = (0, 0)

    def refresh(self) -> None:
        project = self._session.project
        self.share.blockSignals(True)
        self.share.setValue(100 * plan_of(project).approve_share)
        self.share.blockSignals(False)
        names = {name: name for name in possible_scores(project)}
        fill(self.column, {None: "Choose a column…", **names})

    def show_pair(self, comparison: Comparison) -> None:
        self._keys = [own.key for own in comparison.entrants]
        names = {place: own.name for place, own in enumerate(comparison.entrants)}
        index = self._keys.index
        self._pair = (index(comparison.challenger.key), index(comparison.reference.key))
        fill(self.challenger, names, self._pair[0])
        fill(self.reference, names, self._pair[1])

    def _choose_pair(self, box: QComboBox, place: int) -> None:
        """Choosing the other side's model swaps the two."""
        one, other = (place, self._pair[1]) if box is self.challenger else (self._pair[0], place)
        if one == other:
            other, one = self._pair
        self._change(challenger=self._keys[one], reference=self._keys[other])

    def _add_column(self) -> None:
        if (name := self.column.currentData()) is not None:
            project = with_side(self._session.project, "reference", EntrantKey.of_column(name))
            self._session.apply(project, "Add an existing score")

    def _change(self, **changes: object) -> None:
        self._session.apply(with_plan(self._session.project, **changes), "Change the comparison")
