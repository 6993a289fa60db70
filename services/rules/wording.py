"""Rules in words. The text is for reading only; nothing ever parses it."""

import math
from collections.abc import Sequence
from decimal import Decimal
from functools import partial

import pandas as pd

from rulegrove.models.dictionary import Dictionary, Entry
from rulegrove.models.messages import Message
from rulegrove.models.rules import CategorySet, Combination, Condition, Interval, Rule, RuleSet
from rulegrove.models.table import number_label
from rulegrove.services.rules.label_ranges import describe_labels
from rulegrove.services.rules.number_formats import format_number
from rulegrove.services.runtime.phrases import counted, listing


def describe_rule(rule: Rule, dictionary: Dictionary | None = None, raw: bool = False) -> str:
    return " AND ".join(describe_condition(test, dictionary, raw) for test in rule.conditions)


def describe_condition(
    condition: Condition, dictionary: Dictionary | None = None, raw: bool = False
) -> str:
    """With a dictionary it is for people: business names, units and thousands separators.

    `raw` keeps the file's names and plain numbers, and takes from it only what a blank means.
    """
    blank = describe_blank(condition.column, dictionary)
    entry = dictionary.entry(condition.column) if dictionary and not raw else None
    name = (entry and entry.name) or condition.column
    if isinstance(condition, Interval):
        return _describe_interval(condition, name, entry, blank)
    labels = describe_labels(condition.column, condition.labels, None if raw else dictionary)
    return _describe_categories(condition, name, listing(labels, "or"), blank)


def describe_blank(column: str, dictionary: Dictionary | None) -> str:
    return Message.NEVER() if dictionary and column in dictionary.never else Message.MISSING()


def describe_effect(rule: Rule, combination: Combination) -> str:
    """What follows THEN."""
    if combination is Combination.POINTS:
        return f"{rule.weight:+.4g} points"
    if combination is Combination.AMOUNTS:
        return describe_amount(rule.weight, signed=True)
    verdict = "bad" if rule.predicts_bad else "good"
    return verdict if rule.weight == 1 else f"{verdict} (weight {rule.weight:.3g})"


def describe_amount(amount: float, signed: bool = False) -> str:
    """Never rounded, as it is the one that runs."""
    return f"{Decimal(number_label(amount)):{'+' * signed}z,f}"


def describe_class_points(points: Sequence[float], classes: Sequence[str]) -> list[str]:
    """The classes that get any, those with most first."""
    given = sorted(zip(points, classes, strict=True), key=lambda pair: -pair[0])
    return [f"{name} {amount:+g}" for amount, name in given if amount]


def describe_size(rule_set: RuleSet) -> str:
    n_rules = len(rule_set.active) + len(rule_set.linear_terms)
    return f"{counted(n_rules, 'rule')}, {counted(rule_set.n_conditions, 'condition')}"


def describe_combination(rule_set: RuleSet) -> str:
    """How the rules of this set give a verdict."""
    if rule_set.combination is Combination.POINTS:
        return (
            f"Start at {rule_set.base:.4g} points and add those of every rule that applies. "
            "0 means even odds, and 20 more double the odds of bad. "
            f"A total above {rule_set.cutoff:.4g} is predicted bad."
        )
    if rule_set.combination is Combination.AMOUNTS:
        low, high = rule_set.bounds
        return (
            f"Start at {describe_amount(rule_set.base)} and add the amount of every rule that "
            "applies."
            + f" A total below {low:g} counts as {low:g}." * math.isfinite(low)
            + f" One above {high:g} counts as {high:g}." * math.isfinite(high)
        )
    if rule_set.combination is Combination.CLASS_POINTS:
        pairs = zip(rule_set.classes, rule_set.class_bases, strict=True)
        return (
            f"Each class starts at its base ({', '.join(f'{name} {b:g}' for name, b in pairs)}), "
            "and gets the points of every rule that applies. The highest total is predicted, and "
            "a lead of 20 points makes one class twice as likely as another."
        )
    if rule_set.combination is Combination.VOTE:
        return (
            "Every rule that applies votes. A row is predicted bad if bad has more votes; "
            "a tie, or no rule at all, counts as good."
        )
    if rule_set.base > rule_set.cutoff:
        return "The first rule that applies decides. If none does, the row counts as bad."
    return "The first rule that applies decides. If none does, the row counts as good."


def describe_value(value: object) -> str:
    """One cell, as a rule would name it."""
    if pd.isna(value):
        return Message.MISSING()
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return number_label(value) if isinstance(value, float) else str(value)


def _describe_interval(interval: Interval, name: str, entry: Entry | None, blank: str) -> str:
    extras = [*map(number_label, interval.also), *[blank] * interval.includes_missing]
    never = listing([number_label(code) for code in interval.never], "or")
    if not interval.includes_numbers and interval.includes_missing and not interval.also:
        return _is_blank(name, blank)
    if not interval.includes_numbers:
        return f"{name} is {listing(extras, 'or') or 'nothing'}"
    written = partial(format_number, entry=entry) if entry else number_label
    low, high = written(interval.low), written(interval.high)
    if math.isfinite(interval.low):
        text = f"{low} < {name} ≤ {high}" if math.isfinite(interval.high) else f"{name} > {low}"
    elif math.isfinite(interval.high):
        text = f"{name} ≤ {high}"
    else:
        text, never = f"{name} is not {never}" if never else f"{name} has a value", ""
    remarks = [f"but not {never}"] * bool(never) + [f"or {listing(extras, 'or')}"] * bool(extras)
    return f"{text} ({'; '.join(remarks)})" if remarks else text


def _describe_categories(labels: CategorySet, name: str, listed: str, blank: str) -> str:
    if not listed and not labels.negated:
        return _is_blank(name, blank) if labels.includes_missing else f"{name} is nothing"
    if not listed:
        text = f"{name} has a value"
    else:
        text = f"{name} is not {listed}" if labels.negated else f"{name} is {listed}"
    return f"{text} (or {blank})" if labels.includes_missing else text


def _is_blank(name: str, blank: str) -> str:
    return f"{name}: {blank}" if Message.NEVER.is_in(blank) else f"{name} is {blank}"
