"""The first page: which policy this is, what it does, the verdict on it, and who signs."""

import math
from collections.abc import Iterator
from itertools import accumulate

import pandas as pd

from rulegrove.models.metrics import Rows
from rulegrove.services.policy.adjusting.curves import decision_groups
from rulegrove.services.policy.deciding.knock_outs import in_force
from rulegrove.services.policy.exporting.stamp import stamp_of
from rulegrove.services.presenting.cards import Card
from rulegrove.services.presenting.policy import describe_outcome, policy_summary
from rulegrove.services.presenting.report.blocks import (
    Block,
    Bullets,
    Facts,
    Form,
    Headlines,
    Text,
    subheading,
)
from rulegrove.services.presenting.report.evidence import Evidence
from rulegrove.services.presenting.report.monitoring import live_verdict
from rulegrove.services.presenting.report.standing import standing
from rulegrove.services.presenting.report.verdict import concerns
from rulegrove.services.presenting.report.vintages import (
    describe_dates,
    describe_split,
    sample_dates,
)
from rulegrove.services.presenting.workbook.sheets import SIGNERS
from rulegrove.services.runtime.phrases import counted, figure, percent

MAX_LINES_OF_TERMS = 5
# What the first page has left for the policy's terms and the points for attention.
SPARE_LINES, LETTERS_PER_LINE = 14, 100
LINES_OF_LIVE_VERDICT, LINES_OF_INCUMBENT = 3, 3


def opening(evidence: Evidence) -> Iterator[Block]:
    if evidence.monitoring:  # How the policy does now outweighs how it did in development.
        yield live_verdict(evidence.monitoring.verdict)
    yield subheading("The policy")
    if (counts := evidence.counts) and (sample := evidence.sample):
        groups = decision_groups(counts, evidence.policy.cutoffs)
        yield Text(describe_outcome(groups, counts.bad_rate, sample.part))
    yield Bullets(_terms(evidence))
    yield Facts(list(_identity(evidence).items()))
    yield subheading("The verdict")
    first, further = _split_concerns(evidence)
    yield _development_verdict(evidence, len(first) + len(further))
    yield Headlines([Card(*headline) for headline in _headlines(evidence)])
    yield from standing(evidence)
    if first:
        yield subheading("Points for attention")
        yield Bullets(
            [*first, *[f"{len(further)} more follow the rule sheet."] * bool(further)], "warning"
        )
    yield subheading("Sign-off")
    yield Form(("Role", "Name", "Decision", "Date", "Signature"), SIGNERS)


def further_concerns(evidence: Evidence) -> Iterator[Block]:
    if further := _split_concerns(evidence)[1]:
        yield Bullets(further, "warning")


def _terms(evidence: Evidence) -> list[str]:
    terms, n_knock_outs = (
        policy_summary(evidence.project),
        len(in_force(evidence.policy.knock_outs)),
    )
    if not n_knock_outs or sum(map(_count_lines, terms)) <= MAX_LINES_OF_TERMS:
        return terms
    return [f"{counted(n_knock_outs, 'knock-out')}: see the rule sheet.", *terms[n_knock_outs:]]


def _split_concerns(evidence: Evidence) -> tuple[list[str], list[str]]:
    """The weightiest, which leave the first page room for the sign-off, and the others."""
    found = list(concerns(evidence))
    room = SPARE_LINES - sum(map(_count_lines, _terms(evidence)))
    room -= LINES_OF_LIVE_VERDICT * bool(evidence.monitoring)
    room -= LINES_OF_INCUMBENT * bool(evidence.comparison)
    n_first = max(sum(used <= room for used in accumulate(map(_count_lines, found))), 1)
    return found[:n_first], found[n_first:]


def _count_lines(text: str) -> int:
    return math.ceil(len(text) / LETTERS_PER_LINE)


def _identity(evidence: Evidence) -> dict[str, str]:
    policy, stamp = evidence.project.policy, stamp_of(evidence.policy)
    version = stamp.version_title
    facts = {
        "Owner": (policy and policy.owner) or "not named",
        "Policy version": f"{version}, last changed {stamp.changed}" if stamp.changed else version,
        "Fingerprint, as in exports": stamp.fingerprint,
    }
    if dates := list(sample_dates(evidence).values()):
        facts["Sample dates"] = f"{describe_dates(pd.concat(dates))}, by {dates[0].name}"
    facts["Test rows"] = describe_split(evidence)
    return facts


def _development_verdict(evidence: Evidence, n_concerns: int) -> Text:
    test = evidence.metrics.get(Rows.TEST)
    if test is None or math.isnan(test.auc_interval[0]):
        return Text("In development: not tested. There are too few test rows, or none.", "neutral")
    gini, low, high = (figure(2 * area - 1, 2) for area in test.auc_interval)
    measured = f"Gini is {gini} on the test rows (95% interval {low} to {high})."
    if test.auc_interval[1] <= 0.5:
        return Text(
            f"In development: the score is not clearly better than chance. {measured}", "alert"
        )
    text = (
        f"In development: the score tells bad loans from good on rows it has not seen. {measured}"
    )
    if n_concerns:
        return Text(
            f"{text} Weigh the {counted(n_concerns, 'point')} for attention before signing.",
            "neutral",
        )
    return Text(f"{text} No check raised a point for attention.", "good")


def _headlines(evidence: Evidence) -> Iterator[tuple[str, str, str]]:
    policy = evidence.policy
    title = "Points rules" if policy.is_points else "Voting rules"
    yield title, str(len(policy.rules)), counted(policy.rule_set.n_conditions, "condition")
    if not evidence.metrics:
        return
    part, metrics = list(evidence.metrics.items())[-1]
    found = metrics.classification
    yield "Gini", figure(found.gini), f"KS {figure(found.ks)}"
    yield "AUC", figure(found.auc), f"model {figure(metrics.forest_auc)}"
    if evidence.counts is not None:
        approved = decision_groups(evidence.counts, policy.cutoffs)[0]
        yield "Approved", percent(approved.share), f"{percent(approved.bad_rate)} of them bad"
    is_weighted = evidence.front.dataset.weights is not None
    yield "Measured on", f"{found.confusion.rows:,}", part.phrase + ", weighted" * is_weighted
