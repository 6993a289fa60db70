"""The live record and a proposed update, as text and as JSON."""

from dataclasses import asdict
from typing import Any

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.policy.monitoring import Monitoring, Period, State, Verdict
from rulegrove.services.cli.output import print_table
from rulegrove.services.policy.monitoring.periods import MIN_CASES
from rulegrove.services.policy.monitoring.tables import decision_table, drift_table, period_table
from rulegrove.services.policy.monitoring.trials import Trial, describe_gain, describe_update
from rulegrove.services.policy.monitoring.update import Proposal
from rulegrove.services.policy.monitoring.wording import STATE_NAMES
from rulegrove.services.runtime.phrases import figure, percent


def plain_record(record: Monitoring) -> dict[str, object]:
    def metrics(period: Period) -> dict[str, object]:
        names = ("name", "cases", "known", "bad", "auc", "psi", "gini", "bad_rate")
        plain = {n: getattr(period, n) for n in (*names, "expected_bad_rate", "approval_rate")}
        return plain | {"enough_cases": period.cases >= MIN_CASES}

    def rule_metrics(period: Period, position: int) -> dict[str, object]:
        own = period.records[position]
        shares = {"precision": own.precision, "coverage": period.coverage[position]}
        return {"hits": own.matched, "correct": own.correct, **shares}

    rules = [
        {
            "id": rule.id,
            "enabled": rule.enabled,
            "training": rule_metrics(record.training, position),
            "live": rule_metrics(record.total, position),
            "periods": [rule_metrics(period, position) for period in record.periods],
            "decayed": record.decayed.get(rule.id),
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
        "verdict": record.verdict and _plain_verdict(record.verdict),
    }


def plain_update(proposal: Proposal) -> dict[str, object]:
    return {
        "verdict": describe_update(proposal.trials),
        "trials": [_plain_trial(trial) for trial in proposal.trials],
        "changes": [asdict(difference) for difference in proposal.differences],
        "notes": proposal.notes,
    }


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
    print_table(
        ("On", "Gini", "Approved", "Bad rate of the approved", "Change in Gini"),
        [
            (
                f"{trial.rows:,} {trial.part.phrase}",
                " -> ".join(map(figure, trial.ginis)),
                " -> ".join(map(percent, trial.approval_rates)),
                " -> ".join(map(percent, trial.approved_bad_rates)),
                describe_gain(trial),
            )
            for trial in proposal.trials
        ],
    )
    print()
    for difference in proposal.differences:
        print("  ".join(filter(None, asdict(difference).values())))
    print("", *proposal.notes, sep="\n")
    if not proposal.differences:
        print("The search found nothing to change.")
    else:
        print("Saved as a new version." if is_accepted else "Nothing changed. --accept takes it.")


def print_record(record: Monitoring, dictionary: Dictionary) -> None:
    if verdict := record.verdict:
        print(f"{STATE_NAMES[verdict.state]}: {verdict.headline}", *verdict.warnings, "", sep="\n")
        for finding in verdict.findings:
            print(f"  {STATE_NAMES[finding.state]:<12} {finding.text}")
        for table in (decision_table(verdict), drift_table(verdict, dictionary)):
            print()
            print_table(*table)
        print()
    print_table(*period_table(record))
    print()
    total = record.total
    metrics = zip(record.rules, record.training.records, total.records, total.coverage, strict=True)
    print_table(
        ("Rule", "On", "Training precision", "Live hits", "Live precision", "Live coverage", ""),
        [
            (
                *(rule.id, "yes" if rule.enabled else "no", percent(trained.precision)),
                *(f"{live.matched:,}", percent(live.precision), f"{coverage:.1%}"),
                f"Decayed. {record.decayed[rule.id]}" if rule.id in record.decayed else "",
            )
            for rule, trained, live, coverage in metrics
        ],
    )
    print("", *record.notes, sep="\n")
