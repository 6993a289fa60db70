"""Policies with names, labels and thresholds that are easy to get wrong."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rulegrove.models.policy.cutoffs import Cutoffs
from rulegrove.models.policy.policy import Policy
from rulegrove.models.policy.scale import Scale
from rulegrove.models.rules import CategorySet, Combination, Interval, Rule, RuleSet
from rulegrove.models.table import Table, describe_columns
from rulegrove.services.policy.deciding.deployed import deployable
from rulegrove.services.policy.exporting.sql.proof import edge_rows
from tests.exporting.full_policy import more_columns, with_everything

DPD, ORDER, INCOME, NAME, TOWN = "30+ DPD", "order", "收入", 'the "name" [x]', "Town's <&>"
LABELS = {
    NAME: ["O'Brien", "=1+1", "back\\slash", "50% [a*]?", 'say "hi"', "<b>&", None],
    TOWN: ["École", "ΟΔΟΣ", "Москва", "北京", "Straße", "İzmir", None],
    "code": ["1", "007", "NA", "EU", None],
}
CONDITIONS = [
    (Interval(DPD, low=2, also=(-7.0,), never=(98.0,)),),
    (Interval(DPD, includes_numbers=False, includes_missing=True, also=(98.0,)),),
    (Interval(ORDER, -0.3, 0.1 + 0.2), CategorySet(NAME, ("O'Brien", "=1+1", "back\\slash"))),
    (Interval(INCOME, high=3900, includes_missing=True), Interval(ORDER)),
    (CategorySet(NAME, ("50% [a*]?", 'say "hi"', "<b>&"), negated=True),),
    (CategorySet(TOWN, ("École", "ΟΔΟΣ", "İzmir"), includes_missing=True),),
    (CategorySet(TOWN, ("Москва", "北京", "Straße"), includes_missing=True, negated=True),),
    (CategorySet(TOWN, (), negated=True), CategorySet(NAME, (), includes_missing=True)),
    (CategorySet("code", ("1", "007", "NA")),),
]
# Powers of two, so that no two faults can cancel out.
POINTS = RuleSet(
    tuple(
        Rule(f"R{i + 1}", conditions, i % 2 == 0, (-2.0) ** i)
        for i, conditions in enumerate(CONDITIONS)
    ),
    Combination.POINTS,
    base=-5,
)
FRACTIONS = replace(
    POINTS, base=-0.1, rules=tuple(replace(r, weight=r.weight / 10) for r in POINTS.rules)
)
VOTE = RuleSet(tuple(replace(rule, weight=1) for rule in POINTS.rules), Combination.VOTE)
CASES = {
    "points": (POINTS, Cutoffs(-5, 43)),
    "fractions": (FRACTIONS, Cutoffs(-0.1, 4.7)),
    "vote": (VOTE, Cutoffs(0.5, 2.5 / 3)),
}


def with_rules(project, rule_set, cutoffs=None):
    return replace(project, policy=Policy(project.front, rule_set, cutoffs or Cutoffs.of(rule_set)))


def with_columns(project, **columns):
    frame = project.table.frame.assign(**columns)
    return replace(project, table=Table("awkward.csv", frame, describe_columns(frame)))


def awkward_project(project, case="points"):
    random, rows = np.random.default_rng(0), len(project.table)
    numbers = {
        DPD: [0, 2, 3, -7, 98, np.nan],
        ORDER: [-0.3, 0.3, 0.1 + 0.2, 1, np.nan],
        INCOME: [3900, 3900.01, 1e12, np.nan],
    }
    columns = {name: random.choice(values, rows) for name, values in numbers.items()}
    columns |= {name: pd.Categorical(random.choice(v, rows)) for name, v in LABELS.items()}
    return with_rules(with_columns(project, **columns), *CASES[case])


def full_project(project, case="points"):
    project = with_columns(awkward_project(project, case), **more_columns(len(project.table)))
    return with_everything(project, Scale(600, 50, 15) if case == "points" else None)


def trial(project):
    """The policy, and rows for it: the project's, the edges, and each column missing in turn."""
    policy = deployable(project)
    edges = edge_rows(policy)
    own = project.table.frame[list(edges)].astype(edges.dtypes).head(120)
    missing_values = [own.head(8).assign(**{name: own[name].where(own.index < 0)}) for name in own]
    return policy, pd.concat([own, edges, *missing_values], ignore_index=True)
