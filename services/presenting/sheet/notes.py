"""The footnotes of a rule sheet: what has no line of its own."""

from collections.abc import Iterator, Sequence

from rulegrove.models.dataset import Dataset
from rulegrove.models.dictionary import Dictionary
from rulegrove.services.policy.deciding.score_units import ScoreUnits
from rulegrove.services.presenting.sheet.effects import describe_total, net_effect
from rulegrove.services.presenting.sheet.lines import TAKES_MISSING, Block, Line
from rulegrove.services.runtime.phrases import listing


def footnotes(
    blocks: Sequence[Block], units: ScoreUnits, dataset: Dataset, dictionary: Dictionary
) -> Iterator[str]:
    if missing := [*_on_missing_bands(blocks, units), *_on_missing_in_rules(blocks, dataset)]:
        yield " ".join(missing)
    if unseen := [block.unseen_label for block in blocks if block.unseen_label]:
        yield f"A category never seen in training gets {_totals(unseen, units)}."
    if terms := [
        f"{units.points(term.slope):+.4g} × {dictionary.name(term.column)}"
        for term in units.rule_set.linear_terms
    ]:
        yield f"Also added, with extreme values clipped: {listing(terms)}."
    if off := [rule.id for rule in units.rule_set.rules if not rule.enabled]:
        yield f"Switched off, and not counted here: {listing(off)}."


def _on_missing_bands(blocks: Sequence[Block], units: ScoreUnits) -> Iterator[str]:
    as_riskiest: list[Line] = []
    others: list[Line] = []
    rule_set = units.rule_set
    for block in blocks:
        if line := block.unseen_missing:
            riskiest = max(
                (band.rules for band in block.lines), key=lambda r: net_effect(r, rule_set)
            )
            is_alike = describe_total(line.rules, units) == describe_total(riskiest, units)
            (as_riskiest if is_alike and rule_set.decides else others).append(line)
    scores = [f"gets {_totals(others, units)}"] if others else []
    if as_riskiest:
        scores.append("elsewhere " * bool(others) + "scores as the column's riskiest band")
    if scores:
        yield (
            "Where a column has no line for missing values, training had none. "
            f"Such a value {', and '.join(scores)}."
        )


def _on_missing_in_rules(blocks: Sequence[Block], dataset: Dataset) -> Iterator[str]:
    complete = {bins.column for bins in dataset.bins if not bins.has_missing}
    tests = [t for b in blocks for line in b.lines if not line.is_band for t in line.conditions]
    if tests:
        is_marked = any(test.includes_missing and test.column in complete for test in tests)
        marked = f", or are marked {TAKES_MISSING}" * is_marked
        yield f"In an IF, a missing value meets only conditions that say so{marked}."


def _totals(lines: Sequence[Line], units: ScoreUnits) -> str:
    columns: dict[str, list[str]] = {}
    for line in lines:
        columns.setdefault(describe_total(line.rules, units), []).append(line.head)
    return "; ".join(f"{total} in {listing(names)}" for total, names in columns.items())
