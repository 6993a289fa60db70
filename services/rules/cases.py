"""Find rows, and say what the rules and the forest make of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rulegrove.models.arrays import Integers, Mask, Numbers
from rulegrove.models.dataset import Dataset, Part
from rulegrove.models.rules import RuleSet
from rulegrove.models.settings.pipeline import Task
from rulegrove.models.table import Kind, Table, category_key
from rulegrove.models.teachers.teacher import Model
from rulegrove.services.rules.scoring import Scores, score_rows
from rulegrove.services.runtime.phrases import counted, percent
from rulegrove.services.runtime.progress import Progress

FLAGGED, WRONG, DISAGREE, TEST = "Predicted bad", "Wrong", "Rules disagree with model", "Test rows"


@dataclass(frozen=True, eq=False)
class CaseList:
    scores: Scores | None
    filters: dict[str, Mask]


def list_cases(
    table: Table, dataset: Dataset, rule_set: RuleSet | None, forest: Model | None
) -> CaseList:
    """Flagged and wrong are the rules' doing or, where there are none, the forest's."""
    scores = score_rows(rule_set, table.frame) if rule_set else None
    by_forest = predicted_classes(forest, forest.outputs) if forest and dataset.classes else None
    by_rules = None
    if rule_set and scores and dataset.classes:
        by_rules = scores.flagged if rule_set.decides else scores.score
    predicted = by_forest if by_rules is None else by_rules
    filters = {}
    if predicted is not None:
        if dataset.task is Task.TWO_CLASSES:
            filters[FLAGGED] = predicted == 1
        filters[WRONG] = ~np.isnan(dataset.outcome) & (predicted != dataset.outcome)
    if by_rules is not None and by_forest is not None:
        filters[DISAGREE] = by_rules != by_forest
    if dataset.test_rows.size:
        filters[TEST] = dataset.parts == Part.TEST
    return CaseList(scores, filters)


def predicted_classes(forest: Model, outputs: Numbers) -> Integers:
    if forest.has_two_classes:
        return (outputs[:, 1] > forest.cutoff).astype(np.int64)
    return np.asarray(outputs.argmax(axis=1))


def outcome_values(dataset: Dataset) -> pd.Categorical | Numbers:
    if not dataset.classes:
        return dataset.outcome
    codes = np.nan_to_num(dataset.outcome, nan=-1).astype(np.int8)
    return pd.Categorical.from_codes(codes, dataset.classes)


def search_rows(table: Table, text: str, progress: Progress) -> Mask:
    """Rows with this text in a cell, or with this number as a value or row number (from 1)."""
    found = np.zeros(len(table), dtype=bool)
    wanted, number = category_key(text), pd.to_numeric(text.strip(), errors="coerce")
    if wanted.isdecimal() and 1 <= number <= len(table):
        found[int(number) - 1] = True
    for done, column in enumerate(table.columns):
        progress.report("Searching the rows", done, len(table.columns))
        values = table.frame[column.name]
        if column.kind is Kind.NUMBER:
            found |= values.to_numpy() == number
        elif column.kind is not Kind.DATE:
            holds = values.str.contains(wanted, case=False, regex=False, na=False)
            found |= holds.to_numpy(dtype=bool)
    return found


def describe_matches(rule_set: RuleSet, scores: Scores, position: int) -> str:
    rule, matched = rule_set.rules[position], scores.matches[position]
    n_matched = int(np.count_nonzero(matched))
    text = f"{rule.id} matches {counted(n_matched, 'row')} of the whole table."
    shared = np.count_nonzero(scores.matches & matched, axis=1)
    either = np.count_nonzero(scores.matches, axis=1) + n_matched - shared
    likeness = shared / np.maximum(either, 1)
    likeness[position] = 0
    if likeness.max() > 0:
        other = int(likeness.argmax())
        share = percent(shared[other] / n_matched, 0)
        text += f" It is most like {rule_set.rules[other].id}, which matches {share} of them."
    return text if rule.source_tree is None else f"{text} From tree {rule.source_tree + 1}."
