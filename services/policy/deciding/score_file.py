"""Score a file of any length, chunk by chunk."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.table import ReadOptions
from rulegrove.services.data.reading.with_schema import Chunk, read_with_schema
from rulegrove.services.data.result_names import names_beside
from rulegrove.services.data.scored_rows import Append, scored_rows
from rulegrove.services.policy.deciding.decisions import DECISIONS
from rulegrove.services.policy.deciding.input_check import InputCheck
from rulegrove.services.policy.deciding.range_warnings import joined
from rulegrove.services.policy.deciding.readiness import reason_cautions
from rulegrove.services.policy.deciding.reference import reference_table
from rulegrove.services.policy.deciding.scorers import RuleScorer, scorer_for
from rulegrove.services.runtime.background import work_in_parallel
from rulegrove.services.runtime.files import refuse_overwriting
from rulegrove.services.runtime.phrases import counted, listing, quoted
from rulegrove.services.runtime.progress import Progress

PREVIEW_ROWS = 200
CELLS_PER_STEP = 4_000_000  # Rows x rules, which bounds the memory for hundreds of rules.
OTHER_FORMATS = {".xls", ".xlsm", ".xlsb", ".ods", ".tsv", ".parquet", ".sas7bdat", ".arff"}
OTHER_FORMATS |= {".json", ".pdf", ".zip", ".gz", ".grove"}


class ShiftError(InputError):
    """A column seems to be in another unit than in training."""


@dataclass(frozen=True, eq=False)
class ScoredFile:
    rows: int
    decisions: dict[str, int]  # Empty where the forest predicts a number or one of many classes.
    rows_with_warnings: int
    notes: tuple[str, ...]  # About the file as a whole.
    preview: pd.DataFrame  # The added columns of the first rows.
    alarms: tuple[str, ...] = ()  # Columns that have moved implausibly. They also lead the notes.
    cautions: tuple[str, ...] = ()  # About the reasons, whatever the file.

    @property
    def summary(self) -> str:
        shares = [f"{name} {n:,} ({n / self.rows:.1%})" for name, n in self.decisions.items()]
        text = f"Scored {counted(self.rows, 'row')}{': ' * bool(shares)}{', '.join(shares)}."
        if self.rows_with_warnings:
            text += f" The warnings column is filled in {counted(self.rows_with_warnings, 'row')}."
        return text


def score_file(
    project: Project,
    source: Path,
    target: Path,
    progress: Progress,
    options: ReadOptions = ReadOptions(),
    with_forest: bool = True,
    accept_shift: bool = False,
    with_model_reasons: bool = False,
) -> ScoredFile:
    """Write one row for each of the source's: its cells as they were, then the results."""
    refuse_overwriting(source, target)
    if target.suffix.lower() in OTHER_FORMATS:
        raise InputError(f"Scores are written as .csv or .xlsx, not as {target.suffix}.")
    scorer = scorer_for(project, with_forest, with_model_reasons)
    n_rules = len(project.working_rules.rule_set.active) if project.working_rules else 0
    step = CELLS_PER_STEP // max(n_rules, 1)
    reference = reference_table(project.table, scorer.dataset)
    unused = set(reference.frame) - set(scorer.dataset.columns)
    chunks = read_with_schema(
        source,
        reference,
        scorer.required,
        options,
        progress,
        also_checked=scorer.optional,
        unused=unused,
        must_settle=True,
        activity="Scoring",
    )
    check = InputCheck(project.table, scorer.dataset, scorer.required)
    cautions: list[str] = []

    def checked() -> Iterator[Chunk]:
        for chunk in chunks:
            check.add(chunk.frame)
            yield chunk
        if isinstance(scorer, RuleScorer):  # While the last chunk is being scored.
            cautions.extend(reason_cautions(scorer.policy))

    def score(chunk: Chunk) -> _Scored:
        parts = (scorer.score(part, progress) for part in _steps(chunk.frame, step))
        added = pd.concat(parts, ignore_index=True)
        added["warnings"] = joined(added["warnings"], chunk.warnings)
        names = names_beside(list(chunk.columns), added)
        return _Scored(names, added, rows.prepare(chunk, names, added))

    written = _Written(scorer.optional)
    with scored_rows(target, progress) as rows, closing(chunks):
        work_in_parallel(checked(), score, written.add, progress)
        if not accept_shift and (shifted := check.other_units()):
            raise ShiftError(
                f"{' '.join(shifted)} Nothing was written.",
                "If the values are right, give --accept-shift.",
            )
    return written.result(check.alarms(), rows.notes, tuple(cautions))


class _Scored(NamedTuple):
    names: list[str]  # Of the file's own columns, as they are written.
    added: pd.DataFrame
    append: Append


class _Written:
    """Writes each chunk beside its results, and keeps count."""

    def __init__(self, optional: Sequence[str]) -> None:
        self._optional = optional
        self._rows = self._warned = 0
        self._decisions: Counter[str] = Counter()
        self._notes: list[str] = []
        self._preview = pd.DataFrame()

    def add(self, chunk: Chunk, scored: _Scored) -> None:
        names, added, append = scored
        append()
        if not self._rows:
            self._preview = added.head(PREVIEW_ROWS).copy()
            self._notes += _renamed(list(chunk.columns), names)
            self._notes += _model_left_out(
                [c for c in self._optional if c not in chunk.frame], added
            )
        self._rows += len(added)
        self._warned += int((added["warnings"] != "").sum())
        if "decision" in added:
            self._decisions.update(added["decision"].value_counts().to_dict())
        self._notes += chunk.notes

    def result(
        self, alarms: tuple[str, ...], of_writing: Sequence[str], cautions: tuple[str, ...]
    ) -> ScoredFile:
        counts = {name: self._decisions[name] for name in DECISIONS if self._decisions[name]}
        notes = (*alarms, *self._notes, *of_writing)
        return ScoredFile(self._rows, counts, self._warned, notes, self._preview, alarms, cautions)


def _steps(frame: pd.DataFrame, size: int) -> Iterator[pd.DataFrame]:
    for start in range(0, max(len(frame), 1), size):
        yield frame.iloc[start : start + size].reset_index(drop=True)


def _renamed(before: list[str], after: list[str]) -> list[str]:
    return [
        f"The file's own column {quoted(old)} is written as {quoted(new)}."
        for old, new in zip(before, after, strict=True)
        if old != new
    ]


def _model_left_out(absent: list[str], added: pd.DataFrame) -> list[str]:
    if not absent:
        return []
    columns = listing([*map(quoted, absent)], most=8)
    problem = (
        f"model_probability is empty: the model needs {columns}, which the file lacks."
        if "model_probability" in added
        else f"forest_probability is empty: the forest needs {columns}, which the file lacks."
    )
    return [f"{problem} The rules do not, so scores and decisions are complete."]
