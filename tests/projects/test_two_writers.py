from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from rulegrove.services.data.sample import sample_project
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.projects.project_file import ChangedOnDiskError, ProjectFile


def with_seed(project, seed):
    data = project.settings.data.changed(seed=seed)
    return replace(project, settings=project.settings.changed(data=data))


def test_of_simultaneous_writers_exactly_one_succeeds(tmp_path):
    path = tmp_path / "a.grove"
    save_project(sample_project(), path)
    files = [ProjectFile(path) for _ in range(4)]
    projects = [with_seed(file.open(), 10**place) for place, file in enumerate(files)]
    with ThreadPoolExecutor(4) as pool:
        errors = [job.exception() for job in [*map(pool.submit, (f.save for f in files), projects)]]
    assert sum(isinstance(error, ChangedOnDiskError) for error in errors) == 3
    winner = errors.index(None)
    assert open_project(path).settings.data.seed == 10**winner
    assert files[winner].save(projects[0]) is None


def test_a_file_that_appears_during_the_work_is_not_overwritten(tmp_path):
    file = ProjectFile(tmp_path / "a.grove")
    file.path.write_bytes(b"theirs")
    with pytest.raises(ChangedOnDiskError):
        file.save(sample_project())
    assert file.path.read_bytes() == b"theirs"


def test_only_a_project_with_a_policy_is_backed_up_when_replaced(tmp_path, full):
    path = tmp_path / "a.grove"
    save_project(full, path)
    earlier = path.read_bytes()
    assert ProjectFile(path).save(sample_project()).read_bytes() == earlier
    assert ProjectFile(path).save(sample_project()) is None
