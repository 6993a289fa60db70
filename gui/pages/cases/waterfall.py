"""How each column moved the forest's output for one case."""

import pandas as pd
from PySide6.QtWidgets import QWidget

from gui.session import Session
from models.forest import TrainedForest


class WaterfallView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()

    def show_case(self, forest: TrainedForest, case: pd.DataFrame) -> None:
        pass
