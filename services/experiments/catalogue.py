"""Every experiment, by name."""

from services.experiments.baselines import BASELINES
from services.experiments.phi import PHI
from services.experiments.pruners import PRUNERS

EXPERIMENTS = {
    experiment.name: experiment
    for experiment in (
        PRUNERS,
        BASELINES,
        PHI,
    )
}
