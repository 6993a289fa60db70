"""Work out the result columns that the bank has defined by formula."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import pandas as pd

from rulegrove.models.arrays import Numbers
from rulegrove.models.policy.outputs import Output
from rulegrove.models.policy.policy import Decider
from rulegrove.models.table import category_key
from rulegrove.services.data.formulas import nodes as exp
from rulegrove.services.data.formulas.checking import RESULT_PREFIX
from rulegrove.services.data.formulas.evaluation import evaluate
from rulegrove.services.policy.deciding.knock_outs import formula_of, results_read
from rulegrove.services.policy.deciding.results import DECISION, with_results


def output_values(
    policy: Decider,
    frame: pd.DataFrame,
    scores: Numbers,
    decisions: pd.Categorical,
    outputs: Sequence[Output] | None = None,
) -> dict[str, pd.Series]:
    """By default those of the policy's own outputs."""
    outputs = policy.outputs if outputs is None else outputs
    if not outputs:
        return {}
    frame = with_results(frame, results_read(outputs), policy, scores)
    frame = frame.assign(**{RESULT_PREFIX + DECISION: decisions}).reset_index(drop=True)
    return {output.name: _values(output, frame) for output in outputs}


def texts_of(output: Output) -> dict[str, str]:
    """The texts that it can give, by their keys. Empty if it gives numbers."""
    texts = [node.name.strip() for node in possible_values(output) if node.is_string]
    return {category_key(text): text for text in reversed(texts)}


def possible_values(output: Output) -> Iterator[exp.Expr]:
    """The parts of its formula of which one becomes its value."""
    left = [formula_of(output).tree]
    while left:
        node = left.pop(0)
        if isinstance(node, exp.Case):
            left += [branch.args["true"] for branch in node.args["ifs"]]
            left += filter(None, [node.args.get("default")])
        elif isinstance(node, exp.Coalesce):
            left += node.iter_expressions()
        else:
            yield node


def _values(output: Output, frame: pd.DataFrame) -> pd.Series:
    values = evaluate(formula_of(output), frame)
    if texts := texts_of(output):  # As the formula spells them, whatever the data does.
        values = values.cat.rename_categories(lambda text: texts[category_key(text)])
        return values.cat.set_categories(["", *sorted(texts.values())]).fillna("")
    return values
