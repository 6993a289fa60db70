"""A saved file stays as private, and as shared, as it was."""

import os
import stat
import struct
from pathlib import Path

import pytest

from rulegrove.models.errors import InputError
from rulegrove.services.runtime import files
from rulegrove.services.runtime.files import replacing

as_root = pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="needs to change owners")
ACCESS_LIST = "system.posix_acl_access"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "p.grove").write_text("old")
    return tmp_path / "p.grove"


def save(path):
    with replacing(path) as temporary:
        temporary.write_text("new")


@as_root
def test_owner_group_and_permissions_are_kept(path):
    os.chown(path, 1234, 4321)
    os.utime(path, (0, 0))
    path.chmod(0o660)
    save(path)
    status = path.stat()
    assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (1234, 4321, 0o660)
    assert path.read_text() == "new" and status.st_mtime > 0


@as_root
def test_another_group_does_not_gain_the_rights_of_one_that_cannot_be_kept(path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    os.chown(path, 0, 4321)
    path.chmod(0o660)
    monkeypatch.setattr(os, "chown", refuse)
    save(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_an_access_list_is_kept(path):
    anyone = 0xFFFFFFFF
    entries = [(1, 6, anyone), (2, 4, 1234), (4, 0, anyone), (16, 4, anyone), (32, 0, anyone)]
    one_more_reader = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *e) for e in entries)
    try:
        os.setxattr(path, ACCESS_LIST, one_more_reader)
    except (AttributeError, OSError):
        pytest.skip("this drive keeps no POSIX access lists")
    save(path)
    assert os.getxattr(path, ACCESS_LIST) == one_more_reader


@pytest.mark.parametrize(("refusals", "content"), [(2, "new"), (99, "old")])
def test_a_file_that_windows_reports_in_use_is_tried_again(path, monkeypatch, refusals, content):
    in_use = PermissionError(13, "The file is being used by another process")
    in_use.winerror, tries = 32, iter(range(refusals))

    def replace(target, temporary):
        if next(tries, None) is not None:
            raise in_use
        Path.replace(temporary, target)

    monkeypatch.setattr(files, "_replace", replace)
    monkeypatch.setattr(files, "RETRY_SECONDS", (0, 0, 0))
    if content == "old":
        with pytest.raises(InputError, match="used by another process"):
            save(path)
    else:
        save(path)
    assert [file.read_text() for file in path.parent.iterdir()] == [content]
