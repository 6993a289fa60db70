"""The policy as one SELECT.

From the inside out it cleans the inputs, derives columns, adds up the rules, decides, and ranks
the reasons. Each stage hands on all that it was given, so the working columns must go at the end.
Few engines can drop a column from `*`. SQLite scores each row in a subquery. The others score each
distinct set of cleaned inputs, and join the results to the table.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce

from sqlglot import exp

from rulegrove.models.settings.pipeline import Role
from rulegrove.models.table import Kind, number_label
from rulegrove.services.data.derived import raw_columns
from rulegrove.services.data.preparing.roles import columns_with_role
from rulegrove.services.data.result_names import names_beside
from rulegrove.services.policy.deciding.deployed import Deployed
from rulegrove.services.policy.deciding.scorers import prediction_names
from rulegrove.services.policy.exporting.calculation.categories import spellings
from rulegrove.services.policy.exporting.calculation.expressions import Step, number
from rulegrove.services.policy.exporting.calculation.steps import (
    VOTES,
    Calculation,
    Input,
    result_names,
)
from rulegrove.services.policy.exporting.input_notes import input_notes
from rulegrove.services.policy.exporting.options import USUAL, ExportOptions
from rulegrove.services.policy.exporting.sql.engines import ENGINES
from rulegrove.services.policy.exporting.sql.inputs import (
    category_of,
    date_input,
    filled,
    number_input,
    text,
    text_input,
    verbatim,
)
from rulegrove.services.policy.exporting.sql.layout import laid_out
from rulegrove.services.policy.exporting.sql.names import identifier, table
from rulegrove.services.policy.exporting.stamp import comment, stamp_of

TERMS_PER_BRACKET = 40  # Engines limit how deep a chain of additions may go.
MAX_ARGUMENTS = 10  # Of GREATEST, in Teradata.
LEADING = ("decision", "probability", "score", *VOTES.values())  # Before the table's columns.


def policy_sql(policy: Deployed, options: ExportOptions = USUAL) -> str:
    query = laid_out(_Query(policy, options).build(), options.dialect)
    notes = [*stamp_of(policy).lines, *input_notes(policy)]
    heading = "".join(f"/* {comment(line)} */\n" for line in notes)
    # Text has escapes for &, but a name has none.
    is_ampersand_left = options.dialect == "oracle" and "&" in query
    return "SET DEFINE OFF;\n" * is_ampersand_left + heading + query


def source_columns(policy: Deployed) -> list[str]:
    """The columns that the query hands on by name. Normally none: it hands on all, as `*`.

    But if the data has a column named like a result, `*` would give two of that name.
    """
    project = policy.project
    if not any(project.table.find_column(name) for name in result_names(policy)):
        return []
    identifiers = columns_with_role(project.table, project.settings.data, Role.IDENTIFIER)
    return list(raw_columns(project.table, [*identifiers, *policy.all_columns]))


class _Query:
    def __init__(self, policy: Deployed, options: ExportOptions) -> None:
        self._policy, self._table, self._dialect = policy, options.table, options.dialect
        self._engine, self._calculation = ENGINES[options.dialect], Calculation(policy)
        self._results = self._calculation.results
        self._shows_work = options.working_columns
        self._named: list[exp.CTE] = []

    def build(self) -> exp.Select:
        inputs, echoed = self._calculation.inputs, self._echoed()
        cleaned = [self._input(given).as_(_cleaned_name(given)) for given in inputs]
        if self._shows_work or self._engine.can_exclude or not echoed[0].is_star:
            query = self._staged(exp.select(*cleaned, *echoed).from_(self._source()))
            return self._with_names(
                query if self._shows_work else self._without_work(query, echoed)
            )
        first = exp.select(*(cleaned or [number(0).as_("rg_none")]), copy=False)
        if self._dialect == "sqlite":
            return self._row_by_row(self._staged(first))
        scored = self._nested(self._staged(first.from_(self._source()).distinct()), "scored")
        is_same = exp.and_(*map(self._is_same, inputs)) if inputs else number(1).eq(1)
        query = self._beside_table(lambda name: exp.column(self._name(name), "scored"))
        return query.join(scored, on=is_same, join_type="left", copy=False)

    def _staged(self, query: exp.Select) -> exp.Select:
        texts = (given for given in self._calculation.inputs if given.is_text)
        if categories := [*map(self._category, texts)]:
            everything = exp.column(exp.Star(), table="trimmed")
            inner = self._nested(query, "trimmed")
            query = exp.select(everything, *categories, copy=False).from_(inner, copy=False)
        for position, stage in enumerate(_stages(self._calculation.steps, self._results)):
            name = f"stage{position}" if position else "cleaned"
            inner = self._nested(query, name)
            query = exp.select(*self._columns(stage, name), copy=False).from_(inner, copy=False)
        return query

    def _with_names(self, query: exp.Select) -> exp.Select:
        if self._named:
            query.set("with_", exp.With(expressions=self._named))
        return query

    def _source(self) -> exp.Expr:
        return table(self._table, self._dialect).as_("a")

    def _nested(self, query: exp.Select, name: str) -> exp.Expr:
        if self._dialect != "sqlite":  # Its parser allows few levels of brackets.
            return self._fenced(query).subquery(name, copy=False)
        self._named.append(
            exp.CTE(this=self._fenced(query), alias=exp.TableAlias(this=f"rg_{name}"))
        )
        return exp.table_(f"rg_{name}", alias=name)

    def _without_work(self, query: exp.Select, echoed: list[exp.Expr]) -> exp.Select:
        inputs, steps = self._calculation.inputs, self._calculation.steps
        if echoed[0].is_star:
            names = [*map(_cleaned_name, inputs), *(given.name for given in inputs)]
            names += [step.name for step in steps if step.name not in self._results]
            working = [*map(exp.column, dict.fromkeys(names))]
            kept: list[exp.Expr] = [exp.Star(except_=working or None)]
        else:
            passed = [exp.column(column.args["alias"]) for column in echoed]
            kept = self._around(passed, lambda name: exp.column(self._name(name)))
        return exp.select(*kept).from_(self._nested(query, "scored"), copy=False)

    def _row_by_row(self, query: exp.Select) -> exp.Select:
        """SQLite may try every pair of rows in a join. json_each can be given one row's results."""
        names = [step.name for step in self._calculation.steps if step.name in self._results]
        written = ", ".join(self._name(name).sql() for name in names)
        packed = exp.select(verbatim(f"JSON_ARRAY(JSON_ARRAY({written}))"))
        packed = self._with_names(packed.from_(self._nested(query, "scored"), copy=False))
        each = exp.Anonymous(this="JSON_EACH", expressions=[packed.subquery(copy=False)])
        outer = self._beside_table(
            lambda name: verbatim(
                f"JSON_EXTRACT(results.value, '$[{names.index(name)}]') AS {self._name(name).sql()}"
            )
        )
        return outer.join(exp.Table(this=each).as_("results"), join_type="cross", copy=False)

    def _beside_table(self, result: Callable[[str], exp.Expr]) -> exp.Select:
        columns = self._around([exp.column(exp.Star(), table="a")], result)
        return exp.select(*columns, copy=False).from_(self._source(), copy=False)

    def _around(
        self, columns: Sequence[exp.Expr], result: Callable[[str], exp.Expr]
    ) -> list[exp.Expr]:
        names = {step.name for step in self._calculation.steps}
        last = (name for name in self._results if name in names and name not in LEADING)
        return [*(result(name) for name in LEADING if name in names), *columns, *map(result, last)]

    def _is_same(self, given: Input) -> exp.Expr:
        """Two missing values are the same here, in a form that the engine can look up or hash."""
        sides = self._input(given), exp.column(_cleaned_name(given), "scored")
        if self._dialect == "mysql":
            return exp.NullSafeEQ(this=sides[0], expression=sides[1])
        # No trimmed text starts with a space.
        absent = text(" -", self._dialect, wide=True) if given.is_text else verbatim("-9.8765E99")
        left, right = (exp.Coalesce(this=side, expressions=[absent.copy()]) for side in sides)
        return left.eq(right)

    def _input(self, given: Input) -> exp.Expr:
        column = self._source_column(given.column)
        if given.is_text:
            return text_input(column, self._dialect)
        if given.kind is Kind.DATE:
            return date_input(column, given.part, self._dialect)
        return number_input(column, self._dialect)

    def _category(self, given: Input) -> exp.Expr:
        key, known = exp.column(_cleaned_name(given)), spellings(self._policy, given.column)
        return category_of(key, known, self._dialect).as_(given.name, copy=False)

    def _echoed(self) -> list[exp.Expr]:
        names = source_columns(self._policy)
        return [
            self._source_column(name).as_(identifier(alias, self._dialect))
            for name, alias in zip(names, names_beside(names, self._results), strict=True)
        ] or [exp.column(exp.Star(), table="a")]

    def _name(self, step: str) -> exp.Identifier:
        """An output may well be named like a keyword, such as limit, and a class anyhow."""
        given = [output.name for output in self._policy.outputs]
        given += prediction_names(self._policy.rule_set)[1:]
        return identifier(step, self._dialect) if step in given else exp.to_identifier(step)

    def _source_column(self, name: str) -> exp.Column:
        # Without the table's name, SQLite would take a column that is absent for a text.
        return exp.column(identifier(name, self._dialect), table="a")

    def _fenced(self, query: exp.Select) -> exp.Select:
        query.meta["fence"] = self._engine.fence
        if self._engine.hint:
            query.set("hint", exp.Hint(expressions=[exp.var(self._engine.hint)]))
        return query

    def _columns(self, steps: Sequence[Step], source: str) -> list[exp.Expr]:
        """Where a table has a column named like a result, SQLite takes the first of the two."""
        added = {
            s.name: self._written(s.tree.copy(), s).as_(self._name(s.name), copy=False)
            for s in steps
        }
        first = [added.pop(name) for name in LEADING if name in added]
        return [*first, exp.column(exp.Star(), table=source), *added.values()]

    def _written(self, node: exp.Expr, step: Step) -> exp.Expr:
        """The node in this engine's own terms."""
        for key, part in list(node.args.items()):
            if isinstance(part, exp.Expr):
                node.set(key, self._written(part, step))
            elif isinstance(part, list):
                node.set(key, [self._written(child, step) for child in part])
        if "rule" in node.meta:
            node.add_comments([comment(node.meta["rule"])])
        match node:
            case exp.Literal() if node.is_string:
                return text(node.name, self._dialect, wide=step.name != "decision")
            case exp.Literal() if self._dialect == "teradata" and len(node.name) > 15:
                # It refuses a float with so many digits, but takes a decimal of up to 38.
                digits = number_label(float(node.name))
                return verbatim(digits if len(digits) <= 38 else f"{float(node.name):.14e}")
            case exp.DataType():
                return exp.DataType(this=exp.DataType.Type.USERDEFINED, kind=self._engine.double)
            case exp.Round():  # ROUND differs between engines in its arguments and its type.
                return exp.Floor(this=node.this + number(0.5))
            case exp.Sum():
                return _sum(node.this, node.expressions)
            case exp.Greatest():
                return self._greatest([node.this, *node.expressions])
            case _ if node.meta.get("may_be_nan") and self._engine.not_nan != "{0}":
                return filled(self._engine.not_nan, node, self._dialect)
        return node

    def _greatest(self, values: list[exp.Expr]) -> exp.Expr:
        if self._dialect == "tsql":  # It has had GREATEST only since 2022.
            rows = exp.values([(value,) for value in values], "candidates", ["weight"])
            return exp.select("MAX(weight)").from_(rows).subquery()
        function = "MAX" if self._dialect == "sqlite" else "GREATEST"
        while len(values) > 1:
            call = exp.Anonymous(this=function, expressions=values[:MAX_ARGUMENTS])
            values = [*values[MAX_ARGUMENTS:], call]
        return values[0]


def _cleaned_name(given: Input) -> str:
    """Text gets the input's own name only once its spellings are sorted out."""
    return (
        f"rg_text{given.name.partition('_')[0].removeprefix('rg')}" if given.is_text else given.name
    )


def _stages(steps: Sequence[Step], results: Sequence[str]) -> list[list[Step]]:
    """Each step in the first stage that can have it, but the later results all in the last."""
    depth: dict[str, int] = defaultdict(int)
    for step in steps:
        depth[step.name] = 1 + max((depth[name] for name in step.needs), default=0)
    last = max(depth.values())
    depth.update({name: last for name in results if name not in LEADING})
    return [[step for step in steps if depth[step.name] == stage] for stage in range(1, last + 1)]


def _sum(start: exp.Expr, terms: Sequence[exp.Expr]) -> exp.Expr:
    first = start.this if isinstance(start, exp.Cast) else start
    amounts = (t.args["ifs"][0].args["true"] for t in terms if isinstance(t, exp.Case))
    if len(terms) < TERMS_PER_BRACKET or not all(a.is_int for a in (first, *amounts)):
        return _chain([start, *terms])  # Brackets would change how fractions round.
    starts = range(0, len(terms), TERMS_PER_BRACKET)
    brackets = (exp.Paren(this=_chain(terms[i : i + TERMS_PER_BRACKET])) for i in starts)
    return _chain([start, *brackets])


def _chain(terms: Sequence[exp.Expr]) -> exp.Expr:
    return reduce(lambda so_far, term: exp.Add(this=so_far, expression=term), terms)
