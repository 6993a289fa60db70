"""The wheel, and RuleGrove installed outside the checkout. Its libraries are those at hand."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.data_files import GERMAN, ROOT

SHIPPED = ("gui", "models", "services", "resources", "docs")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def pip(*arguments):
    run(sys.executable, "-m", "pip", *arguments, "--no-deps", "--no-build-isolation", "--no-index")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, because building leaves files behind. It has one more subpackage."""
    copy = tmp_path_factory.mktemp("source") / "rulegrove"
    left_out = shutil.ignore_patterns(".*", "build", "dist", "__pycache__", "*.egg-info")
    shutil.copytree(ROOT, copy, ignore=left_out)
    (copy / "services" / "added_later").mkdir()
    (copy / "services" / "added_later" / "__init__.py").write_bytes(b"")
    return copy


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    pip("wheel", source, "--wheel-dir", folder)
    return next(folder.glob("rulegrove-*.whl"))


@pytest.fixture(scope="module")
def git_url(source):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost")
    run(*git, "init")
    run(*git, "add", "pyproject.toml", "README.md", "packaging", *SHIPPED)
    run(*git, "commit", "--no-gpg-sign", "--message", "Everything")
    return f"git+{source.as_uri()}"


def test_the_wheel_holds_the_whole_program_under_one_name(source, wheel):
    files = [path for folder in SHIPPED for path in (source / folder).rglob("*") if path.is_file()]
    wanted = {path.relative_to(source.parent).as_posix() for path in files}
    wanted |= {f"rulegrove/{path.name}" for path in (source / "packaging/rulegrove").iterdir()}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == wanted


@pytest.mark.parametrize("origin", ["wheel", "git_url"])
def test_installed_it_does_the_main_job_elsewhere(origin, request, tmp_path):
    site = tmp_path / "site"
    pip("install", request.getfixturevalue(origin), "--target", site)
    elsewhere = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    where = "import rulegrove.main as main; print(main.__file__)"
    assert run(sys.executable, "-c", where, **elsewhere).startswith(str(site))

    command = next(site.glob("bin/rulegrove*"))
    fit = ("fit", GERMAN, "--target", "creditability", "--bad", "bad", "--out", "loans.grove")
    assert "AUC" in run(command, *fit, **elsewhere)
    run(command, "score", "loans.grove", GERMAN, "--out", "scores.csv", **elsewhere)
    assert len((tmp_path / "scores.csv").read_bytes().splitlines()) == 1001
