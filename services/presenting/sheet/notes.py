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
    if any(block.is_counted for block in blocks):
        yield "In bands of whole numbers, a fraction is rounded up and a negative scores as 0 does."
    if terms := [
        f"{units.points(term.slope):+.4g} × {dictionary.name(term.column)}"
        for term in units.rule_set.linear_terms
    ]:
        yield f"Also added, with extreme values clipped: {listing(terms)}."
    if off := [rule.id for rule in units.rule_set.rules if not rule.enabled]:
        yield f"Switched off, and not counted here: {listing(off)}."


def marked_band(block: Block, units: ScoreUnits) -> Line | None:
    """The band that an unseen missing value scores as, unless that is simply the riskiest."""
    if (missing := block.unseen_missing) is None or _is_riskiest(missing, block, units):
        return None
    total = describe_total(missing.rules, units)
    return next((band for band in block.lines if describe_total(band.rules, units) == total), None)


def _is_riskiest(line: Line, block: Block, units: ScoreUnits) -> bool:
    riskiest = max(block.lines, key=lambda band: net_effect(band.rules, units.rule_set))
    is_alike = describe_total(line.rules, units) == describe_total(riskiest.rules, units)
    return is_alike and units.rule_set.decides


def _on_missing_bands(blocks: Sequence[Block], units: ScoreUnits) -> Iterator[str]:
    unseen = [(block.unseen_missing, block) for block in blocks if block.unseen_missing]
    unusual = [(line, block) for line, block in unseen if not _is_riskiest(line, block, units)]
    unmarked = [line for line, block in unusual if marked_band(block, units) is None]
    scores = [f"gets {_totals(unmarked, units)}"] if unmarked else []
    scores += [f"scores as the band marked {TAKES_MISSING}"] * (len(unusual) > len(unmarked))
    scores += ["scores as the column's riskiest band"] * (len(unseen) > len(unusual))
    if scores:
        yield (
            "Where a column has no line for missing values, training had none. "
            f"Such a value {', and otherwise '.join(scores)}."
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
