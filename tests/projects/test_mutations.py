"""Whatever is changed in a project file, it is refused, or it opens and can be used."""

import os
from contextlib import suppress
from functools import reduce
from operator import getitem

import numpy as np
import pytest

from rulegrove.models.errors import InputError
from rulegrove.services.deploying.formats import export_policy
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.rules.assessment import assess_in
from rulegrove.services.runtime.progress import Progress
from tests.data_files import GERMAN
from tests.projects.full_project import scores_of
from tests.projects.tampering import (
    array_bytes,
    array_of,
    manifest_of,
    with_manifest,
    write_members,
)

TRIALS = int(os.environ.get("RULEGROVE_MUTATIONS", "20"))
ODD_VALUES = (None, True, -1, 0, 3, 10**6, 10**30, 0.5, -1e308, "NaN", "Infinity", "", "x", [], {})


def places_in(value, place=()):
    yield place
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places_in(value[key], (*place, key))


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def change_manifest(members, rng):
    manifest = manifest_of(members)
    # By kind of field first, or the many rules would draw nearly every change.
    kinds = {}
    for place in list(places_in(manifest))[1:]:
        kinds.setdefault(tuple(key for key in place if isinstance(key, str)), []).append(place)
    *route, key = pick(rng, pick(rng, list(kinds.values())))
    parent = reduce(getitem, route, manifest)
    alike = [reduce(getitem, place, manifest) for place in pick(rng, list(kinds.values()))]
    way = rng.integers(5)
    if way == 0:
        del parent[key]
    elif way == 1 and isinstance(parent[key], list):
        parent[key] = pick(rng, [parent[key][1:], parent[key][::-1], parent[key] * 2])
    elif way == 1 and isinstance(parent[key], str):
        is_member = parent[key] in members
        parent[key] = pick(rng, list(members) if is_member else ["purpose", "credit_amount"])
    else:
        parent[key] = pick(rng, alike if way == 2 else ODD_VALUES)
    return with_manifest(members, manifest), f"{route} {key}"


def change_array(members, rng):
    name = pick(rng, [name for name in members if name.endswith(".npy")])
    array = array_of(members[name])
    reshaped = [array[1:], array[:0], array.ravel(), array[None], array[..., :1], array[::-1]]
    changed = pick(rng, reshaped).copy() if rng.random() < 0.4 or not array.size else array
    if changed is array:
        odd = {
            "f": [np.nan, np.inf, -1, 0, 1e300],
            "i": [-2, -1, 0, 1, len(array), 1 << 62],
            "u": [0, 4, 255],
            "b": [False, True],
        }
        array.flat[rng.integers(array.size)] = pick(rng, odd[array.dtype.kind])
    return {**members, name: array_bytes(changed)}, name


def change_bytes(members, rng):
    name = pick(rng, [name for name in members if name.endswith(".arrow")])
    content = bytearray(members[name])
    for position in rng.integers(min(len(content), 8000), size=rng.integers(1, 4)):
        content[position] = pick(rng, [0, 1, 127, 255])
    return {**members, name: bytes(content)}, name


def use(project, folder):
    """A plain refusal is as good as an answer here."""
    few = folder / "few.csv"
    few.write_bytes(b"".join(GERMAN.read_bytes().splitlines(keepends=True)[:30]))
    with suppress(InputError):
        assert len(scores_of(project, folder, few)) == 29
    with suppress(InputError):
        export_policy(project, "json", folder / "rules.json", Progress())
    if project.working_rules:
        assess_in(project, project.working_rules)
    save_project(project, folder / "again.grove")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("change", [change_manifest, change_array, change_bytes])
def test_a_changed_file_is_refused_or_can_be_used(members, tmp_path, change):
    refused = 0
    for seed in range(TRIALS):
        changed, what = change(members, np.random.default_rng(seed))
        try:
            project = open_project(write_members(tmp_path / "changed.grove", changed))
        except InputError:
            refused += 1
            continue
        try:
            use(project, tmp_path)
        except Exception as error:
            error.add_note(f"Seed {seed} changed {what}.")
            raise
    assert 0 < refused < TRIALS
