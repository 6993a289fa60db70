import importlib.util
import os
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.data_files import ROOT

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack these")


@pytest.fixture
def environment():
    spec = importlib.util.spec_from_file_location("environment", ROOT / "packaging/environment.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def rulegrove(*arguments, home):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM", "XDG_", "RULEGROVE_")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    command = [sys.executable, *arguments]
    variables |= {"HOME": str(home)}
    return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, encoding="utf-8")


def test_every_library_is_pinned_to_a_version_that_the_project_allows(environment):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [project["optional-dependencies"][name] for name in ("test", "lint", "build")]
    lines = environment.CONSTRAINTS.read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if not line.startswith("#")]
    for wanted in (
        Requirement(text) for part in (project["dependencies"], *extras) for text in part
    ):
        own = [pin for pin in pins if canonicalize_name(pin.name) == canonicalize_name(wanted.name)]
        assert own and all(one.version in wanted.specifier for p in own for one in p.specifier), (
            wanted
        )


@linux_only
def test_a_user_who_may_not_install_is_told_what_is_missing(environment, monkeypatch, capsys):
    monkeypatch.setattr(
        environment, "LIBRARIES", {"libc.so.6": "libc6", "libnone.so.1": "libnone1"}
    )
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    environment.install_system_packages()
    advice = capsys.readouterr().err
    assert "sudo apt-get install" in advice and "libnone1" in advice and "libc6" not in advice


@linux_only
def test_without_a_display_the_window_says_so(tmp_path):
    done = rulegrove("main.py", home=tmp_path)
    assert done.returncode == 2 and "no display" in done.stderr and done.stderr.count("\n") == 1


@linux_only
def test_the_self_test_fails_with_one_line_and_leaves_the_users_folders_alone(tmp_path):
    break_a_reader = (
        "import sys, main, pyarrow.parquet; del pyarrow.parquet.ParquetFile; "
        "sys.argv[1:] = ['self-test']; sys.exit(main.main())"
    )
    done = rulegrove("-c", break_a_reader, home=tmp_path)
    assert done.returncode == 2 and done.stderr.count("\n") == 1
    assert "failed at 'Read every format'" in done.stderr
    assert not list(tmp_path.rglob("*[Rr]ule[Gg]rove*"))
