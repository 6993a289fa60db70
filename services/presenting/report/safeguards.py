"""The first page's points on where a policy departs from the safe defaults."""

from collections.abc import Iterator

import numpy as np

from rulegrove.services.data.derived import sources_of
from rulegrove.services.data.preparing.later_events import telling_names
from rulegrove.services.data.preparing.lender_opinion import describe_opinions, lender_opinions
from rulegrove.services.data.preparing.repeats import first_rows
from rulegrove.services.data.preparing.roles import protected_trait, tells_place
from rulegrove.services.policy.deciding.population_rule import POPULATION_RULE, refers_outsiders
from rulegrove.services.policy.deciding.safeguard_checks import (
    ELDERLY,
    age_penalties,
    rewarded_blanks,
    unproven_penalties,
)
from rulegrove.services.presenting.report.evidence import Evidence
from rulegrove.services.runtime.phrases import listing, quoted

REGULATION_B = (
    f"US Regulation B forbids a negative factor for the age of applicants of {ELDERLY} and over."
)
NOTABLE_SHARE = 0.01


def concerns(evidence: Evidence) -> Iterator[str]:
    for check in (
        _traits,
        _age,
        _leaks,
        _model,
        _opinions,
        _blanks,
        _categories,
        _population,
        _repeats,
    ):
        yield from check(evidence)


def _traits(evidence: Evidence) -> Iterator[str]:
    policy, table = evidence.policy, evidence.project.table
    if traits := [
        f"{quoted(c)} ({t})" for c in policy.all_columns if (t := protected_trait(table, c))
    ]:
        yield (
            f"The policy tests protected traits: {listing(traits)}. In most countries that is "
            "unlawful in lending, and by default they are kept out of rules."
        )
    tested = dict.fromkeys(policy.conditions)
    for knock_out in (k for k in policy.knock_outs if k.id != POPULATION_RULE):
        tested |= dict.fromkeys(column.name for column in knock_out.columns)
    if places := [quoted(name) for name in tested if tells_place(table, name)]:
        yield (
            f"The policy tests where someone lives: {listing(places)}. That can stand in for race "
            "or origin, and by default it is kept out of rules."
        )


def _age(evidence: Evidence) -> Iterator[str]:
    policy = evidence.policy
    for found in age_penalties(policy):
        who = f"Applicants of {ELDERLY} and over" if found.is_in_years else "Older applicants"
        size = abs(policy.units.points(found.loss)) if policy.is_points else 0
        effects = [f"lose up to {size:,.0f} points" if size else "score worse"] * (found.loss > 0)
        effects += [f"are stopped by {listing(found.knock_outs)}"] * bool(found.knock_outs)
        yield f"{who} {listing(effects)} for their age ({quoted(found.column)}). {REGULATION_B}"


def _leaks(evidence: Evidence) -> Iterator[str]:
    leaks = telling_names(evidence.policy.all_columns) | evidence.leaks
    if suspects := [f"{quoted(c)} ({leaks[c]})" for c in evidence.policy.all_columns if c in leaks]:
        yield (
            "The policy tests suspected leaks, which may be unknown at the decision and would "
            f"flatter every figure here: {listing(suspects)}."
        )


def _model(evidence: Evidence) -> Iterator[str]:
    """One from elsewhere is scored as it is, whatever it reads."""
    model, table = evidence.front.model, evidence.project.table
    if not model.kind.is_from_elsewhere:
        return
    opinions, doubts = lender_opinions(list(table.frame)), []
    for name in model.columns:
        if trait := protected_trait(table, name):
            doubts.append(f"{quoted(name)} ({trait}, which is protected)")
        elif tells_place(table, name):
            doubts.append(f"{quoted(name)} (where someone lives)")
        elif name in evidence.leaks or telling_names((name,)):
            doubts.append(f"{quoted(name)} (a suspected leak)")
        elif name in opinions and len(model.columns) > 1:
            doubts.append(f"{quoted(name)} (the lender's own opinion)")
    if doubts:
        yield (
            f"The model behind the rules reads {listing(doubts, most=8)}. Its scores "
            "rest on that, and the rules may follow it by way of other columns."
        )


def _opinions(evidence: Evidence) -> Iterator[str]:
    table, policy = evidence.project.table, evidence.policy
    tested = {*policy.conditions, *sources_of(table, policy.conditions)}
    if opinions := [name for name in lender_opinions(list(table.frame)) if name in tested]:
        yield describe_opinions(opinions)


def _blanks(evidence: Evidence) -> Iterator[str]:
    """The data may well show it, but an applicant could then gain by leaving a field empty."""
    policy = evidence.policy
    rewarded = [
        policy.dictionary.name(name)
        + (f" (by {abs(policy.units.points(gain)):,.0f} points)" if policy.is_points else "")
        for name, gain in rewarded_blanks(policy).items()
    ]
    if rewarded:
        yield (
            f"A blank scores better than the column's average in: {listing(rewarded, most=8)}. "
            "An applicant could gain by leaving it empty. Refer those who do, or build the rules "
            "again."
        )


def _categories(evidence: Evidence) -> Iterator[str]:
    for column, names in unproven_penalties(evidence.policy).items():
        yield (
            f"In {evidence.policy.dictionary.name(column)}, these categories count against an "
            "applicant by name, though their training loans are fewer than ten, or no riskier "
            f"than the rest: {listing([*map(quoted, names)], most=8)}."
        )


def _population(evidence: Evidence) -> Iterator[str]:
    dataset = evidence.front.dataset
    if not refers_outsiders(evidence.policy.knock_outs, dataset, evidence.project.table):
        where = dataset.settings.where
        yield (
            f"The rules were learnt only where {where}, but the policy can approve other "
            "applicants too, of whom nothing is known."
        )


def _repeats(evidence: Evidence) -> Iterator[str]:
    dataset = evidence.front.dataset
    if not dataset.test_rows.size or dataset.weights_are_counts:
        return
    firsts = first_rows(evidence.project.table, dataset.settings)
    seen = np.isin(firsts[dataset.test_rows], firsts[dataset.development_rows]).mean()
    if seen >= NOTABLE_SHARE:
        yield (
            f"{seen:.0%} of the test rows repeat a training row or its applicant, which can make "
            "the test figures look too good."
        )
