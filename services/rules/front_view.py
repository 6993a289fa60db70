"""A front as it is plotted and described, by the most honest measure that its method has."""

from dataclasses import dataclass

from rulegrove.models.metrics import Assessment
from rulegrove.models.rules import RuleSet
from rulegrove.models.search.front import Front, FrontMember
from rulegrove.models.settings.pipeline import Task
from rulegrove.services.rules.wording import describe_size
from rulegrove.services.runtime.phrases import figure

RULES, CONDITIONS = "Rules", "Conditions"
TRAINING_AUC, FIDELITY = "Training AUC", "R²"
MEASURE_NAMES = {Task.TWO_CLASSES: "AUC", Task.MANY_CLASSES: "macro AUC", Task.REGRESSION: "R²"}


@dataclass(frozen=True, slots=True)
class FrontView:
    size_title: str
    measure_title: str
    sizes: tuple[int, ...]
    measures: tuple[float, ...]
    texts: tuple[str, ...]


def is_estimated(front: Front) -> bool:
    return front.members[0].estimated_auc is not None


def front_view(front: Front) -> FrontView:
    settings = front.settings
    by_conditions = settings.counts_conditions
    sizes = (
        m.rule_set.n_conditions if by_conditions else len(m.rule_set.rules) for m in front.members
    )
    titles, measures, texts = zip(*(_measured(m, front) for m in front.members), strict=True)
    return FrontView(
        CONDITIONS if by_conditions else RULES, titles[0], tuple(sizes), measures, texts
    )


def _measured(member: FrontMember, front: Front) -> tuple[str, float, str]:
    kind, name, value = "training", MEASURE_NAMES[front.dataset.task], member.training_auc
    if front.settings.imitate:
        name, value = FIDELITY, member.fidelity
    elif member.estimated_auc is not None:
        kind, value = "estimated", member.estimated_auc
    text = f"{describe_size(member.rule_set)}; {kind} {name} {figure(value)}"
    return f"{kind.capitalize()} {name}", value, text


def conclusion(rule_set: RuleSet, assessment: Assessment | None, front: Front | None) -> str:
    """How well these rules do, on the best evidence at hand."""
    size = describe_size(rule_set)
    if assessment is None:
        return f"{size}."
    part, metrics = assessment.parts.popitem()
    auc = f"{size}: their AUC on the {part.phrase} is {figure(metrics.classification.auc)}"
    if front and front.settings.imitate:
        fidelity = figure(metrics.log_odds_r2, 2)
        return f"{size}: they follow the model with an R² of {fidelity} on the {part.phrase}."
    if assessment.test:
        rival = f", where the model has {figure(metrics.forest_auc)}"
        return f"{auc}{rival * (metrics.forest_auc > 0)}."
    for member in front.members if front else ():
        if member.rule_set == rule_set and member.estimated_auc is not None:
            return f"{size}: expect an AUC of about {figure(member.estimated_auc)} on new rows."
    return f"{auc}. Expect less on new rows."
