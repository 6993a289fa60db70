"""What an executable can do without. Its self-test shows whether too much was left out."""

import re
import shutil
import subprocess
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports

EXCLUDED_MODULES = [
    # Optional for our libraries, or present only for tests and checks.
    *("autograd", "cma", "matplotlib", "numba", "PIL", "tkinter", "IPython"),
    *("duckdb", "hypothesis", "jpype", "mypy", "openpyxl", "psycopg", "pyspark", "pytest"),
    *("xgboost", "jpmml_evaluator", "py4j", "pypmml", "lxml"),
    *("_pytest", "pip", "pkg_resources", "pygments", "rich", "setuptools"),
    *("pydantic.mypy", "pydantic.v1", "readline", "curses", "fontTools", "pyqtgraph.examples"),
    *(f"pyarrow.{name}" for name in ("flight", "_flight", "substrait", "_substrait", "tests")),
    *(f"pyarrow._{name}" for name in ("azurefs", "gcsfs", "hdfs", "s3fs", "pyarrow_cpp_tests")),
    *(f"pyarrow._{name}" for name in ("acero", "dataset", "feather", "json", "orc")),
    *(f"pyarrow._dataset_{name}" for name in ("orc", "parquet", "parquet_encryption")),
    *(f"PySide6.Qt{name}" for name in ("Network", "Qml", "Quick", "DBus", "UiTools", "Sql")),
]
UNUSED_FILES = re.compile(
    r"""
      pyarrow/(include|includes|src|tests)/
    | \.(pxd|pxi|pyx|pyi|h|cc|lib|tp)$
    | pyqtgraph/(examples|icons/peegee)/
    | sklearn/datasets/(data|descr|images|tests)/
    | PySide6/(Qt/)?translations/
    | opengl32sw\.dll
    | plugins/(egldeviceintegrations|generic|networkinformation|tls|xcbglintegrations)/
    | plugins/wayland-
    | plugins/platforms/(lib)?q(direct2d|eglfs|linuxfb|minimal|vkkhrdisplay|vnc|wayland)
    | plugins/imageformats/(lib)?q(gif|icns|pdf|tga|tiff|wbmp|webp)
    | (qgtk3|qtvirtualkeyboardplugin)\.
    """,
    re.VERBOSE,
)
SHARED_LIBRARY = re.compile(r"lib(?!.*cpython).*\.so[.\d]*$|.*\.dll$", re.IGNORECASE)
# Python itself, plugins and what is opened by name are needed although nothing links to them.
OPENED_BY_NAME = re.compile(
    r"plugins/|^(lib)?python3|^(ucrtbase|api-ms|vcruntime|libgcc_s)|\.libs/|moocore|lib_lightgbm",
    re.IGNORECASE,
)


def without_unused(binaries, datas):
    """Drop unused files, then every shared library that only they linked to."""
    binaries, datas = (
        [entry for entry in entries if not UNUSED_FILES.search(_name(entry))]
        for entries in (binaries, datas)
    )
    files = [entry for entry in binaries if entry[2] != "SYMLINK"]
    waiting = [entry for entry in files if not _is_only_linked_to(entry)]
    kept = set(waiting)
    while waiting:
        linked = {Path(name).name.lower() for name, _ in get_imports(waiting.pop()[1])}
        found = [e for e in files if e not in kept and Path(e[0]).name.lower() in linked]
        kept.update(found)
        waiting += found
    names = {_name(entry) for entry in (*kept, *datas) if entry[2] != "SYMLINK"}
    links = [entry for entry in (*binaries, *datas) if entry[2] == "SYMLINK"]
    links = [link for link in links if (Path(link[0]).parent / link[1]).as_posix() in names]
    return sorted(kept), [entry for entry in datas if entry[2] != "SYMLINK"] + links


def without_debug_symbols(binaries, folder):
    folder.mkdir(parents=True, exist_ok=True)
    stripped = []
    for number, (name, source, kind) in enumerate(binaries):
        if kind != "SYMLINK" and not _is_patched(name, source):
            source = shutil.copyfile(source, folder / str(number))
            subprocess.run(["strip", "--strip-unneeded", source], check=True)
        stripped.append((name, str(source), kind))
    return stripped


def _is_patched(name, source):
    """Stripping can break a library whose search path was rewritten for its wheel."""
    return name.startswith("PySide6/") or ".libs/" in name or b".libs" in Path(source).read_bytes()


def _name(entry):
    return Path(entry[0]).as_posix()


def _is_only_linked_to(entry):
    is_library = entry[2] == "BINARY" and SHARED_LIBRARY.match(Path(entry[0]).name)
    return is_library and not OPENED_BY_NAME.search(_name(entry))
