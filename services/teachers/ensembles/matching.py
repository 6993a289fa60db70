"""Find the column behind each input of an imported model. Position counts only on request."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from enum import StrEnum

import pandas as pd

from rulegrove.models.errors import InputError
from rulegrove.models.settings.pipeline import DataSettings
from rulegrove.models.settings.teacher import InputSource, TeacherSettings
from rulegrove.models.table import Column, Kind, Table, as_categories, category_key, kind_of
from rulegrove.models.teachers.tree_ensemble import ModelInput, TreeEnsemble
from rulegrove.services.data.reading.values.cells import MISSING_WORDS
from rulegrove.services.runtime.phrases import counted, listing, quoted
from rulegrove.services.teachers.ensembles.category_checks import category_problem
from rulegrove.services.teachers.ensembles.inputs import comparable
from rulegrove.services.teachers.ensembles.misfits import find_misfit

MAX_CATEGORIES = 10_000
TRUTH_VALUES = ("False", "True")
MISSING_NAMES = ("nan", "<NA>", "None")  # What pandas and scikit-learn call that one-hot column.
UNNAMED = re.compile(r"(f|Column_)?\d+")  # What the libraries call the columns of an array.
CORRECT = "Correct it under Inputs on the Model page."
MAP_FLAG = 'The flag is --map "INPUT=COLUMN".'
TRANSFORMER_PREFIX = re.compile(r"^[\w-]+?__")  # As scikit-learn's ColumnTransformer writes it.
# From strict to lax. Libraries forbid some punctuation in names, and users replace it.
SPELLINGS = (
    lambda name: name,
    category_key,
    lambda name: re.sub(r"[\s\[\]<]", "_", category_key(name)),
    lambda name: re.sub(r'[\s\[\]{}",:]', "_", category_key(name)),
    lambda name: re.sub(r"\W", "_", category_key(name)),
    lambda name: re.sub(r"[\W_]+", "_", category_key(name)).strip("_"),
    lambda name: re.sub(r"[\W_]", "", category_key(name)),
)


class Found(StrEnum):
    BY_NAME = "by_name"
    BY_USER = "by_user"
    ABSENT_CATEGORY = "absent_category"  # One-hot for a category that no row of the table has.
    NOT = "not"


@dataclass(frozen=True, slots=True)
class Match:
    input: ModelInput
    is_used: bool  # Some tree tests it.
    source: InputSource | None
    found: Found
    problem: str = ""  # Why the model cannot be scored like this.
    is_doubt: bool = False  # The problem rests on signs, so the user may overrule it.
    flags: str = MAP_FLAG


def match_inputs(trees: TreeEnsemble, table: Table, settings: TeacherSettings) -> list[Match]:
    names = _Names(table, {one.name for one in trees.inputs})
    by_name = {one.name: names.find(one.name) for one in trees.inputs}
    shared = Counter(_key(source) for source in by_name.values() if source)
    by_name = {n: s if s and shared[_key(s)] == 1 else None for n, s in by_name.items()}
    one_hot = _whole_one_hot_columns([*by_name.values(), *settings.mapping.values()], table)
    matches = []
    for position, wanted in enumerate(trees.inputs):
        source, found = by_name[wanted.name], Found.BY_NAME
        if wanted.name in settings.mapping:
            source, found = settings.mapping[wanted.name], Found.BY_USER
        elif source is None and not names.is_ambiguous(wanted.name):
            thresholds = trees.threshold[trees.test_input == position]
            if not wanted.is_category and ((thresholds >= 0) & (thresholds <= 1)).all():
                source, found = _absent_category(wanted.name, one_hot), Found.ABSENT_CATEGORY
        if source and found is Found.BY_NAME and _is_truth(wanted, source, table):
            source = source.changed(categories=TRUTH_VALUES)
        if source and settings.missing_value is not None:
            source = source.changed(missing_value=settings.missing_value)
        if source and "" in (categories := source.categories or wanted.categories):
            source = source.changed(missing_position=categories.index(""))
        is_used = position in trees.used_inputs
        problem = _problem(wanted, source, table) if is_used else ""
        matches.append(Match(wanted, is_used, source, found if source else Found.NOT, problem))
    if any(match.problem for match in matches):
        return matches
    sources = [match.source if match.is_used else None for match in matches]
    for position in trees.used_inputs:
        problem = category_problem(trees, position, [m.source for m in matches], table)
        matches[position] = replace(matches[position], problem=problem)
    if not settings.inputs_confirmed and (misfit := find_misfit(trees, sources, table)):
        doubted = matches[misfit.input]
        if not doubted.problem:
            matches[misfit.input] = replace(
                doubted, problem=misfit.problem, is_doubt=True, flags=misfit.flags
            )
    return matches


def has_unnamed_inputs(trees: TreeEnsemble) -> bool:
    return trees.maker != "PMML" and all(UNNAMED.fullmatch(given.name) for given in trees.inputs)


def mapping_in_order(
    trees: TreeEnsemble, table: Table, data: DataSettings
) -> dict[str, InputSource]:
    """The file's columns but the outcome, or if those are too many, but any that were set aside."""
    if not has_unnamed_inputs(trees):
        raise InputError("This model names its inputs, so they are matched by name, not in order.")
    others = {data.target, *(column.name for column in table.derived)}
    columns = [column.name for column in table.columns if column.name not in others]
    if len(columns) != len(trees.inputs):
        columns = [name for name in columns if name not in data.roles or data.roles[name].is_input]
    if len(columns) != len(trees.inputs):
        raise InputError(
            f"The model has {counted(len(trees.inputs), 'input')}, and the data "
            f"{counted(len(columns), 'column')} besides the outcome and those that you set aside. "
            "Set aside each column that the model did not get, or match the inputs one by one.",
            "The flags are --drop and --map.",
        )
    pairs = zip(trees.inputs, columns, strict=True)
    return {given.name: InputSource(column=name) for given, name in pairs}


def require_matches(matches: list[Match]) -> tuple[InputSource | None, ...]:
    if lost := [m.input.name for m in matches if m.is_used and m.source is None]:
        order_flag = " --map-in-order takes the columns in their order." * all(
            map(UNNAMED.fullmatch, lost)
        )
        names = listing([*map(quoted, lost)], most=6)
        raise InputError(f"No column matches the model's {names}. {CORRECT}", MAP_FLAG + order_flag)
    if wrong := sorted((match for match in matches if match.problem), key=lambda m: m.is_doubt):
        first = wrong[0]
        raise InputError(first.problem + f" {CORRECT}" * (not first.is_doubt), first.flags)
    return tuple(match.source if match.is_used else None for match in matches)


def describe_source(source: InputSource | None) -> str:
    """As the user types it: column, column=category, or column=first|second|third."""
    if source is None:
        return ""
    if source.category is not None:
        return f"{source.column}={source.category}"
    return source.column + f"={'|'.join(source.categories)}" * bool(source.categories)


def parse_source(text: str, table: Table) -> InputSource:
    if column := table.find_column(text):
        return InputSource(column=column.name)
    for sign in re.finditer("=", text):
        if column := table.find_column(text[: sign.start()]):
            rest = text[sign.end() :].strip()
            if "|" in rest:
                return InputSource(column=column.name, categories=tuple(rest.split("|")))
            return InputSource(column=column.name, category=rest)
    raise InputError(f"There is no column {quoted(text.partition('=')[0])}.")


class _Names:
    """Every column, and every one-hot column that the table could give, under each spelling."""

    def __init__(self, table: Table, inputs: set[str]) -> None:
        letters = [SPELLINGS[-1](name) for name in inputs]
        named = [(column.name, InputSource(column=column.name)) for column in table.columns]
        for column in table.columns:
            stem = SPELLINGS[-1](column.name)
            if column.distinct <= MAX_CATEGORIES and any(stem in n and stem != n for n in letters):
                named += _one_hot_names(column, table.frame[column.name])
        self._indexes = [defaultdict[str, set](set) for _ in SPELLINGS]
        for name, source in named:
            for spell, index in zip(SPELLINGS, self._indexes, strict=True):
                index[spell(name)].add((source.column, source.category))

    def find(self, name: str) -> InputSource | None:
        found = self._candidates(name)
        if len(found) != 1:
            return None
        ((column, category),) = found
        return InputSource(column=column, category=category)

    def is_ambiguous(self, name: str) -> bool:
        return bool(self._candidates(name))

    def _candidates(self, name: str) -> set[tuple[str, str | None]]:
        for text in (name, TRANSFORMER_PREFIX.sub("", name)):
            for spell, index in zip(SPELLINGS, self._indexes, strict=True):
                if spell(text) and (found := index.get(spell(text))):
                    # A table that is one-hot already holds the input itself.
                    return {pair for pair in found if pair[1] is None} or found
        return set()


def _one_hot_names(column: Column, values: pd.Series) -> list[tuple[str, InputSource]]:
    categories = [str(name) for name in as_categories(values).categories]
    spelt = {
        name: ""
        for name in MISSING_NAMES
        if category_key(name) not in map(category_key, categories)
    }
    spelt |= {name: name for name in (*MISSING_WORDS - {"", "nan", "<na>"}, *categories)}
    spelt |= {f"{name}.0": name for name in categories if name.lstrip("-").isdecimal()}
    return [
        (f"{column.name}_{name}", InputSource(column=column.name, category=category))
        for name, category in spelt.items()
    ]


def _whole_one_hot_columns(sources: list[InputSource | None], table: Table) -> set[str]:
    """Those with an input for every category but the first, which one-hot coding may drop.

    Elsewhere an input without a match could be a category that is only spelt differently.
    """
    matched = defaultdict[str, set](set)
    for source in sources:
        if source and source.category is not None and source.column in table.frame:
            matched[source.column].add(source.category)
    return {
        column
        for column, categories in matched.items()
        if categories
        >= set(sorted(as_categories(table.frame[column]).categories, key=_category_order)[1:])
    }


def _category_order(category: str) -> tuple[bool, str | float]:
    key = comparable(category)
    return isinstance(key, str), key


def _absent_category(name: str, one_hot_columns: set[str]) -> InputSource | None:
    name = TRANSFORMER_PREFIX.sub("", name)
    owners = [c for c in one_hot_columns if SPELLINGS[4](name).startswith(SPELLINGS[4](c) + "_")]
    if not owners:
        return None
    column = max(owners, key=len)
    return InputSource(column=column, category=name[len(column) + 1 :] or name)


def _is_truth(wanted: ModelInput, source: InputSource, table: Table) -> bool:
    """A column of True and False, which every library reads as 1 and 0."""
    values = table.frame[source.column]
    if wanted.is_category or source.category is not None or kind_of(values) is not Kind.CATEGORY:
        return False
    return set(map(category_key, values.cat.categories)) <= set(map(category_key, TRUTH_VALUES))


def _key(source: InputSource) -> tuple[str, str | None]:
    return source.column, source.category


def _problem(wanted: ModelInput, source: InputSource | None, table: Table) -> str:
    name = quoted(wanted.name)
    if source is None:
        return f"No column matches the model's {name}."
    column = next((c for c in table.columns if c.name == source.column), None)
    if column is None or column.kind is Kind.DATE:
        return (
            f"The model's {name} needs numbers or categories, which {quoted(source.column)} lacks."
        )
    if source.category is not None:
        return ""
    categories = source.categories or wanted.categories
    if not categories and (wanted.is_category or column.kind is not Kind.NUMBER):
        return (
            f"The file does not name the categories of {name}. Give them in the model's order, "
            f"as {column.name}=first|second|third."
        )
    if len(set(map(category_key, categories))) < len(categories):
        return f"The model tells categories of {name} apart by letter case or outer spaces alone."
    if categories and column.distinct:
        present = map(comparable, map(str, as_categories(table.frame[column.name]).categories))
        if set(map(comparable, categories)).isdisjoint(present):
            return (
                f"{quoted(column.name)} holds none of the categories that the model knows, "
                f"such as {quoted(categories[0])}."
            )
    return ""
