"""The views of what only one experiment has, by the experiment's name."""

from collections.abc import Callable
from typing import Any

from rulegrove.gui.pages.experiments.fuzzy_view import FuzzyView
from rulegrove.gui.pages.experiments.svm_view import SvmView
from rulegrove.gui.session import Session

DETAIL_VIEWS: dict[str, Callable[[Session], Any]] = {"fuzzy": FuzzyView, "svm": SvmView}
