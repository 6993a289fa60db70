"""Bring the manifest of an earlier format version up to date, before it is validated.

A step renames and removes fields, and pins a setting whose default has changed, so that the
project's settings still say what was done.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

Json = dict[str, Any]

# Where formats 1 and 2 hold each kind of value. A path passes through lists and stops at null.
FRONTS = ("front", "policy.front", "comparison.candidates.front")
PRUNED = ("pruned", *(f"{front}.pruned" for front in FRONTS))
FORESTS = ("forest", *(f"{pruned}.forest" for pruned in PRUNED))
DATASETS = tuple(f"{model}.dataset" for model in (*FORESTS, *PRUNED, "trained"))
SETTINGS = ("settings", "policy.log.edit.search.settings", "experiments.files.settings")
ORIGINS = (
    *(f"explanations.{view}.origin" for view in ("importance", "confidence", "dependence")),
    "explanations.disagreement.origin",
    *(f"explanations.reduction.{part}" for part in ("full", "reduced", "validation.origin")),
)
DATA_SETTINGS = (
    *(f"{owner}.data" for owner in (*SETTINGS, *ORIGINS)),
    *(f"{dataset}.settings" for dataset in DATASETS),
    "policy.learnt_with",
    "policy.versions.learnt_with",
)
PRUNING_SETTINGS = (*(f"{s}.pruning" for s in SETTINGS), *(f"{p}.settings" for p in PRUNED))
RULE_SETTINGS = (*(f"{s}.rules" for s in SETTINGS), *(f"{f}.settings" for f in FRONTS))
FORMULAS = (
    *(f"{owner}.derived" for owner in ("table", *DATA_SETTINGS)),
    *(f"policy.{owner}knock_outs" for owner in ("", "versions.", "log.edit.")),
    *(f"policy.log.{owner}.knock_out" for owner in ("edit", "context")),
)
FIRST_RELEASE = "1.0.0"  # It wrote both formats.
FIRST_WORDINGS = {"its identifier": "BY_IDENTIFIER", "its place in its own file": "BY_POSITION"}


def migrated(project: Json, version: int) -> Json:
    """The manifest's `project`, changed in place from that version to the present one."""
    if version < 1:
        raise ValueError(f"there is no format version {version}")
    for step in STEPS[version - 1 :]:
        step(project)
    return project


def _from_1_to_2(project: Json) -> None:
    _use_standard_names(project)
    _pin_first_methods(project)
    _describe_experiments(project)
    _name_messages(project)


def _from_2_to_3(project: Json) -> None:
    _drop(project, DATA_SETTINGS, "find_identifiers", "find_ordered_categories", "ignore_order")
    _drop(project, tuple(f"{rules}.points" for rules in RULE_SETTINGS), "regression_share")
    results = (*FORESTS, *PRUNED, *FRONTS, "trained", "stability", "policy.log")
    _pin(project, results, release=FIRST_RELEASE)
    _pin(project, ("policy.log.edit.search",), releases=[FIRST_RELEASE] * 3)
    _pin(project, FORMULAS, language=1)
    for front in _at(project, *FRONTS):  # Last, since the paths above lead through it.
        _rename(front, pruned="teacher")


def _pin_first_methods(project: Json) -> None:
    _pin(project, DATA_SETTINGS, find_special_codes=False, keep_repeats_together=False)
    _pin(project, tuple(f"{rules}.points" for rules in RULE_SETTINGS), style="compact")
    _pin(project, PRUNING_SETTINGS, balance=False)
    votes = tuple(f"{rules}.vote" for rules in RULE_SETTINGS)
    _pin(project, votes, patience=0, prefer_wide=False, guided_mutation=False)
    _pin(project, ("experiments.options.fuzzy",), formula="entropy_per_branch")
    svm = ("experiments.options.svm",)
    _pin(project, svm, group_categories=False, smoothing=0, weigh_classes=False)


def _describe_experiments(project: Json) -> None:
    """Add what a result's conclusion needs, and format 1 did not record."""
    for result in _at(project, "experiments"):
        for file in _at(result, "files"):
            is_split = result["experiment"] == "svm"
            file["test_ratio"] = 3 / 7 if is_split else 1 / max(file["n_folds"] - 1, 1)
        for method in _at(result, "files.methods"):
            method["is_reference"] = method["method"] in ("Forest", "Full forest", "SVM")


def _name_messages(project: Json) -> None:
    """Those that logic recognises. Any other text of format 1 stays as it was written."""
    for table in _at(project, "table"):
        table["notes"] = [_named(note) for note in table["notes"]]
    for batch in _at(project, "policy.live.batches"):
        batch["recognised_by"] = _named(batch["recognised_by"])


def _named(text: str) -> Json | str:
    if found := re.fullmatch("Test file: (.*)", text, re.DOTALL):
        return {"message": "TEST_FILE_NOTE", "note": found[1]}
    if found := re.fullmatch(r"its values in ([\d,]+) columns?", text):
        return {"message": "BY_VALUES", "columns": int(found[1].replace(",", ""))}
    return {"message": FIRST_WORDINGS[text]} if text in FIRST_WORDINGS else text


def _use_standard_names(project: Json) -> None:
    for bins in _at(project, *(f"{dataset}.bins" for dataset in DATASETS)):
        _rename(bins, has_gaps="has_missing", gap_code="missing_code")
    for owner in _at(project, "experiments.files.methods", "explanations.reduction"):
        _rename(owner, figures="metrics")
    _rename(project, kept_figures="kept_metrics")
    parts = ("training", "test")
    kept = (f"kept_metrics.assessment.{part}.classification.confusion" for part in parts)
    for counts in _at(project, *kept, "explanations.disagreement.decisions"):
        _rename(counts, caught="true_positives", false_alarms="false_positives")
        _rename(counts, cleared="true_negatives", missed="false_negatives")


def _at(value: Any, *paths: str) -> Iterator[Json]:
    """The objects at these paths. Users' column names are keys too, so nothing is found by name."""
    if isinstance(value, list):
        for item in value:
            yield from _at(item, *paths)
    elif isinstance(value, dict):
        for path in paths:
            name, _, rest = path.partition(".")
            yield from _at(value.get(name), rest) if name else [value]


def _pin(project: Json, paths: tuple[str, ...], **values: object) -> None:
    """Give the settings at these paths the values that describe what the old version did."""
    for settings in _at(project, *paths):
        settings.update(values)


def _drop(project: Json, paths: tuple[str, ...], *names: str) -> None:
    for owner in _at(project, *paths):
        for name in names:
            owner.pop(name, None)


def _rename(owner: Json, **names: str) -> None:
    owner.update({new: owner.pop(old) for old, new in names.items() if old in owner})


STEPS: tuple[Callable[[Json], None], ...] = (_from_1_to_2, _from_2_to_3)
FORMAT_VERSION = len(STEPS) + 1
