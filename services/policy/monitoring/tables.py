"""The live record as tables of text, which the command line and the report share."""

from rulegrove.models.dictionary import Dictionary
from rulegrove.models.policy.monitoring import Monitoring, State, Verdict
from rulegrove.services.policy.monitoring.drift import describe_psi
from rulegrove.services.policy.monitoring.wording import (
    DRIFT_NAMES,
    PERIOD_TITLES,
    STATE_NAMES,
    judged_gini,
    judged_psi,
)
from rulegrove.services.runtime.phrases import figure, percent, whole

TextTable = tuple[list[str], list[list[str]]]  # Headers and rows.


def decision_table(verdict: Verdict) -> TextTable:
    headers = [
        "Decision",
        "Cases",
        "Share",
        "In training",
        "Known",
        "Bad rate",
        "Expected",
        "State",
    ]
    return headers, [
        [
            *(r.decision, whole(r.cases), percent(r.share), percent(r.development_share)),
            *(whole(r.known), percent(r.bad_rate), percent(r.expected_bad_rate)),
            STATE_NAMES[r.state],
        ]
        for r in verdict.decisions
    ]


def drift_table(verdict: Verdict, dictionary: Dictionary) -> TextTable:
    """The policy's columns, and any other that has drifted."""
    return ["Column", "PSI", "State", "Largest move", "In training", "Live"], [
        [
            dictionary.name(c.column) + " (not in the policy)" * (not c.is_in_policy),
            *(figure(c.psi), DRIFT_NAMES[c.state], c.largest_move),
            *(percent(c.development_share), percent(c.live_share)),
        ]
        for c in verdict.columns
        if c.is_in_policy or c.state >= State.WATCH
    ]


def period_table(record: Monitoring) -> TextTable:
    headers = ["Cases", "Approved", "Known", "Bad rate", "Expected", "Gini", "PSI", "Score mix"]
    return [PERIOD_TITLES[record.grouping], *headers], [
        [
            *(p.name, whole(p.cases), percent(p.approval_rate), whole(p.known)),
            *(percent(p.bad_rate), percent(p.expected_bad_rate), figure(judged_gini(p))),
            *(
                ("", "")
                if p is record.training
                else (figure(judged_psi(p)), describe_psi(p.psi, p.cases))
            ),
        ]
        for p in (record.training, *record.periods, record.total)
    ]
