"""A policy with everything that an export can hold, on the awkward columns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rulegrove.models.derived import DerivedColumn
from rulegrove.models.dictionary import Entry
from rulegrove.models.policy.grades import Grades
from rulegrove.models.policy.knock_outs import KnockOut
from rulegrove.models.policy.outputs import Output
from rulegrove.models.rules import CategorySet, Interval, Rule
from rulegrove.services.data.derived import derive_columns
from rulegrove.services.policy.deciding.knock_outs import bound

DERIVED = {
    "ratio": '"order" / "30+ DPD"',
    "twice": "ABS(-ratio) * 2 - COALESCE(NULLIF(收入, 3900), -0.1) / 1000",
    "months": "MONTHS_BETWEEN(applied, opened)",
    "band": "CASE WHEN NOT (ratio > 0.1 OR job = 'İşçi') THEN 'Low' "
    "WHEN ratio IS NULL THEN job END",
}
CODES = {"30+ DPD": (-7.0, 98.0)}
RULES = (
    Rule("D1", (Interval("ratio", low=0.1),), True, 7),
    Rule("D2", (Interval("ratio", includes_numbers=False, includes_missing=True),), True, 11),
    Rule("D3", (Interval("twice", high=0.3), Interval("months", 0, 12)), False, -13),
    Rule("D4", (CategorySet("band", ("Low", "Çalışan")),), True, 17),
)
KNOCK_OUTS = (
    KnockOut("K1", "months < 0 AND NOT job IN ('Memur', 'R&D $(x) ${y};')", "decline"),
    KnockOut("K2", "(job IS NULL AND applied >= '2021-02-28') OR twice / 2 = 0.15", "refer"),
    KnockOut("K3", "credit_amount > 9000", "decline", code="额度 & <1>"),
    KnockOut("K4", "credit_amount > 0", "decline", enabled=False),
)
GRADES = Grades(("AA", "b+", "差"), (0.2, 0.5))
ON_RESULTS = (
    KnockOut("K5", "risk_grade = 'B+' AND job = 'Memur' OR probability = 0.2", "refer"),
    KnockOut("K6", "scaled_score BETWEEN 540 AND 545", "decline", reason="Too low"),
)
ON_VOTES = (KnockOut("K5", "score / 2 > 0.2 AND credit_amount > 3000", "decline"),)
OUTPUTS = (
    Output("limit", "CASE WHEN decision <> 'decline' THEN duration_in_month * 100 / 3 - score END"),
    Output("Tier", "CASE WHEN housing = 'OWN' THEN 'Gold' WHEN score > 0.3 THEN 'Own' END"),
)
ENTRIES = (
    Entry("ratio", "Order to arrears", code="07"),
    Entry("order", code="07"),
    Entry("credit_amount", "Amount asked for", "$"),
)


def more_columns(rows):
    random = np.random.default_rng(1)
    jobs = ["İşçi", "Çalışan", "Memur", "R&D $(x) ${y};", "𠮷田", None]
    columns = {"job": pd.Categorical(random.choice(jobs, rows))}
    for name in ("opened", "applied"):
        days = pd.to_timedelta(random.integers(800, size=rows), "D")
        columns[name] = pd.Series(pd.Timestamp("2020-01-01") + days).mask(random.random(rows) < 0.1)
    return columns


def with_everything(project, scale):
    derived = [
        DerivedColumn(name=name, formula=formula, special_codes=CODES)
        for name, formula in DERIVED.items()
    ]
    table, policy = derive_columns(project.table, derived), project.policy
    weighed = RULES if scale else [replace(rule, weight=1) for rule in RULES]
    policy = replace(
        policy,
        rule_set=replace(policy.rule_set, rules=(*policy.rule_set.rules, *weighed)),
        knock_outs=tuple(bound(k, table) for k in KNOCK_OUTS + (ON_RESULTS if scale else ON_VOTES)),
        grades=GRADES if scale else None,
        outputs=tuple(bound(output, table) for output in OUTPUTS),
        scale=scale,
    )
    return replace(project, table=table, policy=policy, dictionary_entries=ENTRIES)
