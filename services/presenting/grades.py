"""Grades with their test, the matrix, and the bank's outputs."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from rulegrove.models.metrics import Rows
from rulegrove.models.policy.grades import TEST_LEVEL, GradeRecord, Grades
from rulegrove.models.policy.outputs import Output
from rulegrove.models.policy.policy import Decider
from rulegrove.services.policy.adjusting.matrix import Cell, Matrix
from rulegrove.services.policy.adjusting.samples import Sample
from rulegrove.services.policy.deciding.outputs import output_values
from rulegrove.services.policy.deciding.score_units import ScoreUnits, bound_text
from rulegrove.services.presenting.fields import Field, Fields, Tone, interval, whole_percent
from rulegrove.services.runtime.phrases import NO_FIGURE, counted, listing, percent, quoted, whole

TEST_NOTE = (
    "Each grade's bad rate is tested against its mean probability (binomial, two-sided). The "
    f"grades share a level of {TEST_LEVEL:.0%}, as one of many tests often fails by chance. "
    f'"Perhaps" marks a grade that would fail if it were tested alone.'
)
RECALIBRATED = (
    "The probabilities were moved to live outcomes, so they need not match development rows."
)
MARKS = {"decline": "✕ ", "refer": "? "}


def bound_fields(grades: Grades, units: ScoreUnits) -> Fields:
    """What it takes to give an applicant a grade."""
    tops = [f"up to {bound_text(top)}" for top in grades.bounds]
    word = "from" if units.scale else "up to"
    ends = [units.shown(units.cutoff_value(top)) for top in grades.top_scores]
    scores = [
        *(f"{word} {end}" for end in ends),
        f"{'below' if units.scale else 'above'} {ends[-1]}",
    ]
    return [
        Field("Grade", grades.names, id="grade"),
        Field("Probability\nof bad", [*tops, f"above {bound_text(grades.bounds[-1])}"], id="bound"),
        Field(units.title, scores, id="score"),
    ]


def grade_fields(records: Sequence[GradeRecord], grades: Grades, units: ScoreUnits) -> Fields:
    return [
        *bound_fields(grades, units),
        Field("Rows", [record.rows for record in records], whole, id="rows"),
        Field("Share", [record.share for record in records], percent, id="share"),
        Field(
            "Approved", [record.approval_rate for record in records], whole_percent, id="approved"
        ),
        *_outcome_fields(records),
    ]


def live_grade_fields(training: Sequence[GradeRecord], live: Sequence[GradeRecord]) -> Fields:
    return [
        Field("Grade", [record.name for record in live]),
        Field("Cases", [record.rows for record in live], whole),
        Field("Share", [record.share for record in training], percent, part=Rows.TRAINING),
        Field("Share", [record.share for record in live], percent, part=Rows.LIVE),
        *(
            replace(f, title="Outcomes\njudged") if f.id == "known" else f
            for f in _outcome_fields(live)
        ),
    ]


def _outcome_fields(records: Sequence[GradeRecord]) -> Fields:
    tip = "The mean probability of bad, among the rows with an outcome."
    known = Field("With\noutcome", [record.known for record in records], whole, id="known")
    tones = [
        (Tone.BAD if r.bad_rate > r.predicted else Tone.WARNING) if r.differs else None
        for r in records
    ]
    return [
        *[known] * any(record.known < record.rows for record in records),
        Field("Bad rate,\npredicted", [record.predicted for record in records], percent, tip),
        Field("Bad rate,\nobserved", [record.bad_rate for record in records], percent),
        Field(
            "95% interval",
            [interval(record.bad_rate_interval) for record in records],
            id="interval",
        ),
        Field("p-value", [record.p_value for record in records], _p_value, TEST_NOTE, id="p_value"),
        Field("Test", list(map(_result, records)), tip=TEST_NOTE, tones=tones),
    ]


def _result(record: GradeRecord) -> str:
    side = "riskier" if record.bad_rate > record.predicted else "safer"
    if record.p_value < TEST_LEVEL:
        return f"{side} than predicted" if record.differs else f"perhaps {side}"
    return "within chance" if record.known else "no outcomes"


def _p_value(value: float) -> str:
    return NO_FIGURE if math.isnan(value) else "< 0.001" if value < 0.001 else f"{value:.3f}"


def describe_grade_tests(records: Sequence[GradeRecord]) -> str:
    if not any(record.known for record in records):
        return "No grade has outcomes to test it by."
    found = []
    for word, sign in (("riskier", 1), ("safer", -1)):
        if names := [
            r.name for r in records if r.differs and sign * (r.bad_rate - r.predicted) > 0
        ]:
            subject = f"Grades {listing(names)} are" if names[1:] else f"Grade {names[0]} is"
            found.append(f"{subject} {word} than predicted.")
    return " ".join(found) or "No grade's bad rate clearly differs from its prediction."


def matrix_fields(matrix: Matrix, title: str) -> Fields:
    """A line for each band, and a column for each grade."""
    by_grade = zip(matrix.grades, zip(*matrix.cells, strict=True), strict=True)
    return [
        Field(title, [band.name for band in matrix.bands]),
        *(
            Field(
                f"Risk grade {grade}",
                list(map(cell_text, cells)),
                cell_tips=[describe_cells([cell]) for cell in cells],
            )
            for grade, cells in by_grade
        ),
    ]


def cell_text(cell: Cell) -> str:
    group = cell.group
    text = f"{percent(group.bad_rate)} of {group.rows:,}" if group.rows else NO_FIGURE
    return MARKS.get(cell.stopped or "", "") + text


def describe_cells(cells: Sequence[Cell]) -> str:
    rows, size = sum(cell.group.rows for cell in cells), sum(cell.group.share for cell in cells)
    text = f"{counted(rows, 'row')} ({percent(size)})"
    if known := [cell.group for cell in cells if cell.group.known]:
        sizes = [group.share * group.known / group.rows for group in known]
        text += f", bad rate {percent(np.average([g.bad_rate for g in known], weights=sizes))}"
        if len(known) == 1:
            text += f" (95%: {interval(known[0].bad_rate_interval)})"
    counts = np.sum([cell.decided for cell in cells], axis=0)
    words = ("approved", "referred", "declined")
    now = [f"{n:,} {word}" for n, word in zip(counts, words, strict=True) if n]
    return f"{text}." + f" Now {listing(now)}." * bool(now)


def describe_reversals(matrix: Matrix) -> str:
    """Empty unless a band stops one grade and approves a riskier one."""
    for band, cells in zip(matrix.bands, matrix.cells, strict=True):
        for safer, riskier in combinations(cells, 2):
            if safer.stopped and riskier.decided[0]:
                return (
                    f"For {quoted(band.name)}, risk grade {safer.group.name} is stopped, but "
                    f"{counted(riskier.decided[0], 'row')} of the riskier {riskier.group.name} "
                    "can still be approved."
                )
    return ""


def output_fields(policy: Decider, sample: Sample | None) -> Fields:
    outputs = policy.outputs
    fields = [
        Field("Output", [output.name for output in outputs]),
        Field("Formula", [output.formula for output in outputs], wraps=True),
    ]
    if sample is None:
        return fields
    found = [describe_output(output, policy, sample) for output in outputs]
    return [*fields, Field("Among the approved", found, wraps=True, part=sample.part)]


def describe_output(output: Output, policy: Decider, sample: Sample) -> str:
    """What the approved rows get."""
    names = [column.name for column in output.columns]
    if not set(names) <= set(sample.frame):
        return "these rows lack its columns"
    frame, decisions = sample.frame[names].take(sample.rows), sample.decisions(policy)
    values = output_values(policy, frame, sample.scores(policy.rule_set), decisions, [output])
    given = values[output.name][decisions.codes == 0]
    filled = given[given.notna() & (given != "")]
    parts = [f"empty for {counted(len(given) - len(filled), 'row')}"] * (len(filled) < len(given))
    if isinstance(filled.dtype, pd.CategoricalDtype):
        counts = [f"{text} ({n:,})" for text, n in filled.value_counts().items() if n]
        parts[:0] = [listing(counts, most=6)] * bool(counts)
    elif len(filled):
        weights = None if sample.weights is None else sample.weights[filled.index]
        mean = np.average(filled, weights=weights)
        low, high, mean = (
            f"{x:,.0f}" if abs(x) >= 1000 else f"{x:.4g}"
            for x in (filled.min(), filled.max(), mean)
        )
        parts.insert(0, f"{low} to {high}, mean {mean}")
    return "; ".join(parts) or "nobody is approved"
