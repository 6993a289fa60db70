"""Cut the probabilities into grades, read a bank's own, and test each against its outcomes."""

import math
import re
from dataclasses import replace
from itertools import pairwise
from string import ascii_uppercase

import numpy as np
from scipy.stats import binom

from rulegrove.models.arrays import Mask, Numbers
from rulegrove.models.errors import InputError
from rulegrove.models.policy.grades import MAX_GRADES, GradeRecord, Grades
from rulegrove.models.policy.policy import Decider, Policy
from rulegrove.models.table import Table, category_key
from rulegrove.services.data.metrics import effective_rows, share, share_interval
from rulegrove.services.policy.adjusting.result_checks import require_probabilities
from rulegrove.services.policy.adjusting.samples import Sample, training_sample
from rulegrove.services.policy.deciding.results import grades_of
from rulegrove.services.policy.deciding.score_units import bound_text
from rulegrove.services.rules.scoring import probability
from rulegrove.services.runtime.phrases import quoted

MAX_LETTERS = len(ascii_uppercase)
MAX_NAME_LENGTH = 30
MAX_STEPS = 400  # Distinct scores among which the cuts are looked for.
MIN_PART = 0.25  # Of an even share of the rows, for each grade.
GRADE = re.compile(r"(.+?)(?:\s*[=:\t]\s*|\s+)(\d*[.,]?\d+)\s*(%?)")
EXAMPLE = "such as A = 2%, B = 5%, C = 100%"


def cut_grades(n_grades: int, policy: Policy, table: Table) -> Grades:
    """The cuts that leave the training rows' scores closest to the mean of their grade.

    No outcome is read, so a grade's bad rate is not flattered by where it was cut.
    """
    require_probabilities(policy)
    if not 2 <= n_grades <= MAX_LETTERS:
        raise InputError(f"Ask for 2 to {MAX_LETTERS} grades, or give each a name and a bound.")
    sample = training_sample(table, policy.front.dataset)
    scores, places = np.unique(sample.scores(policy.rule_set), return_inverse=True)
    sizes = np.bincount(places, sample.weights).astype(float)
    if len(scores) < n_grades:
        raise InputError(
            f"The rules give only {len(scores)} different scores, too few for {n_grades} grades."
        )
    risks = probability(scores)
    starts = _best_starts(scores, sizes / sizes.sum(), n_grades)
    bounds = tuple(_short_between(risks[start - 1], risks[start]) for start in starts)
    return Grades(tuple(ascii_uppercase[:n_grades]), bounds)


def _best_starts(scores: Numbers, shares: Numbers, n_grades: int) -> list[int]:
    """Where each grade but the first begins: k-means in one dimension, solved exactly."""
    edges = np.unique(np.linspace(0, len(scores), MAX_STEPS + 1).round().astype(int))
    sums = (np.append(0, np.cumsum(shares * scores**power))[edges] for power in (0, 1, 2))
    size, first, second = (running - running[:, None] for running in sums)  # From edge to edge.
    with np.errstate(invalid="ignore", divide="ignore"):
        cost = np.nan_to_num(second - first**2 / size, nan=0, posinf=0, neginf=0)
    cost += (size < MIN_PART / n_grades) * np.ptp(scores) ** 2
    cost[np.tril_indices(len(edges))] = np.inf
    best, choices = cost[0], []
    for _ in range(n_grades - 1):
        ways = best[:, None] + cost
        best = ways.min(axis=0)
        choices.append(ways.argmin(axis=0))
    starts = [len(edges) - 1]
    for choice in reversed(choices):
        starts.append(choice[starts[-1]])
    return edges[starts[:0:-1]].tolist()


def _short_between(low: float, high: float) -> float:
    """The shortest decimal that is clear of both."""
    middle, margin = (low + high) / 2, (high - low) / 1000
    near = (round(middle, digits) for digits in range(1, 16))
    return float(next((x for x in near if low + margin < x < high - margin), middle))


def typed_grades(text: str) -> Grades:
    """Each name with its highest probability, as typed or as pasted from a sheet."""
    entries = re.split(r"[;\n]" if re.search(r"[;\n]", text.strip()) else ",", text)
    entries = [entry.strip(" \t\r,") for entry in entries if entry.strip(" \t\r,")]
    if not 2 <= len(entries) <= MAX_GRADES:
        raise InputError(f"A master scale has 2 to {MAX_GRADES} grades, {EXAMPLE}.")
    if not GRADE.fullmatch(entries[-1]):
        entries[-1] += "=1"
    names, tops = zip(*map(_typed_grade, entries), strict=True)
    if len(set(map(category_key, names))) < len(names):
        raise InputError("Give each grade a name of its own. Letter case does not count.")
    if tops[-1] != 1 or any(low >= high for low, high in pairwise((0, *tops))):
        raise InputError(
            "Give each grade its highest probability of bad. They must rise from the safest "
            f"grade, and reach 100% at the last, {EXAMPLE}."
        )
    return Grades(names, tops[:-1])


def _typed_grade(entry: str) -> tuple[str, float]:
    found = GRADE.fullmatch(entry)
    if not found or not found[1].isprintable() or re.search(r"[=%]", found[1]):
        raise InputError(f"{quoted(entry[:60])} is not one name and one bound, {EXAMPLE}.")
    if len(found[1]) > MAX_NAME_LENGTH:
        raise InputError(f"A grade's name can have at most {MAX_NAME_LENGTH} characters.")
    top = float(found[2].replace(",", ".")) / (100 if found[3] else 1)
    if top > 1:
        raise InputError(f"{quoted(entry)} is no probability. Write 5% or 0.05.")
    return found[1], round(top, 12)


def grades_as_typed(grades: Grades) -> str:
    pairs = zip(grades.names, grades.ranges, strict=True)
    return "\n".join(f"{name} = {bound_text(top)}" for name, (_, top) in pairs)


def grade_records(policy: Decider, sample: Sample, judged: Mask | None = None) -> list[GradeRecord]:
    """Shares are of all rows, and outcomes those of the `judged` ones. Empty without grades."""
    if (grades := grades_of(policy)) is None:
        return []
    scores, approved = sample.scores(policy.rule_set), sample.decisions(policy).codes == 0
    codes, risks, weights = grades.of(scores).codes, probability(scores), sample.weights
    is_judged = sample.known if judged is None else sample.known & judged
    records = []
    for code, (name, bounds) in enumerate(zip(grades.names, grades.ranges, strict=True)):
        inside = codes == code
        known = inside & is_judged
        bad, sizes = sample.bad[known], None if weights is None else weights[known]
        has_outcomes = not math.isnan(bad_rate := share(bad, sizes))
        predicted = float(np.average(risks[known], weights=sizes)) if has_outcomes else math.nan
        records.append(
            GradeRecord(
                name,
                bounds,
                int(inside.sum()),
                share(inside, weights),
                share(approved, weights, among=inside),
                int(known.sum()),
                predicted,
                bad_rate,
                share_interval(bad, sizes),
                binomial_test(bad_rate, predicted, effective_rows(bad, sizes)),
            )
        )
    n_tested = sum(record.known > 0 for record in records)
    return [replace(record, n_tested=n_tested) for record in records]


def binomial_test(observed: float, predicted: float, loans: float) -> float:
    """The two-sided p-value: twice the smaller tail."""
    if math.isnan(observed + predicted):
        return math.nan
    n_loans = max(round(loans), 1)
    n_bad = round(observed * n_loans)
    tails = binom.cdf(n_bad, n_loans, predicted), binom.sf(n_bad - 1, n_loans, predicted)
    return float(min(2 * min(tails), 1))
