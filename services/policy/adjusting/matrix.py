"""Grades crossed with the bands of a column, and the knock-outs that stop some of its cells."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import logit

from rulegrove.models.arrays import Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.policy import edits
from rulegrove.models.policy.grades import Grades
from rulegrove.models.policy.knock_outs import KnockOut, KnockOutDecision
from rulegrove.models.policy.policy import Policy
from rulegrove.models.project import Project
from rulegrove.models.table import Kind, category_key, number_label
from rulegrove.services.data.formulas.parsing import compared_texts, quote_name
from rulegrove.services.data.metrics import share
from rulegrove.services.data.preparing.ordered_categories import order_by_spelling
from rulegrove.services.policy.adjusting.curves import Group, group_of
from rulegrove.services.policy.adjusting.editing import edit_project, policy_of
from rulegrove.services.policy.adjusting.incumbents import score_columns
from rulegrove.services.policy.adjusting.knock_out_checks import free_knock_out_id, quote_text
from rulegrove.services.policy.adjusting.knock_out_codes import bound_in
from rulegrove.services.policy.adjusting.samples import Sample, training_sample
from rulegrove.services.policy.deciding.decisions import DECISIONS
from rulegrove.services.policy.deciding.knock_outs import formula_of
from rulegrove.services.policy.deciding.results import RISK_GRADE, grades_of, result_name
from rulegrove.services.rules.number_formats import format_number
from rulegrove.services.runtime.phrases import quoted

MAX_VALUES, N_NUMBER_BANDS, MAX_CATEGORIES = 8, 6, 40
MIN_OUTCOMES, HOTTEST_ODDS = 20, 4  # The strongest colour is for so many times the usual odds.
KINDS: tuple[KnockOutDecision, ...] = ("decline", "refer")
NEEDS_GRADES = "A matrix crosses the grades with a column. Set grades first."

Place = tuple[int, int]  # A band and a grade.


@dataclass(frozen=True, slots=True)
class MatrixBand:
    name: str
    condition: str  # A formula.


@dataclass(frozen=True, slots=True)
class Cell:
    group: Group
    decided: tuple[int, ...]  # Its rows by the policy's decision.
    stopped: KnockOutDecision | None  # What the matrix's own knock-outs do to it.
    heat: float | None  # From -1, far safer than all rows, to 1. None with too few outcomes.
    size: float = 0.0  # Its rows, over those of the largest cell.


@dataclass(frozen=True, slots=True)
class Matrix:
    column: str
    grades: tuple[str, ...]
    bands: tuple[MatrixBand, ...]
    cells: tuple[tuple[Cell, ...], ...]  # By band, then by grade.


def matrix_columns(project: Project) -> list[str]:
    """Existing scores first, then the policy's own columns, then all others."""
    table, target = project.table, project.settings.data.target
    usable = [c.name for c in table.columns if c.kind is not Kind.TEXT and c.distinct > 1]
    first = [*score_columns(project), *policy_of(project).columns]
    ordered = dict.fromkeys([*first, *sorted(usable, key=category_key)])
    return [name for name in ordered if name in usable and name != target]


def matrix_of(name: str, project: Project, sample: Sample) -> Matrix:
    policy, column = policy_of(project), project.table.find_column(name)
    grades = _grades(policy)
    if column is None or column.name not in matrix_columns(project):
        raise InputError(
            f"{quoted(name)} is not a column of numbers, categories or dates that vary, or it is "
            "the outcome."
        )
    bands, cells = list(_bands(column.name, column.kind, project, policy)), []
    codes, decisions = grades.of(sample.scores(policy.rule_set)).codes, sample.decisions(policy)
    bad_rate = share(sample.bad, sample.weights, sample.known)
    for band in bands:
        inside = sample.fired(_bound(band.condition, project, policy), policy)
        stopped = {g: k.decision for k, own in _knock_outs(band, project) if k.enabled for g in own}
        line = []
        for code, grade in enumerate(grades.names):
            rows = inside & (codes == code)
            decided = np.bincount(decisions.codes[rows], minlength=len(DECISIONS)).tolist()
            group = group_of(grade, rows, sample, len(sample))
            line.append(Cell(group, tuple(decided), stopped.get(grade), _heat(group, bad_rate)))
        cells.append(tuple(line))
    largest = max(cell.group.rows for line in cells for cell in line) or 1
    sized = (tuple(replace(c, size=c.group.rows / largest) for c in line) for line in cells)
    return Matrix(column.name, grades.names, tuple(bands), tuple(sized))


def _heat(group: Group, bad_rate: float) -> float | None:
    if group.known < MIN_OUTCOMES or not 0 < bad_rate < 1:
        return None
    return float(np.clip((logit(group.bad_rate) - logit(bad_rate)) / np.log(HOTTEST_ODDS), -1, 1))


def decide_cells(
    matrix: Matrix,
    places: Collection[Place],
    decision: KnockOutDecision | None,
    project: Project,
    reason: str = "",
    test_visible: bool = False,
) -> Project:
    """Each band keeps one knock-out for a decision. None leaves the cells to the cut-offs."""
    for position, band in enumerate(matrix.bands):
        if chosen := {matrix.grades[grade] for at, grade in places if at == position}:
            for kind in sorted(KINDS, key=lambda kind: kind == decision):  # Take away, then add.
                if edit := _edit(band, kind, chosen, kind == decision, project):
                    project = edit_project(project, edit, reason, test_visible)
    return project


def _edit(
    band: MatrixBand,
    decision: KnockOutDecision,
    chosen: set[str],
    is_adding: bool,
    project: Project,
) -> edits.Edit | None:
    policy = policy_of(project)
    fresh = (KnockOut(free_knock_out_id(policy), "", decision, enabled=False), set[str]())
    old, listed = next((p for p in _knock_outs(band, project) if p[0].decision == decision), fresh)
    before = listed if old.enabled else set()
    after = before | chosen if is_adding else before - chosen
    if after == before:
        return None
    if not after:
        return edits.RemoveKnockOut(old.id)
    return edits.SetKnockOut(replace(old, formula=_formula(band, after, project), enabled=True))


def _formula(band: MatrixBand, chosen: Collection[str], project: Project) -> str:
    grade = result_name(RISK_GRADE, project.table)
    names = [name for name in _grades(policy_of(project)).names if name in chosen]
    return f"{band.condition} AND {grade} IN ({', '.join(map(quote_text, names))})"


def _knock_outs(band: MatrixBand, project: Project) -> Iterator[tuple[KnockOut, set[str]]]:
    """Those that are written as the matrix writes them, each with its grades."""
    for knock_out in policy_of(project).knock_outs:
        texts = compared_texts(formula_of(knock_out))
        listed = {text for column, text in texts if column.meta.get("is_result")}
        if listed and knock_out.formula == _formula(band, listed, project):
            yield knock_out, listed


def _grades(policy: Policy) -> Grades:
    if (grades := grades_of(policy)) is None:
        raise InputError(NEEDS_GRADES)
    return grades


def _bound(condition: str, project: Project, policy: Policy) -> KnockOut:
    return bound_in(KnockOut("", condition, "refer"), project, policy)


def _bands(column: str, kind: Kind, project: Project, policy: Policy) -> Iterator[MatrixBand]:
    """From the training rows, so that they stay put. Any value that can come is in just one."""
    name, entry = quote_name(column), project.dictionary.entry(column)
    values = training_sample(project.table, policy.front.dataset).values(column).dropna()
    everywhere = project.table.frame[column]
    if kind is Kind.CATEGORY:
        yield from _category_bands(name, everywhere, project.settings.data.category_orders)
    elif kind is Kind.DATE:
        yield from _number_bands(f"YEAR({name})", values.dt.year, number_label)
    else:
        codes = _bound(f"{name} > 0", project, policy).columns[0].special_codes
        ordinary = values[np.isfinite(values) & ~values.isin(codes)]
        for band in _number_bands(name, ordinary, lambda value: format_number(value, entry)):
            besides = "".join(f" AND {name} <> {number_label(code)}" for code in codes)
            yield replace(band, condition=band.condition + besides)
        for code in map(number_label, codes):
            yield MatrixBand(f"code {code}", f"{name} = {code}")
    if everywhere.isna().any():
        yield MatrixBand("(missing)", f"{name} IS NULL")


def _category_bands(
    name: str, values: pd.Series, orders: dict[str, tuple[str, ...]]
) -> Iterator[MatrixBand]:
    counts = values.value_counts()
    labels = [str(label) for label in counts.index[counts > 0][:MAX_CATEGORIES]]
    order = [*(orders.get(str(values.name)) or order_by_spelling(labels)), *sorted(labels)]
    for label in sorted(labels, key=order.index):
        yield MatrixBand(label, f"{name} = {quote_text(label)}")
    if np.count_nonzero(counts) > len(labels):
        yield MatrixBand("(other)", f"{name} NOT IN ({', '.join(map(quote_text, labels))})")


def _number_bands(
    name: str, values: pd.Series, worded: Callable[[float], str]
) -> Iterator[MatrixBand]:
    distinct = np.unique(values).astype(float)
    cuts = distinct[:-1]
    if len(distinct) > MAX_VALUES:
        shares = np.arange(1, N_NUMBER_BANDS) / N_NUMBER_BANDS
        cuts = _shortened(np.unique(np.quantile(values, shares, method="lower")))
    for position, (low, high) in enumerate(pairwise([-math.inf, *cuts.tolist(), math.inf])):
        ends = [(">", "above", low), ("<=", "up to", high)]
        ends = [end for end in ends if math.isfinite(end[2])]
        words = ", ".join(f"{word} {worded(value)}" for _, word, value in ends)
        tests = " AND ".join(f"{name} {sign} {number_label(value)}" for sign, _, value in ends)
        is_single = position < len(distinct) <= MAX_VALUES
        title = worded(distinct[position]) if is_single else words or "any value"
        yield MatrixBand(title, tests or f"{name} IS NOT NULL")


def _shortened(cuts: Numbers) -> Numbers:
    """Each with no more digits than keep it well apart from its neighbours."""
    if len(cuts) < 2:
        return cuts
    gaps = np.diff(cuts, prepend=-np.inf, append=np.inf)
    decimals = -np.floor(np.log10(np.minimum(gaps[:-1], gaps[1:]) / 3)).astype(int)
    return np.array([round(float(cut), int(n)) for cut, n in zip(cuts, decimals, strict=True)])
