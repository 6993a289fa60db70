"""For the first page: the policy against the incumbent, and the money."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.search.comparison import Comparison, Source
from rulegrove.services.policy.adjusting.curves import (
    ApprovalCurve,
    amount_column,
    approval_curve,
    policy_counts,
    score_counts,
)
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.policy.deciding.score_units import describe_economics
from rulegrove.services.presenting.comparison import describe_verdict
from rulegrove.services.presenting.fields import Field, Fields
from rulegrove.services.presenting.policy import describe_profit
from rulegrove.services.presenting.report.blocks import Block, Text, small, subheading
from rulegrove.services.presenting.report.evidence import Evidence
from rulegrove.services.runtime.phrases import percent, quoted, whole
from rulegrove.services.validation.comparing.comparison import compare_candidates
from rulegrove.services.validation.comparing.entrants import line_up, plan_of

NO_INCUMBENT = "No existing score was named as the incumbent."
NO_ECONOMICS = "No margin or loss given default is set, so profit is not shown."

Strategies = dict[str, tuple[ApprovalCurve, float]]  # By name, with the share that each approves.


def standing(evidence: Evidence) -> Iterator[Block]:
    comparison, sample = _against_incumbent(evidence), evidence.sample
    economics = evidence.project.policy and evidence.project.policy.economics
    money = describe_economics(economics) if economics else NO_ECONOMICS
    if comparison is None and not (sample and (economics or amount_column(evidence.project))):
        if sample:
            yield small(f"{NO_INCUMBENT} {money}")
        return
    yield subheading("Against the incumbent, and the money" if comparison else "The money")
    if comparison:
        yield Text(describe_verdict(comparison))
    if sample is None:
        return
    strategies, rows = _strategies(evidence, sample, comparison)
    yield _strategy_fields(strategies, evidence)
    yield small(" ".join([f"On the {rows}.", money, *[NO_INCUMBENT] * (comparison is None)]))


def _against_incumbent(evidence: Evidence) -> Comparison | None:
    """Of the policy itself, whichever challenger the Compare page shows."""
    project, found = evidence.project, evidence.comparison
    if not isinstance(found, Comparison):
        return None
    if plan_of(project).challenger and len(project.table):
        plan = replace(plan_of(project), challenger=None)
        try:
            found = compare_candidates(
                replace(project, comparison=plan), evidence.progress
            ).comparison
        except InputError:
            return None
    is_policy = found.challenger.key.source is (Source.POLICY if project.policy else Source.CHOSEN)
    return found if is_policy and found.reference.key.source is Source.EXISTING_SCORE else None


def _strategies(
    evidence: Evidence, sample: Sample, comparison: Comparison | None
) -> tuple[Strategies, str]:
    """Also which rows they were measured on."""
    policy, amount, rival = evidence.policy, amount_column(evidence.project), None
    rows = f"{len(sample):,} {sample.part.phrase}"
    if comparison:
        entrants = line_up(evidence.project, evidence.progress).entrants
        rival = next(one.scores for one in entrants if one.key == comparison.reference.key)
        if not (is_scored := ~np.isnan(rival)).all():
            sample, rival = _among(sample, is_scored), rival[is_scored]
            rows = f"{len(sample):,} {sample.part.phrase} that have both scores"
    curve = approval_curve(policy_counts(policy, sample, amount))
    approved = curve.rate_at(policy.cutoffs.refer_above)
    strategies = {"This policy": (curve, approved)}
    if comparison and rival is not None:
        name = f"{quoted(comparison.reference.name)} alone, approving as many"
        strategies[name] = approval_curve(score_counts(rival, sample, amount)), approved
    everyone = approval_curve(score_counts(np.zeros(len(sample)), sample, amount))
    return strategies | {"Approving all": (everyone, 1.0)}, rows


def _among(sample: Sample, kept: Mask) -> Sample:
    weights = None if sample.weights is None else sample.weights[kept]
    rows, outcome = sample.rows[kept], sample.outcome[kept]
    return replace(sample, rows=rows, outcome=outcome, weights=weights, _matched={})


def _strategy_fields(strategies: Strategies, evidence: Evidence) -> Fields:
    curves, shares = zip(*strategies.values(), strict=True)

    def at_shares(totals: list[Numbers]) -> Numbers:
        """Rows that tie at the cut-off are approved in proportion."""
        return np.array(
            [
                np.interp(share, np.append(0, curve.approval_rate), np.append(0, total))
                for curve, share, total in zip(curves, shares, totals, strict=True)
            ]
        )

    bads = at_shares([np.nan_to_num(curve.bad_rate) * curve.approval_rate for curve in curves])
    rates = [bad / share if share else np.nan for bad, share in zip(bads, shares, strict=True)]
    fields = [
        Field("", list(strategies), wraps=True),
        Field("Approved", shares, percent),
        Field("Their bad rate", rates, percent),
    ]
    if has_amounts := amount_column(evidence.project) is not None:
        to_good, to_bad = (at_shares([curve.lent[side] for curve in curves]) for side in (0, 1))
        fields += [Field("Lent", to_good + to_bad, whole), Field("To bad loans", to_bad, whole)]
    if economics := evidence.project.policy and evidence.project.policy.economics:
        profits = at_shares([curve.profit(economics) for curve in curves])
        fields.append(Field("Expected profit", profits, lambda p: describe_profit(p, has_amounts)))
    return fields
