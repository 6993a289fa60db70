"""Every experiment, by name."""

from services.experiments.pruners import PRUNERS

EXPERIMENTS = {experiment.name: experiment for experiment in (PRUNERS,)}
