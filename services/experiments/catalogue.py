"""Every experiment, by name."""

from services.experiments.baselines import BASELINES
from services.experiments.fuzzy import FUZZY
from services.experiments.phi import PHI
from services.experiments.pruners import PRUNERS
from services.experiments.svm import SVM

EXPERIMENTS = {entry.name: entry for entry in (PRUNERS, BASELINES, PHI, FUZZY, SVM)}
