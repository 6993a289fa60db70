import dataclasses
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rulegrove.models.errors import InputError
from rulegrove.models.project import Project
from rulegrove.models.table import Table, describe_columns
from rulegrove.services.projects import archive, grove
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.projects.stripping import without_customer_data
from rulegrove.services.runtime.progress import Cancelled, Progress
from tests.projects.full_project import scores_of
from tests.projects.tampering import members_of


def assert_same(saved, opened, place="project"):
    if dataclasses.is_dataclass(saved):
        assert type(opened) is type(saved), place
        for field in dataclasses.fields(saved):
            name = field.name
            assert_same(getattr(saved, name), getattr(opened, name), f"{place}.{name}")
    elif isinstance(saved, tuple):
        for position, pair in enumerate(zip(saved, opened, strict=True)):
            assert_same(*pair, f"{place}[{position}]")
    elif isinstance(saved, pd.DataFrame):
        pd.testing.assert_frame_equal(opened, saved, check_exact=True, obj=place)
    else:
        np.testing.assert_equal(opened, saved, err_msg=place)


def project_of(**columns):
    frame = pd.DataFrame(columns)
    return Project(Table("loans.csv", frame, describe_columns(frame)))


def reopened(project, path):
    save_project(project, path)
    return open_project(path)


def test_every_value_comes_back_exactly(full, tmp_path):
    assert_same(full, reopened(full, tmp_path / "信贷 风险.grove"))


def test_every_kind_of_column_comes_back_with_its_gaps(tmp_path):
    project = project_of(
        amount=[0.1 + 0.2, np.nan, -1e300],
        region=pd.Categorical(["北京", None, "Zürich"]),
        opened=pd.to_datetime(["2020-02-29", None, "1899-12-30"]),
        note=pd.array(["", None, "a\nb"], dtype="str"),
    )
    assert_same(project, reopened(project, tmp_path / "kinds.grove"))


def test_a_project_without_rows_can_be_saved_again(full, tmp_path):
    once = reopened(without_customer_data(full, Progress()), tmp_path / "once.grove")
    twice = reopened(once, tmp_path / "twice.grove")
    pd.testing.assert_frame_equal(scores_of(twice, tmp_path), scores_of(full, tmp_path))


def test_an_emptied_table_takes_no_cell_along(tmp_path):
    table = project_of(
        name=pd.array(["Wang Fang", "Li Wei"], dtype="str"), town=pd.Categorical(["Lhasa", "Ulm"])
    ).table
    save_project(Project(replace(table, frame=table.frame.iloc[:0])), tmp_path / "empty.grove")
    content = b"".join(members_of(tmp_path / "empty.grove").values())
    assert b"Wang" not in content and b"Lhasa" not in content


def test_rows_that_pack_too_well_to_be_opened_are_saved_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "FREE_UNPACKED_BYTES", 0)
    project = project_of(amount=np.zeros(500_000))
    assert_same(project, reopened(project, tmp_path / "zeros.grove"))
    with zipfile.ZipFile(tmp_path / "zeros.grove") as saved:
        assert {member.compress_type for member in saved.filelist} == {zipfile.ZIP_STORED}


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (archive, "MAX_UNPACKED_BYTES"),
        (archive, "MAX_DIRECTORY_BYTES"),
        (grove, "MAX_MANIFEST_BYTES"),
        (grove, "MAX_MANIFEST_VALUES"),
    ],
)
def test_a_project_past_a_limit_is_not_saved(full, tmp_path, monkeypatch, module, limit):
    path = tmp_path / "earlier.grove"
    path.write_bytes(b"earlier")
    monkeypatch.setattr(module, limit, 1000)
    with pytest.raises(InputError, match="larger than a project file may be"):
        save_project(full, path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"earlier"]


def test_a_project_that_would_not_open_is_not_saved(full, tmp_path):
    broken = replace(full)
    object.__setattr__(broken, "chosen", 999)
    with pytest.raises(InputError, match="could not be opened again"):
        save_project(broken, tmp_path / "broken.grove")
    assert not list(tmp_path.iterdir())


def test_saving_and_opening_can_be_cancelled(full, tmp_path):
    path = tmp_path / "loans.grove"
    save_project(full, path)
    earlier = path.read_bytes()
    for work in (
        lambda p: save_project(replace(full, chosen=0), path, p),
        lambda p: open_project(path, p),
    ):
        progress = Progress(lambda _, done, total: done > 3 and progress.cancel())  # noqa: B023
        with pytest.raises(Cancelled):
            work(progress)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [earlier]
