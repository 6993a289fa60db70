"""Any experiment in small: to see in seconds that it runs, not to measure."""

from rulegrove.models.settings.experiments import ExperimentSettings
from rulegrove.services.research.experiments.entry import Experiment


def quick_options(experiment: Experiment) -> ExperimentSettings:
    own = (
        {experiment.settings_field or experiment.name: dict(experiment.quick)}
        if experiment.quick
        else {}
    )
    return ExperimentSettings.model_validate({"folds": 2, "max_rows": 300, **own})


QUICK_SETTINGS: dict[str, object] = {
    "forest.n_trees": 20,
    **{f"rules.{method}.population": 20 for method in ("points", "vote")},
    **{f"rules.{method}.generations": 10 for method in ("points", "vote")},
}
