"""Mined rules: their front, their record, and whether they beat moving the cut-off."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rulegrove.models.arrays import Mask
from rulegrove.models.metrics import Rows
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.mining import MiningRequest
from rulegrove.models.project import Project
from rulegrove.services.policy.adjusting.curves import Group, amount_column
from rulegrove.services.policy.adjusting.editing import policy_of
from rulegrove.services.policy.deciding.knock_outs import describe_knock_out
from rulegrove.services.policy.mining.mine import Mining
from rulegrove.services.policy.mining.record import Bench, Record, benches
from rulegrove.services.policy.monitoring.periods import date_column, group_months, months_of
from rulegrove.services.presenting.fields import Field, Fields, interval, ratio
from rulegrove.services.runtime.phrases import NO_FIGURE, counted, percent, whole

MAX_PERIODS = 10
MIN_PERIOD_MATCHES = 30  # That all rules together are expected to have in a period.
ADDS_TIP = "Bad loans that this rule stops and no other of these rules does."
LIFT_TIP = "Its bad rate over that of all the rows that were searched."
ESTIMATE_TIP = (
    "For new rows. Rules picked from many flatter themselves, so their lead over the average is "
    "cut by as much as it shrank when the search was repeated on four fifths of the rows."
)
NET_TIP = "The loss on the bad loans that are stopped, less the margin of the good ones."
GROSS_TIP = "What was lent to the bad loans that are stopped, with nothing taken as recovered."


@dataclass(frozen=True, slots=True)
class FrontPoint:
    """On the training rows. What is found is a share of all that was sought."""

    rules: int
    share: float
    bad_rate: float  # Estimated, as is the next.
    found: float
    found_by_cutoff: float


@dataclass(frozen=True, eq=False)
class MinedView:
    """One set of mined rules, measured under the policy as it would be without them."""

    project: Project
    request: MiningRequest
    knock_outs: Sequence[KnockOut]
    benches: dict[Rows, Bench]
    records: dict[Rows, Record]  # On the training rows, and on any test rows.

    @classmethod
    def of(cls, project: Project, mining: Mining, chosen: int) -> "MinedView":
        knock_outs = [rule.knock_out for rule in mining.sets[chosen]]
        return cls.measured(project, mining.request, knock_outs, mining.retained)

    @classmethod
    def measured(
        cls, project: Project, request: MiningRequest, rules: Sequence[KnockOut], retained: float
    ) -> "MinedView":
        request = request if amount_column(project) else replace(request, aim="bad")
        names = {knock_out.formula: knock_out.id for knock_out in policy_of(project).knock_outs}
        rules = [replace(rule, id=names.get(rule.formula, rule.id)) for rule in rules]
        found = benches(project, request, [rule.formula for rule in rules])
        parts = (part for part in (Rows.TRAINING, Rows.TEST) if part in found)
        records: dict[Rows, Record] = {part: found[part].record(rules, retained) for part in parts}
        return cls(project, request, rules, found, records)

    @property
    def fairest(self) -> Record:
        return self.records.get(Rows.TEST) or self.records[Rows.TRAINING]

    def sentences(self) -> list[str]:
        found = [_describe_mined(self.request, self.fairest)]
        found.append(_describe_against_cutoff(self.project, self.request, self.fairest))
        if self.request.seeks_safest:
            found.append(_describe_review(self.benches[Rows.ALL]))
        return found

    def fields(self, record: Record) -> Fields:
        return _mined_fields(self.project, self.request, self.knock_outs, record)

    def period_fields(self) -> Fields:
        return _period_fields(self.project, self.knock_outs, self.benches[Rows.ALL])


def describe_nothing_found(request: MiningRequest) -> str:
    side = "safer" if request.seeks_safest else "riskier"
    return (
        f"No rule within the budget marks out rows that are {side} beyond chance. A larger "
        "budget, or more rows, may show some."
    )


def sought_title(request: MiningRequest) -> str:
    if request.seeks_safest:
        return "Good loans found"
    return "Loss stopped" if request.aim == "loss" else "Bad loans stopped"


def front_points(mining: Mining, view: MinedView) -> list[FrontPoint]:
    points, kept, training = [], mining.retained, view.benches[Rows.TRAINING]
    for rules in mining.sets:
        record = training.record([rule.knock_out for rule in rules], kept)
        among, together = record.among, record.together
        found, by_cutoff = (_found(own, among, mining.request) for own in (together, record.cutoff))
        bad_rate = among.bad_rate + kept * (together.bad_rate - among.bad_rate)
        found *= record.expected
        points.append(FrontPoint(len(rules), together.share, bad_rate, found, by_cutoff))
    return points


def _found(group: Group, among: Group, request: MiningRequest) -> float:
    if request.aim == "loss":
        return group.bad_amount / among.bad_amount if among.bad_amount else math.nan
    own, overall = (abs(request.seeks_safest - one.bad_rate) for one in (group, among))
    return group.share * own / overall if overall and group.known else 0.0


def front_fields(points: Sequence[FrontPoint], request: MiningRequest) -> Fields:
    title = sought_title(request)
    return [
        Field("Set", range(1, len(points) + 1)),
        Field("Rules", [point.rules for point in points]),
        Field("Share of rows", [point.share for point in points], percent),
        Field("Bad rate,\nestimated", [p.bad_rate for p in points], percent, ESTIMATE_TIP),
        Field(f"{title},\nestimated", [p.found for p in points], percent, ESTIMATE_TIP),
        Field("By the\ncut-off", [point.found_by_cutoff for point in points], percent),
    ]


def _mined_fields(
    project: Project, request: MiningRequest, knock_outs: Sequence[KnockOut], record: Record
) -> Fields:
    """A line for each rule, one for all together, and one for the cut-off."""
    groups, among = [*record.rules, record.together, record.cutoff], record.among
    texts = [describe_knock_out(knock_out, project.dictionary) for knock_out in knock_outs]
    moved = "Loosening" if request.seeks_safest else "Tightening"
    texts += ["Any of these rules", f"{moved} the cut-off by as many rows"]
    if record.cutoff_by_amount:
        groups.append(record.cutoff_by_amount)
        texts.append(f"{moved} the cut-off by as much lending")
    names = [*(knock_out.id for knock_out in knock_outs), "All", "Cut-off", "Cut-off"]
    adds = [
        abs(request.seeks_safest - group.bad_rate) * group.loans
        if group.loans
        else abs(request.seeks_safest * group.known - group.bad)
        for group in record.added
    ]
    adds_tip = ADDS_TIP.replace("Bad", "Good").replace("stops", "finds")
    lifts = [group.bad_rate / among.bad_rate if among.bad else math.nan for group in groups]
    fields = [
        Field("Rule", names[: len(groups)], id="rule"),
        Field("IF", texts, id="conditions", wraps=True),
        Field("Rows", [group.rows for group in groups], whole, id="rows"),
        Field("Share", [group.share for group in groups], percent, id="share"),
        Field("Bad\nrate", [group.bad_rate for group in groups], percent, id="bad_rate"),
        Field("95%\ninterval", [interval(group.bad_rate_interval, 0) for group in groups]),
        Field("Lift", lifts, ratio, LIFT_TIP, id="lift"),
        Field(
            "Adds\ngood loans" if request.seeks_safest else "Adds\nbad loans",
            [*adds, *[math.nan] * (len(groups) - len(adds))],
            lambda count: "" if math.isnan(count) else f"{count:,.0f}",
            adds_tip if request.seeks_safest else ADDS_TIP,
        ),
    ]
    if math.isnan(among.amount) or request.seeks_safest:
        return fields
    is_net = policy_of(project).economics is not None
    saved = [money_saved(group, project) for group in groups]
    title, tip = ("Money\nsaved", NET_TIP) if is_net else ("Loss\nstopped", GROSS_TIP)
    return [*fields, Field(title, saved, "{:z,.0f}".format, tip, id="saved")]


def money_saved(group: Group, project: Project) -> float:
    """Without a margin and a loss given default, the whole amount of the bad loans."""
    if (terms := policy_of(project).economics) is None:
        return group.bad_amount
    good_amount = group.amount - group.bad_amount
    return terms.loss_given_default * group.bad_amount - terms.margin * good_amount


def _period_fields(project: Project, knock_outs: Sequence[KnockOut], everyone: Bench) -> Fields:
    """Each rule's bad rate by period, over its rows there. Empty without a date."""
    if (name := date_column(project)) is None:
        return []
    sample, dataset = everyone.sample, policy_of(project).front.dataset
    fired = everyone.fired(knock_outs)
    any_fired = np.asarray(fired.any(axis=0))
    is_test, months = np.isin(sample.rows, dataset.test_rows), months_of(sample.values(name))
    is_used = (is_test | np.isin(sample.rows, dataset.development_rows)) & everyone.among
    min_rows = int(MIN_PERIOD_MATCHES / max(any_fired[is_used].mean(), 1e-3))
    is_out_of_time = dataset.settings.split == "date"
    names, masks = list[str](), []
    for part in (is_used & ~is_test, is_used & is_test) if is_out_of_time else (is_used,):
        if part.any():
            periods = group_months(months[part], min_cases=min_rows, max_periods=MAX_PERIODS)[1]
            codes = np.full(len(sample), -1)
            codes[part] = periods.codes
            remark = " (test)" * bool(is_test[part].all())
            names += [f"{period}{remark}" for period in periods.categories]
            masks += [codes == code for code in range(len(periods.categories))]

    def rates(title: str, rows: Mask) -> Field:
        groups = [everyone.group(mask & rows) for mask in masks]
        cells = [f"{percent(g.bad_rate, 0)} of {g.rows:,}" if g.rows else NO_FIGURE for g in groups]
        return Field(title, cells, tip="The bad rate, and the rows.")

    own = [rates(knock_out.id, rows) for knock_out, rows in zip(knock_outs, fired, strict=True)]
    together = rates("Any rule", any_fired)
    return [
        Field("Period", names, tip="Training and test rows together, unless marked."),
        rates("All rows searched", is_used),
        *own,
        together,
    ]


def _describe_mined(request: MiningRequest, record: Record) -> str:
    together, among = record.together, record.among
    verb, already = ("find", 0) if request.seeks_safest else ("stop", record.declined_already)
    return (
        f"Of the {among.rows:,} {record.part.noun}{request.population}, "
        f"{counted(len(record.rules), 'rule')} {verb}{'s' * (len(record.rules) == 1)} "
        f"{percent(together.share)}, with a bad rate of {percent(together.bad_rate)} against "
        f"{percent(among.bad_rate)} in all."
    ) + f" The policy declines {already:,} of these {together.rows:,} already." * bool(already)


def better_of(record: Record) -> str:
    """An id: rules, cutoff, or unclear."""
    if abs(record.lead) <= record.lead_margin + 1e-9:
        return "unclear"
    return "rules" if record.lead > 0 else "cutoff"


def _describe_against_cutoff(project: Project, request: MiningRequest, record: Record) -> str:
    rules, cutoff = record.together, record.cutoff
    moving = "loosening the cut-off" if request.seeks_safest else "tightening the cut-off"
    verdict = {
        "rules": f"The rules are better than {moving} by as many rows",
        "cutoff": f"{moving.capitalize()} by as many rows is better than the rules",
        "unclear": f"The data cannot tell the rules from {moving} by as many rows",
    }[better_of(record)]
    if (by_amount := record.cutoff_by_amount) is None:
        own, other = (percent(_found(group, record.among, request)) for group in (rules, cutoff))
        verb, loans = ("find", "good") if request.seeks_safest else ("stop", "bad")
        text = f"{verdict}: the rules {verb} {own} of the {loans} loans, and the cut-off {other}."
    else:
        own, other, third = (f"{money_saved(g, project):z,.0f}" for g in (rules, cutoff, by_amount))
        gain = f"save {own}" if policy_of(project).economics else f"stop {own} of loss"
        does_more = money_saved(by_amount, project) > money_saved(rules, project)
        text = (
            f"{verdict}: the rules {gain}, and the cut-off {other}. "
            f"{'But at' if does_more else 'At'} equal lending given up, {rules.amount:,.0f}, the "
            f"cut-off does {'more' if does_more else 'no more'}: {third}, from "
            f"{percent(by_amount.share)} of the rows."
        )
    if record.part is Rows.TRAINING:
        text += " There are no test rows, so the verdict allows for the rules' optimism."
    if (
        not request.seeks_safest
        and policy_of(project).economics
        and money_saved(rules, project) < 0
    ):
        text += " At your margin, these rules lose more on good loans than they save on bad ones."
    return text


def _describe_review(everyone: Bench) -> str:
    """For the safest of the declined."""
    declined = everyone.group(everyone.among)
    known = f" Only {declined.known:,} of these {declined.rows:,} rows have one."
    return (
        "This is a list to review. Few declined applicants ever have an outcome, and those who got "
        "a loan all the same may be safer than the rest."
    ) + known * (declined.known < declined.rows)
