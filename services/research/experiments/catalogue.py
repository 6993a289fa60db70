"""Every experiment, by name."""

from rulegrove.services.research.experiments.baselines import BASELINES
from rulegrove.services.research.experiments.fuzzy import FUZZY
from rulegrove.services.research.experiments.phi import PHI
from rulegrove.services.research.experiments.pruners import PRUNERS
from rulegrove.services.research.experiments.svm import SVM

EXPERIMENTS = {entry.name: entry for entry in (PRUNERS, BASELINES, PHI, FUZZY, SVM)}
