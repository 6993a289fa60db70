"""The applicants that a row filter kept out of training, and of whom the rules know nothing."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sqlglot import exp

from rulegrove.models.settings.pipeline import DataSettings, Role
from rulegrove.models.table import Kind, Table, kind_of, number_label
from rulegrove.services.data.derived import sources_of
from rulegrove.services.data.formulas.evaluation import holds
from rulegrove.services.data.formulas.parsing import parse_condition
from rulegrove.services.data.formulas.syntax import quote_name, syntax_tree
from rulegrove.services.data.preparing.later_events import telling_names
from rulegrove.services.data.preparing.roles import Assignment, assign_roles
from rulegrove.services.data.preparing.row_filter import parse_filter
from rulegrove.services.data.preparing.vocabulary import has, plain

# These choose rows, and not a kind of applicant. Nobody is referred for a protected trait either.
NO_CRITERIA = (Role.TARGET, Role.DATE, Role.IDENTIFIER, Role.WEIGHT, Role.PROTECTED)
YEAR = re.compile(r"(?<!\d)(19|20)\d\d")


def outside_population(table: Table, settings: DataSettings) -> str:
    """A formula that those applicants meet; empty if there are none."""
    if not settings.where:
        return ""
    roles, failures = assign_roles(table, settings), []
    later = telling_names(tuple(name for name in roles if name not in settings.roles))
    telling = {*later, *settings.leak_reasons, *sources_of(table, [settings.target or ""])}
    for part in _parts(syntax_tree(settings.where)):
        tested = parse_condition(text := _typed(part), table).columns
        names = {*tested, *sources_of(table, tested)}
        if not names & telling and all(_is_criterion(table.frame[n], roles[n]) for n in names):
            failures.append(_not_met(text, table))
            for name, codes in parse_filter(text, table, settings).special_codes.items():
                failures.append(f"{quote_name(name)} IN ({', '.join(map(number_label, codes))})")
    return " OR ".join(failures)


def _parts(tree: exp.Expr) -> Iterator[exp.Expr]:
    if isinstance(tree := tree.unnest(), exp.And):
        yield from _parts(tree.left)
        yield from _parts(tree.right)
    else:
        yield tree


def _typed(part: exp.Expr) -> str:
    part = part.copy()
    for name in part.find_all(exp.Identifier):
        name.set("quoted", quote_name(name.name) != name.name)
    for division in part.find_all(exp.Div):  # Or sqlglot would write its own guards.
        division.set("safe", False)
        division.set("typed", False)
    return part.sql()


def _is_criterion(values: pd.Series, given: Assignment) -> bool:
    if given.role in NO_CRITERIA or kind_of(values) is Kind.DATE:
        return False
    is_period = has(plain(str(values.name)), "periods", "names")
    return not (is_period and all(YEAR.search(str(v)) for v in values.dropna().unique()[:20]))


def _not_met(text: str, table: Table) -> str:
    """Also by a missing value, for which NOT alone would be unknown. The plainest form wins."""
    formula = parse_condition(text, table)
    rows = table.frame[list(formula.columns)].reindex(range(-1, len(table)))  # With a blank one.
    blanks = [f"{quote_name(name)} IS NULL" for name in formula.columns]
    for plain_form in (f"NOT ({text})", " OR ".join([f"NOT ({text})", *blanks])):
        is_exact = np.all(holds(parse_condition(plain_form, table), rows) != holds(formula, rows))
        if is_exact and len(formula.columns) == 1:
            return plain_form
    return f"CASE WHEN {text} THEN 1 ELSE 0 END = 0"
