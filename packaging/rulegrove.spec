# The PyInstaller recipe. build_executables.py runs it.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules, copy_metadata

ROOT = Path(SPECPATH).parent
sys.path[:0] = [str(ROOT), SPECPATH]

from branding import write_icon, windows_version
from notices import write_licences
from trimming import EXCLUDED_MODULES, without_debug_symbols, without_unused

from services.version import LIBRARIES

ON_WINDOWS = sys.platform == "win32"
WORK = Path(workpath)

analysis = Analysis(
    [str(ROOT / "main.py")],
    pathex=[str(ROOT)],
    datas=[
        (str(ROOT / "resources"), "resources"),
        (str(ROOT / "docs"), "docs"),
        *(entry for name in (*LIBRARIES, "moocore") for entry in copy_metadata(name)),
    ],
    # These are imported by name while the program runs.
    hiddenimports=[
        "_cffi_backend",
        *collect_submodules("pymoo.functions"),
        *collect_submodules("sqlglot"),
        *(
            ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
            for layer in ("gui", "services", "models")
            for path in (ROOT / layer).rglob("*.py")
        ),
    ],
    excludes=EXCLUDED_MODULES,
)
binaries, datas = without_unused(analysis.binaries, analysis.datas)
licences = write_licences([*analysis.pure, *binaries], WORK / "build.json")
datas.append(("resources/licences/build.json", str(licences), "DATA"))
modules = PYZ(analysis.pure)


def executable(name, **options):
    return EXE(modules, analysis.scripts, exclude_binaries=True, name=name, upx=False, **options)


if ON_WINDOWS:  # There, a program has either a console or none.
    icon = str(write_icon(WORK / "icon.ico"))
    programs = [
        executable(name, console=console, icon=icon, version=windows_version(name))
        for name, console in (("RuleGrove", False), ("rulegrove-cli", True))
    ]
else:
    programs = [executable("RuleGrove")]
    binaries = without_debug_symbols(binaries, WORK / "stripped")

COLLECT(*programs, binaries, datas, name="RuleGrove", upx=False)
