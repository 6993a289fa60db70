"""Tell cases apart, and find the applicants' values that belong to each outcome."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from rulegrove.models.arrays import Integers, Mask
from rulegrove.models.errors import InputError
from rulegrove.models.messages import Message
from rulegrove.models.policy.live import BY_IDENTIFIER, KEY
from rulegrove.models.policy.policy import Policy
from rulegrove.models.table import Kind, Table, as_categories, category_key, kind_of
from rulegrove.services.data.reading.stacking import stacked
from rulegrove.services.data.reading.values.categories import to_text
from rulegrove.services.data.reading.values.cells import distinct_cells
from rulegrove.services.policy.monitoring.cases import live_cases
from rulegrove.services.policy.monitoring.outcome_file import OutcomeFile
from rulegrove.services.runtime.phrases import counted, listing, quoted

MAX_LOOKALIKES = 0.01
MIN_CLASHES = 20  # Fewer may be corrections, or chance.


@dataclass(frozen=True, eq=False)
class Recognised:
    """The rows of a file that became cases."""

    file_rows: Integers
    keys: pd.Series
    frame: pd.DataFrame
    project_rows: Integers
    recognised_by: str
    notes: tuple[str, ...]


def by_values(file: OutcomeFile, table: Table, policy: Policy) -> Recognised:
    """Without an identifier, a case is its values in the forest's columns.

    That is sound only if those values hardly ever repeat, which the project's own rows show.
    Otherwise two files never share a case. Rows that are alike within one file stay apart.
    """
    if missing := _missing(file.frame, policy):
        raise InputError(
            f"{file.path.name} lacks {listing(missing, most=6)}, which the rules test. "
            "Add those columns, or name the identifier column that joins it to known cases."
        )
    columns = sorted(name for name in policy.front.dataset.columns if name in file.frame)
    own, theirs = _fingerprints(table.frame, columns), _fingerprints(file.frame, columns)
    project_rows = np.full(len(theirs), -1)
    if own.duplicated().mean() <= MAX_LOOKALIKES:
        keys, way = _numbered(theirs), Message.BY_VALUES(columns=len(columns))
        project_rows = pd.Index(_numbered(own)).get_indexer(keys)
        note = f"With no identifier, a case is recognised by {way}."
    else:
        whole_file = f"{int(theirs.to_numpy().sum()):016x}:"  # The same in any order of rows.
        keys, way = whole_file + _numbered(theirs), Message.BY_POSITION()
        note = (
            "With no identifier, and too few columns to tell applicants apart, every row counts as "
            "a case of its own. To correct it, withdraw this file or send the same rows again."
        )
    return Recognised(np.arange(len(keys)), keys, file.frame, project_rows, way, (note,))


def by_identifier(
    file: OutcomeFile,
    column: str,
    table: Table,
    own_column: str | None,
    policy: Policy,
    applications: OutcomeFile | None,
) -> Recognised:
    """Values come from the file itself or the applications, else from cases known already."""
    own = table.frame[own_column] if own_column else pd.Series([], dtype="str")
    as_numbers = kind_of(own) is Kind.NUMBER and bool(own.notna().any())
    keys, name = _plain(file.text(column), as_numbers), quoted(column)
    if (keys == "").all():
        raise InputError(f"{name} is empty in {file.path.name}. Use another identifier, or none.")
    own_keys = _plain(pd.Series(as_categories(own)).astype("str").fillna(""), as_numbers)
    told = (b.cases[KEY] for b in policy.live.batches if b.has_identifiers)
    keys = _spelled_as(pd.concat([own_keys, *told]), keys)
    project_rows = _positions(own_keys, keys)
    sources: list[tuple[pd.DataFrame, Integers]] = []
    if applications is not None:
        if missing := _missing(applications.frame, policy):
            raise InputError(f"{applications.path.name} lacks {listing(missing, most=6)}.")
        listed = _spelled_as(keys, _plain(applications.text(column), as_numbers))
        sources.append((applications.frame, _positions(listed, keys)))
    elif not _missing(file.frame, policy):
        sources.append((file.frame, np.where(keys == "", -1, np.arange(len(keys)))))
    else:
        for batch in (policy.live.batches[n] for n in reversed(policy.live.counted)):
            if batch.has_identifiers and not _missing(batch.frame, policy):
                sources.append((batch.frame, _positions(batch.cases[KEY], keys)))
        sources.append((table.frame, project_rows))
    file_rows, frame = _first_found(sources)
    if not len(file_rows):
        problem = (
            f"No {name} of {file.path.name} is found in {applications.path.name}."
            if applications
            else f"No {name} of {file.path.name} is found in the project's rows or earlier "
            "feedback."
        )
        raise InputError(
            f"{problem} Check the identifier, or use a file that also has the columns that the "
            "rules test, such as the scored file."
        )
    empty = int((keys == "").sum())
    lost = {
        "Left out {rows} whose {name} is empty.": empty,
        "Left out {rows} whose {name} is unknown or names several rows.": (
            len(keys) - len(file_rows) - empty
        ),
    }
    notes = tuple(note.format(rows=counted(n, "row"), name=name) for note, n in lost.items() if n)
    keys, project_rows = keys.take(file_rows).reset_index(drop=True), project_rows[file_rows]
    # Files often number their rows afresh, so the same number need not be the same applicant.
    project_rows[_differ(frame, table.frame, project_rows, policy)] = -1
    earlier = live_cases(policy.live, policy.rule_set.columns)
    if earlier:
        positions = earlier.keys.get_indexer(keys)
        n_other = int(_differ(frame, earlier.frame, positions, policy).sum())
        if n_other >= MIN_CLASHES and n_other > np.count_nonzero(positions >= 0) / 2:
            raise InputError(
                f"{counted(n_other, 'known case')} have other values in {file.path.name}, and "
                f"would be overwritten. If {name} starts afresh in each file, use no identifier. "
                "If this file corrects an earlier one, withdraw that first. For new outcomes "
                "alone, send only identifiers and outcomes.",
                "--no-id uses no identifier.",
            )
        if n_other:
            notes += (f"New values replace the old ones in {counted(n_other, 'known case')}.",)
    return Recognised(file_rows, keys, frame, project_rows, BY_IDENTIFIER, notes)


def count_recurring(frame: pd.DataFrame, earlier: pd.DataFrame) -> int:
    """The rows whose values occur in an earlier file; 0 where values cannot tell cases apart."""
    columns = [name for name in frame if name in earlier]
    if not columns:
        return 0
    new, old = (_fingerprints(rows, columns) for rows in (frame, earlier))
    count = int(new.isin(old).sum())
    by_chance = 2 * len(new) * old.duplicated(keep=False).mean()
    is_telling = old.duplicated().mean() <= MAX_LOOKALIKES
    return count if is_telling and count >= MIN_CLASHES + by_chance else 0


def _differ(frame: pd.DataFrame, known: pd.DataFrame, positions: Integers, policy: Policy) -> Mask:
    """The rows that are at a position in `known`, but with other values in the rules' columns."""
    columns, found = policy.rule_set.columns, positions >= 0
    theirs = _fingerprints(known[list(columns)].take(positions[found]), columns).to_numpy()
    differ = found.copy()
    differ[found] = _fingerprints(frame, columns).to_numpy()[found] != theirs
    return differ


def _first_found(sources: Sequence[tuple[pd.DataFrame, Integers]]) -> tuple[Integers, pd.DataFrame]:
    """The rows of the file that some source knows, in order, and their values."""
    waiting = np.ones(len(sources[0][1]), dtype=bool)
    file_rows, frames = [], []
    for frame, positions in sources:
        found = np.flatnonzero(waiting & (positions >= 0))
        if found.size:
            waiting[found] = False
            file_rows.append(found)
            frames.append(frame.take(positions[found]))
    if not frames:
        return np.empty(0, dtype=np.int64), pd.DataFrame()
    shared = [name for name in frames[0] if all(name in frame for frame in frames)]
    order = np.argsort(np.concatenate(file_rows))
    whole = stacked([frame[shared] for frame in frames])
    return np.flatnonzero(~waiting), whole.take(order).reset_index(drop=True)


def _positions(known: pd.Series, keys: pd.Series) -> Integers:
    """Where each key is; -1 if it is nowhere or, which would be a guess, in several places."""
    single = np.flatnonzero(~known.duplicated(keep=False) & (known != ""))
    return np.append(single, -1)[pd.Index(known.take(single)).get_indexer(keys)]


def _plain(text: pd.Series, as_numbers: bool) -> pd.Series:
    """Spreadsheets write 17 as 17.0; and where identifiers are numbers, 0017 is 17 too."""
    text = to_text(distinct_cells(pa.array(text, pa.string()))).fillna("")
    text = text.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    return _without_leading_zeros(text) if as_numbers else text


def _spelled_as(known: pd.Series, keys: pd.Series) -> pd.Series:
    """Undo lost leading zeros and another letter case, unless either tells identifiers apart."""
    distinct = known.drop_duplicates()
    loose_known, loose_keys = pd.Index(_loose(distinct)), _loose(keys)
    if not loose_known.is_unique or loose_keys.nunique() < keys.nunique():
        return keys
    places = loose_known.get_indexer(loose_keys)
    return keys.where(places < 0, distinct.array.take(places, allow_fill=True))


def _loose(keys: pd.Series) -> pd.Series:
    return _without_leading_zeros(keys.str.lower())


def _without_leading_zeros(keys: pd.Series) -> pd.Series:
    return keys.str.replace(r"^0+(\d+)$", r"\1", regex=True)


def _fingerprints(frame: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    plain = {}
    for name in columns:
        values = frame[name]
        if kind_of(values) is Kind.NUMBER:
            # Fewer digits than a float has, as a spreadsheet drops the last ones on saving.
            fraction, exponent = np.frexp(values.to_numpy())
            plain[name] = np.nan_to_num(np.ldexp(fraction.round(11), exponent) + 0.0, nan=-1e300)
        else:
            labels = pd.Categorical(values)
            keys = np.array([*map(category_key, labels.categories), ""], dtype=object)
            plain[name] = pd.util.hash_array(keys)[labels.codes]
    return pd.util.hash_pandas_object(pd.DataFrame(plain), index=False)


def _numbered(fingerprints: pd.Series) -> pd.Series:
    occurrence = fingerprints.groupby(fingerprints).cumcount()
    return fingerprints.astype("str") + "/" + occurrence.astype("str")


def _missing(frame: pd.DataFrame, policy: Policy) -> list[str]:
    return [quoted(name) for name in policy.rule_set.columns if name not in frame]
