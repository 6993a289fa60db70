"""Print a query so that a reviewer can read it: one rule to a line."""

from typing import Any

from sqlglot import Dialect, exp

LINE_WIDTH = 240


def laid_out(query: exp.Select, dialect: str) -> str:
    engine = Dialect.get_or_raise(dialect)
    usual: Any = engine.generator_class

    class Layout(usual):
        def select_sql(self, select: exp.Select) -> str:
            fence = select.meta.get("fence")
            return str(super().select_sql(select)) + (f"\n{fence}" if fence else "")

        def paren_sql(self, brackets: exp.Paren) -> str:
            return f"({self.sql(brackets, 'this')})"

        def case_sql(self, case: exp.Case) -> str:
            ifs = case.args["ifs"]
            lines = [f"WHEN {self.sql(way, 'this')} THEN {self.sql(way, 'true')}" for way in ifs]
            if otherwise := self.sql(case, "default"):
                lines.append(f"ELSE {otherwise}")
            if len(ifs) == 1 and len(line := " ".join(lines)) < LINE_WIDTH and "\n" not in line:
                return f"CASE {line} END"
            return "\n".join(["CASE", *map(self.indent, lines), "END"])

        def add_sql(self, total: exp.Add) -> str:
            between = "\n+ " if total.find(exp.Case) else " + "
            return between.join(self.sql(term) for term in total.flatten(unnest=False))

    return f"{Layout(dialect=engine, pretty=True, max_text_width=LINE_WIDTH).generate(query)}\n"
