"""What a project knows of its applicants and columns, with or without its rows."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from rulegrove.models.applicants import KeptApplicants, RuleShares
from rulegrove.models.bins import CategoryBins, NumberBins
from rulegrove.models.dataset import Dataset
from rulegrove.models.project import Project
from rulegrove.models.rules import CategorySet, Interval, Rule, RuleSet
from rulegrove.services.policy.deciding.applicants import Applicants
from rulegrove.services.policy.deciding.kept_applicants import RememberedApplicants
from rulegrove.services.policy.deciding.sentences import ColumnSentences

Group = Applicants | RememberedApplicants


def kept_applicants(project: Project) -> KeptApplicants:
    approved = (RuleShares((s.condition,), {1: s.of_all}) for s in project.approved_shares)
    kept = (metrics.applicants for metrics in project.kept_metrics if metrics.applicants)
    return next(kept, KeptApplicants(approved=tuple(approved)))


def all_applicants(project: Project, dataset: Dataset) -> Group:
    if len(project.table):
        return Applicants.all_of(project.table, dataset)
    return RememberedApplicants(kept_applicants(project), project.kept_metrics, dataset.bins)


def as_cut(rule_set: RuleSet, cutoff: float) -> RuleSet:
    """Just what settles who is near the cut-off."""
    rules = tuple(replace(rule, reason="") for rule in rule_set.active)
    return replace(rule_set, rules=rules, cutoff=cutoff)


def column_sentences(
    project: Project, dataset: Dataset, everyone: Group, rules: Iterable[Rule], column: str
) -> ColumnSentences:
    dictionary, kind = project.dictionary, project.table.frame[column].dtype
    said = ColumnSentences(dictionary.entry(column), column in dictionary.never)
    tests = [test for rule in rules for test in rule.conditions if test.column == column]
    bins = next((bins for bins in dataset.bins if bins.column == column), None)
    if kind == np.float64:
        named = [code for t in tests if isinstance(t, Interval) for code in (*t.also, *t.never)]
        declared = dataset.settings.special_codes.get(column, ())
        found = bins.special_codes if isinstance(bins, NumberBins) else declared
        codes = tuple(dict.fromkeys([*found, *named]))
        return replace(said, median=everyone.median(column, codes), special_codes=codes)
    if not isinstance(kind, pd.CategoricalDtype):
        return said
    seen = bins.labels if isinstance(bins, CategoryBins) else kind.categories
    listed = [label for test in tests if isinstance(test, CategorySet) for label in test.labels]
    return replace(said, labels=tuple(dict.fromkeys([*seen, *listed])))
