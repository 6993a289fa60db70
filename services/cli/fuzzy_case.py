"""One row's fuzzy probabilities and paths, for the explain command."""

import pandas as pd

from rulegrove.models.table import Table
from rulegrove.models.teachers.raw_trees import FuzzyModel
from rulegrove.services.presenting.fields import Field, Fields
from rulegrove.services.rules.wording import describe_condition
from rulegrove.services.runtime.phrases import percent
from rulegrove.services.teachers.fuzzy.model import (
    describe_verdict,
    judge_case,
    model_tree,
)
from rulegrove.services.teachers.fuzzy.one_tree import describe_path, follow_row


def explain_fuzzy_row(
    model: FuzzyModel, table: Table, row: int
) -> tuple[dict[str, object], str, list[Fields]]:
    """For JSON, in a sentence, and as a table."""
    case = table.frame.iloc[[row]]
    found, paths = judge_case(model, case), _paths(model, case)
    record = {
        "row": row,
        "verdict": found.verdict,
        "votes": dict(zip(model.classes, found.votes, strict=True)),
        "fuzzy_probabilities": dict(zip(model.classes, found.fuzzy_probabilities, strict=True)),
        "trees": paths.to_dict("records"),
    }
    fields = [
        Field("Tree", paths["tree"]),
        Field("Vote", paths["vote"]),
        *(Field(f"Fuzzy {name}", paths[f"fuzzy_{name}"], percent) for name in model.classes),
        Field("Path", paths["path"], wraps=True),
    ]
    return record, f"Row {row}. {describe_verdict(found)}", [fields]


def _paths(model: FuzzyModel, case: pd.DataFrame) -> pd.DataFrame:
    lines = []
    for number in range(len(model.thresholds)):
        tree = model_tree(model, number)
        path = follow_row(tree, case, 0)
        tests = filter(None, (tree.nodes[node].condition for node in path))
        words, end = " AND ".join(map(describe_condition, tests)), path[-1]
        if tree.children(end):
            words = ". ".join(filter(None, (words, describe_path(tree, model.classes, path))))
        lines.append(
            (tree.number, model.classes[tree.verdict(end)], *tree.fuzzy_probabilities(end), words)
        )
    shares = [f"fuzzy_{name}" for name in model.classes]
    return pd.DataFrame(lines, columns=["tree", "vote", *shares, "path"])
