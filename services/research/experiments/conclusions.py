"""An experiment's result in a few sentences: what is best, by how much, and how surely."""

import math

from rulegrove.models.research.experiments import ExperimentResult, FileResult
from rulegrove.services.research.experiments.comparisons import (
    Comparison,
    Difference,
    compare,
    corrected_interval,
    leader,
)
from rulegrove.services.research.experiments.entry import Experiment
from rulegrove.services.research.experiments.names import method_titles
from rulegrove.services.runtime.phrases import listing, quoted

CHANCE = 0.5
PLAINLY_ABOVE_CHANCE = 0.6


def conclusion(experiment: Experiment, result: ExperimentResult) -> str:
    areas, titles = compare(result, "auc"), method_titles(result)
    best = leader(result, areas)
    if best is None:
        return "No method has a result for every fold so far."
    if _may_be_chance(areas, best):
        return (
            f"No method is shown to beat chance. {titles[best]} has AUC {areas.mean(best):.3f}, "
            "which cannot be told from 0.5."
        )
    if experiment.conclude and (own := experiment.conclude(result)):
        return own
    references = [m.method for m in result.files[0].methods if m.is_reference and m.method != best]
    others = areas.best_first(name for name in areas.values if name not in (best, *references))
    title, area, is_over_files = titles[best], f"{areas.mean(best):.3f}", areas.over == "file"
    if others:
        second = titles[others[0]]
        sentences = [
            f"{title} has the best mean AUC over the files, {area}, and {second} is next."
            if is_over_files
            else f"{title} has the best AUC, {area}, and {second} is next.",
            describe_gap(areas.difference(best, others[0])),
        ]
    elif is_over_files:
        sentences = [f"The mean AUC over the files of {title} is {area}."]
    else:
        sentences = [f"The AUC of {title} is {area}."]
    for name in areas.best_first(references)[:1]:
        sentences.append(_describe_reference(titles[name], areas, areas.difference(name, best)))
    return " ".join(sentences)


def describe_gap(gap: Difference) -> str:
    if math.isnan(gap.low):
        return (
            f"One fold cannot tell whether the gap in AUC of {gap.difference:.3f} is beyond chance."
        )
    interval = f"95% interval {gap.low:+.3f} to {gap.high:+.3f}"
    if gap.is_beyond_chance:
        return f"The gap in AUC of {gap.difference:.3f} is beyond chance ({interval})."
    return f"The gap in AUC of {gap.difference:.3f} could be chance ({interval})."


def leak_warning(file: FileResult) -> str:
    if not file.leaks:
        return ""
    columns = listing([quoted(name) for name in file.leaks], most=4)
    return (
        f"In {file.name}, {columns} may leak the outcome, which would flatter every method. Leave "
        "out what is not known at the decision, and run again."
    )


def _may_be_chance(areas: Comparison, best: str) -> bool:
    """With few folds the interval is too wide to say that even a strong method beats chance."""
    mean, low, _ = corrected_interval(areas.values[best], areas.test_ratio)
    return low <= CHANCE and mean < PLAINLY_ABOVE_CHANCE


def _describe_reference(title: str, areas: Comparison, gap: Difference) -> str:
    area = areas.mean(gap.method)
    if math.isnan(gap.low):
        return f"For reference, {title} has {area:.3f}."
    if not gap.is_beyond_chance:
        return f"For reference, {title} has {area:.3f}: no clear difference."
    if gap.difference > 0:
        return f"For reference, {title} has {area:.3f}: better beyond chance."
    return f"For reference, {title} has {area:.3f}: worse beyond chance."
