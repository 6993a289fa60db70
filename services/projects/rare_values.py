"""Take the values that few customers share out of a project, wherever it has kept them."""

import operator
import re
from collections.abc import Iterable
from dataclasses import fields, is_dataclass, replace
from typing import Any

import pandas as pd

from rulegrove.models.bins import CategoryBins
from rulegrove.models.dataset import RowExclusion
from rulegrove.models.messages import Message, Worded
from rulegrove.models.options import Options
from rulegrove.models.project import Project
from rulegrove.models.rules import CategorySet, LinearTerm
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.settings.scorecard import Binning
from rulegrove.models.settings.teacher import InputSource
from rulegrove.models.table import Kind, Table, category_key, kind_of
from rulegrove.models.teachers.raw_column import RawColumn
from rulegrove.models.teachers.tree_ensemble import ModelInput

MIN_CUSTOMERS = 10
WITHHELD = "(withheld)"


class RareValues:
    """A rare category then counts as one that training never saw."""

    def __init__(self, project: Project) -> None:
        self._counts = _customers_by_category(project)
        common = {key for counts in self._counts.values() for key in _keys(counts, is_rare=False)}
        rare = {key for counts in self._counts.values() for key in _keys(counts, is_rare=True)}
        self._rare = rare - common
        self._names = {category_key(name) for name in project.table.frame}
        self._done: dict[int, tuple[object, Any]] = {}

    def are_named_in(self, condition: object) -> bool:
        return isinstance(condition, CategorySet) and any(map(self._is_rare, condition.labels))

    def removed_from(self, value: Any) -> Any:
        """A part that several results share is cleaned once, and stays shared."""
        if id(value) not in self._done:
            self._done[id(value)] = value, self._cleaned(self._with_parts_cleaned(value))
        return self._done[id(value)][1]

    def _with_parts_cleaned(self, value: Any) -> Any:
        if isinstance(value, Worded):
            return value.message(**self.removed_from(value.values))
        if isinstance(value, tuple | list):
            items = [self.removed_from(item) for item in value]
            return value if all(map(operator.is_, items, value)) else type(value)(items)
        if isinstance(value, dict):
            return {key: self.removed_from(item) for key, item in value.items()}
        if isinstance(value, Options):
            return value.model_copy(update=self.removed_from(dict(value)))
        if is_dataclass(value) and not isinstance(value, type):
            parts = {field.name: getattr(value, field.name) for field in fields(value)}
            cleaned = {name: self.removed_from(part) for name, part in parts.items()}
            is_same = all(map(operator.is_, cleaned.values(), parts.values()))
            return value if is_same else replace(value, **cleaned)
        return value

    def _cleaned(self, value: Any) -> Any:
        match value:
            case str() if not isinstance(value, Worded):
                return self._in_text(value)
            case CategorySet() if self.are_named_in(value):
                return self._condition(value)
            case CategoryBins() if any(map(self._is_rare, value.labels)):
                return replace(
                    value, groups=tuple(map(self._common, value.groups)), lacks_rare=True
                )
            case Binning():
                groups = [
                    self._common(g) or (f"{WITHHELD} {n}",) for n, g in enumerate(value.groups)
                ]
                return value.changed(groups=groups)
            case DataSettings():
                orders = {
                    name: self._common(order) for name, order in value.category_orders.items()
                }
                return value.changed(category_orders=orders)
            case Table():
                labels = {
                    name: {code: label for code, label in codes.items() if not self._is_rare(label)}
                    for name, codes in value.value_labels.items()
                }
                return replace(value, value_labels=labels)
            case ModelInput():
                return replace(value, categories=self._masked(value.categories), trained_range=None)
            case InputSource():
                return value.changed(categories=self._masked(value.categories))
            case RawColumn(labels=None):
                low, high = map(_rounded, value.ends)
                return replace(value, fill=_rounded(value.fill), ends=(low, high))
            case RawColumn():
                return replace(value, labels=self._masked(value.labels or ()))
            case LinearTerm():
                low, high, fill = map(_rounded, (value.low, value.high, value.fill))
                return replace(value, low=low, high=high, fill=fill)
            case RowExclusion(reason=Worded(message=Message.OUTCOME_UNMARKED) as reason):
                other = Message.OUTCOMES_UNMARKED(column=reason.values["column"])
                return value if value.rows >= MIN_CUSTOMERS else replace(value, reason=other)
        return value

    def _is_rare(self, label: str) -> bool:
        return category_key(label) in self._rare

    def _common(self, labels: Iterable[str]) -> tuple[str, ...]:
        return tuple(label for label in labels if not self._is_rare(label))

    def _masked(self, labels: Iterable[str]) -> tuple[str, ...]:
        """For a list in which the positions matter."""
        numbered = enumerate(labels)
        return tuple(f"{WITHHELD} {n}" if self._is_rare(label) else label for n, label in numbered)

    def _in_text(self, text: str) -> str:
        """Notes and the change log put categories in double quotes, as they do columns."""

        def cleaned(found: re.Match[str]) -> str:
            is_column = category_key(found[1]) in self._names
            return WITHHELD if self._is_rare(found[1]) and not is_column else found[0]

        changed = re.sub(r'"([^"]+)"', cleaned, text)
        return text if changed == text else changed

    def _condition(self, condition: CategorySet) -> CategorySet:
        """The rare categories all pass or all fail, whichever moves fewer customers."""
        counts, listed = self._counts[condition.column], set(map(category_key, condition.labels))
        is_listed = counts.index.map(category_key).isin(listed)
        is_rare = counts.index.map(category_key).isin(self._rare)
        if counts[is_rare & is_listed].sum() <= counts[is_rare & ~is_listed].sum():
            return replace(condition, labels=self._common(condition.labels))
        others = tuple(counts.index[~is_listed & ~is_rare])
        return replace(condition, labels=others, negated=not condition.negated)


def _rounded(number: float) -> float:
    return float(f"{number:.2g}")


def _keys(counts: pd.Series, is_rare: bool) -> set[str]:
    return set(map(category_key, counts.index[(counts < MIN_CUSTOMERS) == is_rare]))


def _customers_by_category(project: Project) -> dict[str, pd.Series]:
    """In the table and the live cases, by column."""
    table, source = project.table, project.working_front or project.model
    rows = table.frame.index.to_numpy()
    loans = pd.Series(source.dataset.counts_of(rows) if source else 1, rows)
    batches = project.policy.live.batches if project.policy else ()
    found = {}
    for name, values in table.frame.items():
        if kind_of(values) in (Kind.CATEGORY, Kind.TEXT):
            counts = loans.groupby(values.astype("str")).sum()
            for batch in (batch for batch in batches if name in batch.frame):
                counts = counts.add(batch.frame[name].astype("str").value_counts(), fill_value=0)
            found[str(name)] = counts
    return found
