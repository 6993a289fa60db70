"""Read letters as a compliance officer would, with figures worked out apart from the product's."""

import math
import re
from itertools import combinations

import numpy as np
import pandas as pd

from rulegrove.services.rules.scoring import count_votes, score_rows

NUMBER = r"-?[\d,.]+"


def points(rule_set, frame):
    scores = score_rows(rule_set, frame)
    if rule_set.combination == "points":
        return scores.score
    return np.subtract(*count_votes(rule_set, scores.matches))


def exact_losses(rule_set, frame, everyone):
    """Rows x columns of Shapley values, rule by rule and over all subsets."""
    losses = pd.DataFrame(0.0, frame.index, rule_set.columns)
    for rule in rule_set.active:
        worth = (
            rule.weight if rule_set.combination == "points" or rule.predicts_bad else -rule.weight
        )
        mine, theirs = (
            np.array([test.covers(rows[test.column]) for test in rule.conditions])
            for rows in (frame, everyone)
        )
        size = len(mine)
        values = {
            taken: mine[list(taken)].all(0) * np.delete(theirs, taken, 0).all(0).mean()
            for n in range(size + 1)
            for taken in combinations(range(size), n)
        }
        for place, test in enumerate(rule.conditions):
            losses[test.column] += worth * sum(
                (values[tuple(sorted([*taken, place]))] - value)
                / math.comb(size - 1, len(taken))
                / size
                for taken, value in values.items()
                if place not in taken
            )
    return losses


def untold_points(losses, results):
    """For each row that is not approved, by how much its largest loss exceeds all that are told."""
    stopped = results[results["decision"] != "approve"]
    told = [stopped[f"reason_code_{rank}"].to_numpy(object)[:, None] for rank in "1234"]
    is_told = np.any([codes == losses.columns.to_numpy(object) for codes in told], axis=0)
    lost = losses.loc[stopped.index].to_numpy()
    return lost.max(axis=1) - np.where(is_told, lost, -np.inf).max(axis=1)


def false_sentences(rule_set, frame, results, everyone, special_codes):
    """Each sentence that is untrue of some row. The codes must be the columns' names."""
    ranks = [results[[f"reason_code_{n}", f"reason_{n}"]].astype(str) for n in "1234"]
    given = pd.concat([rank.set_axis(["column", "sentence"], axis=1) for rank in ranks])
    found = []
    for (column, sentence), rows in given[given["column"] != ""].groupby(["column", "sentence"]):
        codes = special_codes.get(column, ())
        if not np.all(_is_true(sentence, frame[column][rows.index], rule_set, everyone, codes)):
            found.append(sentence)
    return found


def _is_true(sentence, values, rule_set, everyone, codes):
    usual = everyone[values.name].dropna()
    if sentence.endswith(("not provided", "none on record")):
        return values.isna()
    if sentence.endswith("that we can assess"):
        return values.notna() & ~values.isin(usual)
    if code := re.search(rf"code ({NUMBER})$", sentence):
        return values == float(code[1])
    is_true = values.notna() & ~values.isin(codes)
    if low := re.search(rf"above ({NUMBER})", sentence):
        is_true &= values > float(low[1].replace(",", ""))
    if high := re.search(rf"(?:of|at most) ({NUMBER})( or less)?$", sentence):
        is_true &= values <= float(high[1].replace(",", ""))
    if side := re.search("too (high|low)$", sentence):
        sign, usual = 1 if side[1] == "high" else -1, usual[~usual.isin(codes)]
        is_true &= sign * values >= (sign * usual).quantile(0.45)
        is_true &= _has_better_below(sign, values, rule_set, everyone)
    return is_true


def _has_better_below(sign, values, rule_set, everyone):
    """Whether going back towards the other side would serve some applicants better."""
    tests = [t for rule in rule_set.active for t in rule.conditions if t.column == values.name]
    edges = np.unique([[t.low, t.high] for t in tests] + [[-np.inf, np.inf]])
    bands = np.searchsorted(edges, values) - 1
    others = everyone[list(rule_set.columns)].head(3000)
    tried = np.array([points(rule_set, others.assign(**{values.name: top})) for top in edges[1:]])
    steps = np.arange(len(tried))
    is_better = [(tried[sign * steps < sign * band] < tried[band]).any() for band in steps]
    return np.array(is_better)[bands]
