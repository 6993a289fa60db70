"""The live record and a proposed update, as text and as JSON."""

from dataclasses import asdict
from typing import Any

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.policy.monitoring import Monitoring, Period, Rival, State, Verdict
from rulegrove.services.cli.output import print_fields
from rulegrove.services.cli.policy_views import plain_grade
from rulegrove.services.policy.monitoring.periods import MIN_CASES
from rulegrove.services.policy.monitoring.recalibration import Recalibration
from rulegrove.services.policy.monitoring.trials import Trial
from rulegrove.services.policy.monitoring.update import Proposal
from rulegrove.services.presenting import recalibration
from rulegrove.services.presenting.grades import describe_grade_tests, live_grade_fields
from rulegrove.services.presenting.history import difference_fields
from rulegrove.services.presenting.monitoring import (
    STATE_NAMES,
    describe_decay,
    drift_fields,
    finding_fields,
    live_decision_fields,
    live_rule_fields,
    notable_columns,
    period_fields,
)
from rulegrove.services.presenting.rivals import describe_rivals, rival_fields
from rulegrove.services.presenting.rules import name_field
from rulegrove.services.presenting.updates import describe_update, trial_cards


def plain_record(record: Monitoring) -> dict[str, object]:
    def metrics(period: Period) -> dict[str, object]:
        names = ("name", "cases", "known", "bad", "auc", "psi", "gini", "bad_rate")
        plain = {n: getattr(period, n) for n in (*names, "expected_bad_rate", "approval_rate")}
        return plain | {
            "enough_cases": period.cases >= MIN_CASES,
            "mature_share": period.mature_share,
        }

    def rule_metrics(period: Period, position: int) -> dict[str, object]:
        found = period.records[position]
        shares = {"precision": found.precision, "coverage": period.coverage[position]}
        return {"hits": found.matched, "correct": found.correct, **shares}

    rules = [
        {
            "id": rule.id,
            "enabled": rule.enabled,
            "training": rule_metrics(record.training, position),
            "live": rule_metrics(record.total, position),
            "periods": [rule_metrics(period, position) for period in record.periods],
            "decayed": record.decayed.get(rule.id),
            "state": record.state_of(rule.id).name.lower(),
        }
        for position, rule in enumerate(record.rules)
    ]
    periods = [metrics(period) for period in record.periods]
    return {
        "live": metrics(record.total),
        "periods": periods,
        "rules": rules,
        "notes": record.notes,
        "by": record.grouping,
        "verdict": _plain_verdict(record.verdict),
        "rivals": list(map(plain_rival, record.rivals)),
        "window": record.window,
        "grades": [
            plain_grade(live) | {"training_share": training.share}
            for training, live in zip(record.training_grades, record.grades, strict=True)
        ],
    }


def plain_rival(rival: Rival) -> dict[str, object]:
    return {
        "name": rival.name,
        "cases": rival.cases,
        "gini": rival.gini,
        "policy_gini": rival.policy_gini,
        "lead": rival.lead[0],
        "lead_interval": rival.lead[1:],
        "development_lead": rival.development_lead,
        "better": rival.is_better,
    }


def plain_update(proposal: Proposal) -> dict[str, object]:
    return {
        "verdict": describe_update(proposal.trials),
        "trials": [_plain_trial(trial) for trial in proposal.trials],
        "changes": [asdict(difference) for difference in proposal.differences],
        "notes": proposal.notes,
    }


def plain_recalibration(found: Recalibration, is_accepted: bool) -> dict[str, object]:
    return {
        "points": found.edit.points,
        "cases": found.edit.cases,
        "bad_rate": found.bad_rate,
        "bad_rate_interval": found.bad_rate_interval,
        "predicted": found.predicted,
        "beyond_chance": found.is_clear,
        "approved_bad_rates": found.approved_bad_rates,
        "approvals": found.effects,
        "notes": found.notes,
        "accepted": is_accepted and bool(found.edit.points),
    }


def print_recalibration(found: Recalibration, is_accepted: bool) -> None:
    print("", recalibration.describe_approvals(found), sep="\n")
    if found.edit.points:
        print_fields(recalibration.effect_fields(found))
    print("", recalibration.describe_recalibration(found), *found.notes, sep="\n")
    if found.edit.points:
        print(recalibration.WHAT_STAYS)
        print("Saved as a new version." if is_accepted else "Nothing changed. --accept takes it.")


def _plain_trial(trial: Trial) -> dict[str, object]:
    plain = {"name": trial.part.phrase} | asdict(trial)
    del plain["part"]
    return plain | {"better": trial.is_better, "worse": trial.is_worse}


def _plain_verdict(verdict: Verdict) -> dict[str, object]:
    def with_named_states(pairs: list[tuple[str, Any]]) -> dict[str, object]:
        return {name: v.name.lower() if isinstance(v, State) else v for name, v in pairs}

    return asdict(verdict, dict_factory=with_named_states)


def print_update(proposal: Proposal, is_accepted: bool) -> None:
    print("", describe_update(proposal.trials), "", sep="\n")
    for card in (card for trial in proposal.trials for card in trial_cards(trial)):
        print(f"{card.title}: {card.value}" + f"; {card.detail}" * bool(card.detail))
    if proposal.differences:
        print()
        print_fields(difference_fields(proposal.differences))
    print("", *proposal.notes, sep="\n")
    if not proposal.differences:
        print("The search found nothing to change.")
    else:
        print("Saved as a new version." if is_accepted else "Nothing changed. --accept takes it.")


def print_record(record: Monitoring, dictionary: Dictionary) -> None:
    verdict = record.verdict
    lines = [f"{STATE_NAMES[verdict.state]}: {verdict.headline}", describe_rivals(record.rivals)]
    lines += [describe_grade_tests(record.grades)] * bool(record.grades)
    print(*filter(None, lines), *verdict.warnings, sep="\n")
    tables = [finding_fields(verdict.findings), live_decision_fields(verdict.decisions)]
    tables += [live_grade_fields(record.training_grades, record.grades)] * bool(record.grades)
    tables += [rival_fields(record.rivals)] * bool(record.rivals)
    tables.append(drift_fields(notable_columns(verdict), dictionary))
    names = [name_field(record.rules)]
    for fields in (*tables, period_fields(record), names + live_rule_fields(record)):
        print()
        print_fields(fields)
    print("", *describe_decay(record).values(), *record.notes, sep="\n")
