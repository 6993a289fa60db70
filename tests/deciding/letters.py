"""Letters for made-up rules and applicants."""

import numpy as np
import pandas as pd

from rulegrove.models.dictionary import RAW_NAMES
from rulegrove.models.rules import Combination, Interval, Rule, RuleSet
from rulegrove.models.table import Table, describe_columns
from rulegrove.services.policy.deciding.applicants import Applicants
from rulegrove.services.policy.deciding.knock_outs import bound
from rulegrove.services.policy.deciding.letters import Letters
from rulegrove.services.policy.deciding.reason_plan import reason_plan
from rulegrove.services.policy.deciding.reasons import rank_reasons
from rulegrove.services.policy.deciding.sentences import ColumnSentences

NAN = float("nan")


def rule(points, *conditions, **more):
    return Rule(f"R{hash(conditions)}", conditions, points > 0, points, **more)


def above(name, points, low=0, **more):
    return rule(points, Interval(name, low=low), **more)


def framed(columns):
    frame = pd.DataFrame(columns)
    return frame.astype(dict.fromkeys(frame.select_dtypes("number"), float))


def letters_for(rules, others, knock_outs=(), dictionary=RAW_NAMES, vote=False, codes=()):
    """`others` has all applicants by column. `codes` are the special ones of every number."""
    rule_set = RuleSet(tuple(rules), Combination.VOTE if vote else Combination.POINTS)
    frame = framed(others)
    group, table = Applicants(frame, np.ones(len(frame))), Table("", frame, describe_columns(frame))
    knock_outs = [bound(knock_out, table) for knock_out in knock_outs]

    def sentences(name):
        known = (dictionary.entry(name), name in dictionary.never)
        if frame[name].dtype == float:
            return ColumnSentences(*known, group.median(name, codes), codes)
        return ColumnSentences(*known, labels=tuple(frame[name].dropna().unique()))

    plan = reason_plan(rule_set, group.share, -1000, knock_outs, dictionary)
    return Letters(plan, rule_set, sentences)


def told(rules, applicant, others, *arguments, **more):
    """The (code, sentence) pairs of one applicant."""
    letters = letters_for(rules, others, *arguments, **more)
    found = rank_reasons(letters, framed([applicant]), np.array([True]))
    return [(c[0], s[0]) for c, s in zip(found.codes, found.sentences, strict=True) if c[0]]


def codes(*arguments, **more):
    return [code for code, _ in told(*arguments, **more)]


def sentences(*arguments, **more):
    return [sentence for _, sentence in told(*arguments, **more)]
