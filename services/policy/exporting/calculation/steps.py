"""A policy as named steps, from a table's columns to the reason codes.

SQL, PMML and SAS are three ways to write this one calculation down.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import assert_never

from sqlglot import exp

from rulegrove.models.policy.scale import Scale
from rulegrove.models.rules import POINTS_TO_DOUBLE_ODDS, Combination, Condition, Rule
from rulegrove.models.table import Kind, category_key
from rulegrove.services.data.derived import formulas_needed
from rulegrove.services.data.formulas.checking import RESULT_PREFIX, kind_of_node, with_parentheses
from rulegrove.services.data.formulas.meaning import (
    GRID,
    MAX_SNAPPED,
    MIN_SIZE,
    PRECISION,
    is_arithmetic,
    missing_codes,
)
from rulegrove.services.data.formulas.parsing import Formula
from rulegrove.services.policy.deciding.decisions import APPROVE, DECLINE, REFER
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.knock_outs import formula_of
from rulegrove.services.policy.deciding.outputs import texts_of
from rulegrove.services.policy.deciding.reasons import CODE_COLUMNS
from rulegrove.services.policy.deciding.results import (
    DECISION,
    PROBABILITY,
    RISK_GRADE,
    SCALED_SCORE,
)
from rulegrove.services.policy.deciding.scorers import prediction_names, term_names
from rulegrove.services.policy.exporting.calculation.combination import exportable
from rulegrove.services.policy.exporting.calculation.expressions import (
    Step,
    as_double,
    choice,
    condition_test,
    counted_if,
    divided,
    number,
    total,
    working_name,
)
from rulegrove.services.policy.exporting.calculation.prediction_steps import prediction_steps
from rulegrove.services.policy.exporting.calculation.reason_steps import reason_steps

VOTES = {True: "bad_votes", False: "good_votes"}
RESULTS = ("score", "probability", "decision", *VOTES.values(), "scaled_score", *CODE_COLUMNS)
MAX_NESTED_CHOICES = 4  # SQL Server allows ten in all, and counts NULLIF and COALESCE among them.
CHOICES = (exp.Case, exp.Nullif, exp.Coalesce)
DATE_PARTS = (exp.Year, exp.Month, exp.Day)


@dataclass(frozen=True, slots=True)
class Input:
    """A column as the steps see it: a number, a category's key or a part of a date, else NULL."""

    name: str
    column: str
    kind: Kind
    part: str = ""  # Of a date: year, month or day.

    @property
    def is_text(self) -> bool:
        return self.kind in (Kind.CATEGORY, Kind.TEXT)


class Calculation:
    def __init__(self, policy: Deployed) -> None:
        self.inputs: list[Input] = []
        self.steps: list[Step] = []  # Each needs only inputs and earlier steps.
        self.results = result_names(policy)  # The steps of these names are handed out.
        self._policy = policy
        self._kinds = {column.name: column.kind for column in policy.project.table.columns}
        self._formulas = formulas_needed(policy.project.table, policy.all_columns)
        self._names: dict[tuple[str, str], str] = {}
        self._parts: dict[exp.Expr, str] = {}
        for column in policy.conditions:
            self._value(column)
        if not policy.rule_set.decides:
            self.steps += list(prediction_steps(policy.rule_set, self._term))
            return
        self.steps += list(self._score())
        self._decide()
        if policy.scale:
            self.steps.append(Step(SCALED_SCORE, _scaled(exp.column("score"), policy.scale)))
        self.steps += reason_steps(policy.reasons, self.all_of, self._formula)
        self._add_terms()

    @property
    def columns(self) -> list[str]:
        """The table's own columns that it reads."""
        return list(dict.fromkeys(given.column for given in self.inputs))

    def all_of(self, conditions: Sequence[Condition]) -> exp.Expr:
        return exp.and_(*(condition_test(self._value(c.column), c) for c in conditions), copy=False)

    def _value(self, column: str, part: str = "") -> exp.Column:
        if (column, part) not in self._names:
            name = working_name(f"rg{len(self._names) + 1}", f"{part} {column}")
            self._names[column, part] = name
            if formula := self._formulas.get(column):
                step = Step(name, self._formula(formula), formula.kind == "text")
                self.steps.append(step)
            else:
                self.inputs.append(Input(name, column, self._kinds[column], part))
        return exp.column(self._names[column, part])

    def _formula(self, formula: Formula) -> exp.Expr:
        return self._translated(with_parentheses(formula.tree))

    def _translated(self, tree: exp.Expr) -> exp.Expr:
        return tree.transform(self._formula_part, copy=False)

    def _part(self, tree: exp.Expr, is_text: bool = False) -> exp.Column:
        """A step of its own, so that it is written once, or not nested."""
        if tree not in self._parts:
            self._parts[tree.copy()] = name = f"rg_step{len(self._parts) + 1}"
            self.steps.append(Step(name, tree, is_text))
        return exp.column(self._parts[tree])

    def _snapped(self, tree: exp.Expr) -> exp.Expr:
        """As `meaning.snapped`."""
        value, grid = self._part(tree), as_double(number(GRID))
        size = exp.Abs(this=value.copy())
        nearest = divided(exp.Round(this=value * grid), grid.copy())
        near = self._part(choice([(size < number(MAX_SNAPPED), nearest)], exp.null()))
        noise = divided(size + number(MIN_SIZE), as_double(number(PRECISION)))
        return choice([(exp.Abs(this=value - near) <= noise, near)], value)

    def _formula_part(self, node: exp.Expr) -> exp.Expr:
        if isinstance(node, DATE_PARTS):
            return self._value(node.this.name, node.key)
        if isinstance(node, exp.Column) and node.meta.get("is_result"):
            return self._result(node.name.removeprefix(RESULT_PREFIX))
        if isinstance(node, exp.Column):
            column = self._value(node.name, "year" if self._kinds[node.name] is Kind.DATE else "")
            if codes := missing_codes(node):
                return self._part(choice([(column.isin(*map(number, codes)), exp.null())], column))
            return column
        if node.meta.pop("is_snapped", False):
            snapped = self._snapped(self._translated(node.copy()))
            return snapped if node.parent is None else self._part(snapped)
        if isinstance(node, CHOICES) and _choices_above(node) >= MAX_NESTED_CHOICES:
            return self._part(self._translated(node.copy()), kind_of_node(node) == "text")
        outer = node.parent.parent if isinstance(node.parent, exp.Paren) else node.parent
        if isinstance(node, exp.Literal):
            if node.is_string:
                return exp.Literal.string(category_key(node.name))
            # Bare literals would make some engines compute in decimals.
            value = number(float(node.name))
            return value if isinstance(outer, exp.Predicate) else as_double(value)
        if isinstance(node, exp.Div):
            node.set("typed", True)
        if is_arithmetic(node) and not is_arithmetic(outer):
            node.meta["may_be_nan"] = True  # Such as infinity minus infinity.
        return node

    def _result(self, name: str) -> exp.Column:
        """As `with_results` gives it to a formula."""
        policy, score = self._policy, exp.column("score")
        if name == PROBABILITY:
            return self._part(self._snapped(exp.column(name)))
        if name == SCALED_SCORE and policy.scale:
            return self._part(_scaled(score, policy.scale))
        if name == RISK_GRADE and policy.grades:
            keys = [*map(category_key, policy.grades.names)]
            return self._part(_graded(policy.grades.top_scores, keys), is_text=True)
        if name == DECISION:  # A copy, since Oracle cannot mix its type with a formula's texts.
            ways = ((exp.column(name).eq(d), exp.Literal.string(d)) for d in (DECLINE, REFER))
            return self._part(choice(ways, exp.Literal.string(APPROVE)), is_text=True)
        return self._part(as_double(score))

    def _add_terms(self) -> None:
        if grades := self._policy.grades:
            self.steps.append(Step(RISK_GRADE, _graded(grades.top_scores, grades.names), True))
        for output in self._policy.outputs:
            value, texts = self._formula(formula_of(output)), texts_of(output)
            if texts:  # A formula works with the keys of texts.
                key = self._part(value, is_text=True)
                spelt = ((key.eq(k), exp.Literal.string(text)) for k, text in texts.items())
                value = choice(spelt, exp.null())
            self.steps.append(Step(output.name, value, bool(texts)))

    def _score(self) -> Iterator[Step]:
        policy, score = self._policy, exp.column("score")
        match exportable(policy.rule_set):
            case Combination.POINTS:
                yield Step("score", self._total(policy.rule_set.base, policy.rules, -1))
                yield Step("probability", _probability(score))
            case Combination.VOTE:
                for for_bad, name in VOTES.items():
                    yield Step(name, self._total(0, voting(policy, for_bad), 1))
                bad, good = (exp.column(name) for name in VOTES.values())
                yield Step(
                    "score", divided(as_double(bad) + as_double(number(0.5)), bad + good + 1)
                )
            case unknown:
                assert_never(unknown)

    def _total(self, start: float, rules: Sequence[Rule], order: int) -> exp.Expr:
        """Fractions round, so they are added as doubles and in the order that RuleGrove takes."""
        if all(float(value).is_integer() for value in (start, *(rule.weight for rule in rules))):
            return total(number(start), map(self._term, rules))
        return total(as_double(number(start)), map(self._term, rules[::order]))

    def _term(self, rule: Rule) -> exp.Expr:
        term = counted_if(self.all_of(rule.conditions), rule.weight)
        term.meta["rule"] = rule.id
        return term

    def _decide(self) -> None:
        cutoffs, score = self._policy.cutoffs, exp.column("score")
        tests: dict[str, list[exp.Expr]] = {DECLINE: [score > number(cutoffs.decline_above)]}
        has_band = cutoffs.refer_above < cutoffs.decline_above
        tests[REFER] = [score > number(cutoffs.refer_above)] if has_band else []
        for position, knock_out in enumerate(self._policy.knock_outs, start=1):
            name = working_name(f"rg_knock_out{position}", knock_out.id)
            fired = Step(name, counted_if(self._formula(formula_of(knock_out)), 1))
            self.steps.append(fired)
            tests[knock_out.decision].append(exp.column(name).eq(1))
        branches = [
            (exp.or_(*ways), exp.Literal.string(name)) for name, ways in tests.items() if ways
        ]
        self.steps.append(Step("decision", choice(branches, exp.Literal.string(APPROVE)), True))


def result_names(policy: Deployed) -> tuple[str, ...]:
    """Those that an export may give. The data's own columns make way for them."""
    if not policy.rule_set.decides:
        return tuple(prediction_names(policy.rule_set))
    return (*RESULTS, *term_names(policy))


def _graded(top_scores: Sequence[float], names: Sequence[str]) -> exp.Expr:
    tests = (exp.column("score") <= number(top) for top in top_scores)
    *safer, riskiest = map(exp.Literal.string, names)
    return choice(zip(tests, safer, strict=True), riskiest)


def _choices_above(node: exp.Expr) -> int:
    outer = node.find_ancestor(*CHOICES)
    return 0 if outer is None else 1 + _choices_above(outer)


def voting(policy: Deployed, for_bad: bool) -> list[Rule]:
    return [rule for rule in policy.rules if rule.predicts_bad == for_bad]


def _probability(score: exp.Column) -> exp.Expr:
    doublings = divided(-as_double(score), number(POINTS_TO_DOUBLE_ODDS))
    # EXP, as SQL Server's POWER would round to the type of its base.
    return divided(number(1), 1 + exp.Exp(this=doublings * number(math.log(2))))


def _scaled(score: exp.Column, scale: Scale) -> exp.Expr:
    exact = as_double(number(scale.offset)) - as_double(number(scale.factor)) * score
    if not scale.decimals:
        return exp.Floor(this=exact + number(0.5))
    steps = as_double(number(10**scale.decimals))
    return divided(exp.Floor(this=exact * steps + number(0.5)), steps.copy())
