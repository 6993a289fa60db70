"""A kill, a full disk and a read-only target, each brought about for real."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from rulegrove.models.errors import InputError
from rulegrove.services.projects.grove import open_project, save_project
from rulegrove.services.runtime.files import SECONDS_UNTIL_ABANDONED, replacing
from tests.data_files import ROOT

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs the limits and users of POSIX")
NOBODY = 65534

# Opens a project, runs the test's own lines, and saves a larger project over it.
SAVER = """
import os, sys, time
from dataclasses import replace
from pathlib import Path
from rulegrove.models.errors import InputError
from rulegrove.services.runtime.progress import Progress
from rulegrove.services.projects.grove import open_project, save_project

path = Path(sys.argv[1])
project = open_project(path)
project = replace(project, table=replace(project.table, notes=(os.urandom(400_000).hex(),)))
save_project(project, Path(sys.argv[2]))  # Loads all that saving needs, while we may read it.
progress = Progress()
{lines}
try:
    save_project(project, path, progress)
except InputError as error:
    print(error)
"""


@pytest.fixture
def earlier(full):
    """A saved project in a folder that any user may enter, unlike pytest's."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        save_project(full, folder / "loans.grove")
        yield folder / "loans.grove"
        folder.chmod(0o755)


def start_saver(path, tmp_path, lines, launcher=()):
    command = [sys.executable, "-c", SAVER.format(lines=lines), path, tmp_path / "trial.grove"]
    return subprocess.Popen([*launcher, *command], cwd=ROOT, stdout=subprocess.PIPE, text=True)


def failed_save(path, tmp_path, lines):
    before = path.read_bytes()
    message, _ = start_saver(path, tmp_path, lines).communicate()
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
    return message


def test_a_kill_half_way_leaves_the_earlier_file_whole(earlier, tmp_path):
    before = earlier.read_bytes()
    pause = "progress = Progress(lambda _, n, __: n == 5 and (print(flush=True), time.sleep(99)))"
    with start_saver(earlier, tmp_path, pause) as saver:
        assert saver.stdout.readline() == "\n"
        saver.kill()
    (leftover,) = set(earlier.parent.iterdir()) - {earlier}
    assert leftover.stat().st_size > 0
    assert earlier.read_bytes() == before

    long_ago = time.time() - SECONDS_UNTIL_ABANDONED - 1
    os.utime(leftover, (long_ago, long_ago))
    save_project(open_project(earlier), earlier)
    assert list(earlier.parent.iterdir()) == [earlier]


@posix_only
def test_a_file_size_limit_leaves_the_earlier_file_whole(earlier, tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
    assert "File too large. Nothing was overwritten" in failed_save(earlier, tmp_path, limit)


def test_a_full_disk_leaves_the_earlier_file_whole(earlier, tmp_path):
    own_mounts = ["unshare", "--mount", "--map-root-user"]  # Gone when the process ends.
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={earlier.stat().st_size + 50_000}", "tmpfs", disk]
    if not shutil.which("unshare") or subprocess.call([*own_mounts, *mount]):
        pytest.skip("this system mounts no small disk; the file size limit stands in for it")
    lines = (
        "import atexit, shutil, subprocess\n"
        f"subprocess.check_call({[str(word) for word in mount]})\n"
        f"before, path = path.read_bytes(), Path(shutil.copy(path, {str(disk)!r}))\n"
        "atexit.register(lambda: print([f.read_bytes() == before for f in path.parent.iterdir()]))"
    )
    message, _ = start_saver(earlier, tmp_path, lines, own_mounts).communicate()
    assert message.endswith("No space left on device. Nothing was overwritten.\n[True]\n")


@posix_only
@pytest.mark.parametrize(
    ("file_mode", "folder_mode", "words"),
    [(0o444, 0o777, "is read-only"), (0o666, 0o555, "Permission denied")],
)
def test_a_read_only_target_is_left_alone(earlier, tmp_path, file_mode, folder_mode, words):
    earlier.chmod(file_mode)
    earlier.parent.chmod(folder_mode)
    as_nobody = f"os.geteuid() or (os.setgid({NOBODY}), os.setuid({NOBODY}))"
    assert words in failed_save(earlier, tmp_path, as_nobody)


@posix_only
def test_saving_keeps_permissions_and_links(earlier, tmp_path):
    earlier.chmod(0o640)
    link = tmp_path / "link.grove"
    link.symlink_to(earlier)
    with replacing(link) as temporary:
        temporary.write_bytes(b"later")
    assert link.is_symlink() and earlier.read_bytes() == b"later"
    assert earlier.stat().st_mode & 0o777 == 0o640


@posix_only
def test_only_a_file_is_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for target in (tmp_path, tmp_path / "pipe"):
        with pytest.raises(InputError, match="a folder or a device"), replacing(target):
            pass
    assert (tmp_path / "pipe").is_fifo()
