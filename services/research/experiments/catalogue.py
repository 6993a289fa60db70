"""Every experiment, by name."""

from rulegrove.services.research.experiments.baselines import BASELINES
from rulegrove.services.research.experiments.fuzzy import FUZZY
from rulegrove.services.research.experiments.phi import PHI
from rulegrove.services.research.experiments.pruners import PRUNERS
from rulegrove.services.research.experiments.published import PUBLISHED_PROTOCOL
from rulegrove.services.research.experiments.svm import SVM
from rulegrove.services.research.experiments.vote_pruning import VOTE_PRUNING

EXPERIMENTS = {
    entry.name: entry
    for entry in (BASELINES, PRUNERS, VOTE_PRUNING, PHI, PUBLISHED_PROTOCOL, FUZZY, SVM)
}
