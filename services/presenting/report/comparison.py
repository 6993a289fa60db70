"""The report's comparison with other candidates and with existing scores."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from rulegrove.models.errors import InputError
from rulegrove.services.presenting.comparison import (
    METHOD,
    comparison_fields,
    describe_equal_approval,
    describe_swap,
    describe_verdict,
)
from rulegrove.services.presenting.decisions import swap_fields
from rulegrove.services.presenting.report import blocks
from rulegrove.services.presenting.report.charts import BLUE, ORANGE, Axis, Series, plot
from rulegrove.services.presenting.report.evidence import Evidence
from rulegrove.services.presenting.rivals import describe_rivals
from rulegrove.services.validation.comparing.comparison import MIN_PLOTTED_SHARE

LONGEST_LEGEND = 20


def comparison(evidence: Evidence) -> Iterator[blocks.Block]:
    if (found := evidence.comparison) is None:
        return
    if isinstance(found, InputError):
        yield blocks.Text(str(found))
        return
    verdict = f"{describe_verdict(found)} {describe_equal_approval(found)}"
    if rivals := evidence.monitoring.rivals if evidence.monitoring else ():
        yield blocks.Text(describe_rivals(rivals))
        verdict = f"In development: {verdict}"
    yield blocks.Text(verdict)
    yield from map(blocks.warning, found.cautions)
    yield comparison_fields(found)
    approval, roc = [], []
    for entrant, colour in ((found.challenger, BLUE), (found.reference, ORANGE)):
        name, curves = entrant.name[:LONGEST_LEGEND], entrant.curves
        shares, rates = np.array([curves.approve_share, curves.bad_rate])
        shown = shares >= MIN_PLOTTED_SHARE
        approval.append(Series(name, shares[shown], rates[shown], colour))
        roc.append(Series(name, curves.goods_declined, curves.bads_declined, colour))
    titles = ("Approved", "Bad rate of approved", "Goods declined", "Bads declined")
    approved, rate, goods, bads = (Axis(title, is_share=True) for title in titles)
    yield blocks.Charts(
        [
            plot("Bad rate by approval", approved, rate, approval),
            plot("ROC curve", goods, bads, roc),
        ]
    )
    yield blocks.subheading(describe_swap(found))
    yield swap_fields(found.swaps)
    yield blocks.small(" ".join(chain(found.notes, [METHOD])))
